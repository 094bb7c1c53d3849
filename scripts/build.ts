/** `npm run build [-- TARGET...]` builds into `dist/TARGET`. It needs no Electron binary. */
import { globSync } from 'node:fs'
import { appendFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { type BuildOptions, build as esbuild, type Plugin, type PluginBuild } from 'esbuild'
import { demoAssets } from '../hub/channels/demo/assets.ts'
import { keepLicences, LICENCES_FILE, notice } from './licences.ts'
import { ROOT, run, stop } from './setup/host.js'

/** The hub's demo page goes into the bundle as text, so it needs no file and no bundler when it runs. */
const embedDemo: Plugin = {
  name: 'embed-demo',
  setup: (bundler) =>
    bundler.onLoad({ filter: /channels[\\/]demo[\\/]assets\.ts$/ }, async () => ({
      contents: `export const demoAssets = async () => (${JSON.stringify(await demoAssets())})`,
    })),
}

/**
 * Importing one of Node's modules runs every getter that it exports, and those of `http` load all of `fetch`.
 * Behind a CommonJS module they run only when they are used.
 */
const lazyHttp: Plugin = {
  name: 'lazy-http',
  setup(bundler: PluginBuild): void {
    bundler.onResolve({ filter: /^(node:)?http$/ }, () => ({ path: 'http', namespace: 'builtin' }))
    bundler.onLoad({ filter: /^/, namespace: 'builtin' }, () => ({
      contents: "module.exports = process.getBuiltinModule('http')",
    }))
  },
}

/** `main/scrypt.ts` and `main/chacha.ts` stand in for what is slow in Electron. Each says why. */
const desktopScrypt: Plugin = {
  name: 'desktop-scrypt',
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/crypto\/scrypt\.ts$/ }, () => ({ path: join(ROOT, 'main', 'scrypt.ts') })),
}

const PLUGINS = [embedDemo, lazyHttp, keepLicences]

/** One file starts faster than the thousand modules of libp2p. Names are kept, for stack traces. */
const FOR_NODE: BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  target: 'node24',
  format: 'esm',
  splitting: true,
  minifyWhitespace: true,
  minifySyntax: true,
  external: ['electron', 'better-sqlite3', 'sharp'],
  // Bundled CommonJS packages still `require` Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  logLevel: 'warning',
  plugins: PLUGINS,
}

function declareTypes(project: string, outdir: string): void {
  run(process.execPath, ['node_modules/typescript/bin/tsc', '--project', project, '--outDir', outdir, '--noCheck'])
}

/** The targets that make up the desktop app. */
export const APP = ['main', 'preload', 'renderer']

const TARGETS: Record<string, (outdir: string) => Promise<unknown>> = {
  cli: (outdir: string) => esbuild({ ...FOR_NODE, outdir, entryPoints: ['scripts/entries/coterie.ts'] }),
  // `coterie/channel`: one module with no imports, for Node and browsers, and its types.
  channel: async (outdir: string) => {
    await esbuild({
      absWorkingDir: ROOT,
      outdir,
      entryPoints: ['channel/index.ts'],
      bundle: true,
      format: 'esm',
      plugins: [keepLicences],
    })
    declareTypes('channel', outdir)
  },
  // `coterie`: the library, which shares its packages with the program that imports it.
  core: async (outdir: string) => {
    await esbuild({ ...FOR_NODE, outdir, entryPoints: ['core/index.ts'], packages: 'external', banner: {} })
    declareTypes('core', join(outdir, 'types'))
  },
  main: (outdir: string) =>
    esbuild({
      ...FOR_NODE,
      outdir,
      entryPoints: ['main/index.ts', 'main/scrypt-worker.ts'],
      alias: { '@chainsafe/as-chacha20poly1305': './main/chacha.ts' },
      plugins: [...PLUGINS, desktopScrypt],
    }),
  // A sandboxed preload script must be one CommonJS file.
  preload: (outdir: string) =>
    esbuild({
      absWorkingDir: ROOT,
      entryPoints: ['preload/index.ts'],
      outfile: join(outdir, 'index.cjs'),
      bundle: true,
      format: 'cjs',
      external: ['electron'],
    }),
  renderer: async (outdir: string) => {
    await (await import('vite')).build({ configFile: join(ROOT, 'vite.config.ts') })
    // Vite lists the licences of scripts, and not those of fonts.
    const fonts = globSync('node_modules/@fontsource*/*', { cwd: ROOT })
    await appendFile(join(outdir, LICENCES_FILE), fonts.map((font) => `\n${notice(font)}\n`).join(''))
  },
}

export async function build(names: string[] = Object.keys(TARGETS)): Promise<void> {
  await Promise.all(
    names.map(async (name) => {
      const target = TARGETS[name] ?? stop(`There is no target "${name}". Try ${Object.keys(TARGETS).join(', ')}.`)
      const outdir = join(ROOT, 'dist', name)
      await rm(outdir, { recursive: true, force: true })
      await target(outdir)
    }),
  )
}

if (import.meta.main) await build(process.argv.length > 2 ? process.argv.slice(2) : undefined)
