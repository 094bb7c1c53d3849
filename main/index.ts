/** The entry of the desktop app: what must happen before Electron is ready, and what a second start hands over. */
import { mkdirSync } from 'node:fs'
import { enableCompileCache } from 'node:module'
import { join } from 'node:path'
import { app, dialog, Menu } from 'electron'
import { MAX_PASTED_CHARS } from '../core/limits.ts'
import { logToStderr } from '../core/runtime/log.ts'
import { harden } from './hardening.ts'
import { keepKeyring } from './keychain.ts'
import { findLink, type Options, parseOptions } from './options.ts'
import { Saved } from './saved.ts'
import { declareScheme } from './scheme.ts'

/** The `appId` of `electron-builder.yml`. Windows shows notifications only under it. */
const APP_ID = 'chat.coterie.desktop'

/** An app that goes on without its window could be neither used nor quit. */
function giveUp(error: unknown): never {
  dialog.showErrorBox('Coterie cannot start', String(error))
  process.exit(1)
}

function run(options: Options, data: string): void {
  enableCompileCache(join(data, 'compiled'))
  const saved = new Saved(join(data, 'desktop.json'))
  harden()
  declareScheme()
  keepKeyring(saved)
  Menu.setApplicationMenu(null)
  if (process.platform === 'win32') app.setAppUserModelId(APP_ID)
  // On Linux the desktop entry of the package names the scheme.
  if (app.isPackaged && process.platform !== 'linux') app.setAsDefaultProtocolClient('coterie')

  // Loaded here, so that it comes from the compile cache while Electron gets ready.
  const started = Promise.all([import('./desktop.ts'), app.whenReady()])
    .then(([{ startDesktop }]) => startDesktop(options, saved))
    .catch(giveUp)
  async function summon(link?: string): Promise<void> {
    const window = await started
    window.reveal()
    await window.loaded
    if (link) window.notify('desktop.link', { link: link.slice(0, MAX_PASTED_CHARS) })
  }

  const link = findLink(process.argv)
  if (link) void summon(link)
  app.on('second-instance', (_event, argv) => summon(findLink(argv)))
  app.on('open-url', (_event, url) => summon(findLink([url])))
  void started.then(() => app.on('activate', () => summon()))
}

// Electron's default is a dialog with the message of the error, which may quote content, and which stops the node.
process.on('uncaughtException', (error) => logToStderr('uncaught error', error))

try {
  const options = parseOptions(process.argv, app.getVersion())
  const data = options.data ?? join(app.getPath('appData'), app.name)
  mkdirSync(data, { recursive: true, mode: 0o700 })
  app.setPath('userData', data)
  if (app.requestSingleInstanceLock()) run(options, data)
  else app.exit()
} catch (error) {
  giveUp(error)
}
