/** `npm test [-- FILE [OPTION...]]` runs every test, or one file with the options of its runner. */
import { build } from './build.ts'
import { findChannelTools } from './setup/channel-tools.ts'
import { findVirtualDisplay } from './setup/display.ts'
import { findElectron } from './setup/electron.ts'
import { canInstall, installFromDebian, stop, succeeds } from './setup/host.js'
import { runIsolated } from './setup/isolate.ts'

const args = process.argv.slice(2)
const wantsWindow = args.some((argument) => /\.spec\.ts|test[\\/]window/.test(argument))
const windows = args.length === 0 || wantsWindow
if (wantsWindow && args.some((argument) => argument.endsWith('.test.ts')))
  stop('Window tests have a runner of their own. Name them in a separate run.')

// Whatever must be installed comes first: there is no network inside the namespace.
if (windows) {
  findElectron()
  findVirtualDisplay()
  if (canInstall() && !succeeds('gnome-keyring-daemon', '--version')) {
    installFromDebian(['gnome-keyring', 'libsecret-1-0', 'dbus-daemon', 'dbus-bin'], 'The test of the keychain')
  }
}
if (!wantsWindow) {
  if (args.length === 0 || args.some((argument) => argument.includes('channel'))) findChannelTools()
  await build()
  runIsolated(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...args])
}
if (windows) runIsolated(process.execPath, ['node_modules/@playwright/test/cli.js', 'test', ...args])
