/** What answers the methods of `preload/desktop-api.ts`. */
import { once } from 'node:events'
import { app, clipboard, shell } from 'electron'
import { BackupDialogs } from './backups.ts'
import type { DesktopHandlers } from './bridge.ts'
import { hasKeychain } from './keychain.ts'
import { executable, setStartAtLogin } from './login.ts'
import { appState, type Parts } from './parts.ts'
import { wording } from './wording/index.ts'

export function desktopHandlers(parts: Parts): DesktopHandlers {
  const { options, saved, profile, window, attachments } = parts
  const backups = new BackupDialogs(window, profile)
  return {
    'app.state': () => appState(parts),
    'app.overview': async () => {
      if (profile.phase !== 'open') await once(profile, 'opened')
      const { coterie } = profile
      const [me, people, chats] = await Promise.all([
        coterie.call('profile.get', {}),
        coterie.call('people.list', {}),
        coterie.call('chats.list', {}),
      ])
      return { me, people, chats }
    },
    'app.create': ({ name, passphrase }) => profile.create(name, passphrase),
    'app.unlock': ({ passphrase }) => profile.unlock(passphrase),
    'app.retry': async () => {
      if (profile.failure?.code !== 'keychain-unavailable') return profile.start()
      // Chromium asks the keychain once in the life of a process.
      app.relaunch({ execPath: executable(), args: process.argv.slice(1) })
      app.quit()
    },
    'app.setAside': async () => ({ folder: await profile.setAside() }),
    'app.pickBackup': async () => ({
      ...(await backups.pick(wording(saved))),
      keychain: options.keychain && hasKeychain(),
    }),
    'app.restore': (passphrases) => backups.restore(passphrases),
    'app.saveBackup': ({ passphrase }) => backups.save(passphrase, wording(saved)),
    'app.scheduleBackup': ({ passphrase }) => backups.schedule(passphrase, wording(saved)),
    'app.exportChat': ({ chat, format }) => backups.exportChat(chat, format, wording(saved)),
    'app.changePassphrase': (change) => profile.changePassphrase(change),
    'app.lock': () => profile.lock(),
    'app.erase': () => profile.erase(),
    'app.quit': () => app.quit(),
    'preferences.get': () => saved.preferences,
    'preferences.update': (change) => {
      if (change.startAtLogin !== undefined) setStartAtLogin(change.startAtLogin, options)
      saved.update(change)
    },
    'attachments.pick': async () => ({ files: await attachments.pick(wording(saved)) }),
    'attachments.send': (params) => attachments.send(params),
    'attachments.discard': ({ file }) => attachments.discard(file),
    'attachments.save': (message) => attachments.save(message, wording(saved)),
    'desktop.browse': ({ url }) => shell.openExternal(new URL(url).href),
    'desktop.close': () => window.native.destroy(),
    'desktop.copy': ({ text }) => clipboard.writeText(text),
    'desktop.viewing': ({ chat }) => {
      window.viewing = chat
    },
  }
}
