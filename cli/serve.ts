import { Command } from 'commander'
import { tuneEngine } from './engine.ts'
import { folder } from './folder.ts'
import { type NetworkFlags, withNetworkOptions } from './network-options.ts'
import { quitSignal } from './quit.ts'
import { secretFrom } from './secrets.ts'

interface ServeFlags extends NetworkFlags {
  profile: string
  name?: string
}

export function serveCommand(): Command {
  const command = new Command('serve')
    .description('run a profile without a window, and speak JSON-RPC on standard input and output')
    .requiredOption('--profile <dir>', 'the folder of the profile, which is made if it is not there', folder)
    .option('--name <name>', 'the name of a new profile')
    .addHelpText('after', '\nThe passphrase of the profile comes from COTERIE_PASSPHRASE.')
  return withNetworkOptions(command).action(run)
}

async function run({ profile, name, listen, hub, discovery }: ServeFlags): Promise<void> {
  // Once nobody reads the output, every write fails anew.
  const quit = Promise.race([quitSignal(), new Promise((resolve) => process.stdout.on('error', resolve))])
  const lock = { passphrase: secretFrom('COTERIE_PASSPHRASE') }
  tuneEngine()
  const { openCoterie } = await import('../core/index.ts')
  const [coterie, { serveJsonRpc }] = await Promise.all([
    openCoterie({ directory: profile, lock, name, network: { listen, hubs: hub, discovery } }),
    import('./json-rpc.ts'),
  ])
  try {
    await Promise.race([quit, serveJsonRpc(coterie, process.stdin, process.stdout)])
  } finally {
    await coterie.close()
  }
}
