/** What only the desktop does, declared like the methods of the core, and the type of `window.coterie`. */
import * as z from 'zod'
import { Id, method, Name, Nothing, Passphrase, Text } from '../core/api/schema/common.ts'
import type { Chat, methods, notifications, Person } from '../core/api/schema/index.ts'
import type { ErrorCode } from '../core/errors.ts'
import { MAX_PASTED_CHARS } from '../core/limits.ts'

/** What a call rejects with. It is a plain object, because an `Error` loses its fields on the bridge. */
export interface Failure {
  code: ErrorCode
  message: string
  reason?: string
}

export const Language = z.enum(['en', 'de', 'fa'])
export type Language = z.infer<typeof Language>

export const AppState = z.object({
  profile: z.enum(['new', 'locked', 'opening', 'open', 'failed']).describe("The core's methods need `open`"),
  failure: z.custom<Failure>().optional().describe('Why the profile is `failed`'),
  keychain: z.boolean().describe('A real keychain can hold the key of a new profile. If not, it needs a passphrase'),
  lockable: z.boolean().describe('The open profile has a passphrase, so `app.lock` works'),
  tray: z.boolean().describe('The desktop has a tray, so `closeToTray` has an effect'),
  language: Language.describe('The preferred language, with `system` resolved'),
  platform: z.enum(['mac', 'windows', 'linux']),
  version: z.string(),
})
export type AppState = z.infer<typeof AppState>

export const Preferences = z.object({
  theme: z.enum(['system', 'light', 'dark']).describe('It sets `prefers-color-scheme` in the window'),
  language: z.enum(['system', ...Language.options]),
  notifications: z.enum(['content', 'name', 'hidden', 'off']).describe('How much a notification shows'),
  startAtLogin: z.boolean(),
  closeToTray: z.boolean(),
  spellCheck: z.boolean(),
})
export type Preferences = z.infer<typeof Preferences>

export const StagedFile = z.object({
  id: Id,
  name: z.string(),
  type: z.string().describe('A media type'),
  size: z.int(),
  url: z.string().optional().describe('For a picture: where the composer finds it'),
})
/** A file that the person chose, and that waits in the composer. Its path stays in the main process. */
export type StagedFile = z.infer<typeof StagedFile>

export const MenuCommand = z.enum([
  'new-group',
  'invite',
  'open-link',
  'settings',
  'search',
  'search-chat',
  'switch-chat',
  'next-chat',
  'previous-chat',
  'shortcuts',
])
export type MenuCommand = z.infer<typeof MenuCommand>

const Saved = z.object({ path: z.string().optional().describe('Absent if the person cancels') })

export const desktopMethods = {
  'app.state': method('Where start-up stands.', {}, AppState),
  'app.overview': method(
    'Waits until the profile is open, and gives what the first paint needs, before the core starts to catch up.',
    {},
    z.custom<{ me: Person; people: Person[]; chats: Chat[] }>(),
  ),
  'app.create': method(
    'Makes the profile and opens it. Without a passphrase, the keychain holds its key.',
    { name: Name, passphrase: Passphrase.optional() },
    Nothing,
  ),
  'app.unlock': method('Opens a `locked` profile.', { passphrase: Passphrase }, Nothing),
  'app.retry': method(
    'Tries again after a failure. For a keychain that was locked, the whole app restarts.',
    {},
    Nothing,
  ),
  'app.setAside': method(
    'Renames the folder of a `failed` or `locked` profile, so that a new one can be made. Nothing is deleted.',
    {},
    z.object({ folder: z.string() }),
  ),
  'app.pickBackup': method(
    'Asks for a backup to restore, and says whether a keychain can hold the key of the new profile.',
    {},
    z.object({ name: z.string().optional(), keychain: z.boolean() }),
  ),
  'app.restore': method(
    'Makes the profile from that backup and opens it. One that is there is set aside, once the backup has been read.',
    { backupPassphrase: Passphrase, passphrase: Passphrase.optional() },
    Nothing,
  ),
  'app.saveBackup': method('Asks where, and writes a backup.', { passphrase: Passphrase }, Saved),
  'app.scheduleBackup': method('Asks for a folder, and turns the daily backup on.', { passphrase: Passphrase }, Saved),
  'app.exportChat': method('Asks where, and exports a chat.', { chat: Id, format: z.enum(['html', 'json']) }, Saved),
  'app.changePassphrase': method(
    'Gives the profile a new passphrase, or its first.',
    { current: Passphrase.optional(), passphrase: Passphrase },
    Nothing,
  ),
  'app.lock': method('Closes the profile, and clears the window, until it is unlocked.', {}, Nothing),
  'app.erase': method('Deletes the profile from this device.', {}, Nothing),
  'app.quit': method('Flushes and quits.', {}, Nothing),

  'preferences.get': method('The preferences of this desktop. They are known before unlocking.', {}, Preferences),
  'preferences.update': method('Changes preferences.', Preferences.partial().shape, Nothing),

  'attachments.pick': method('Asks for files to send.', {}, z.object({ files: z.array(StagedFile) })),
  'attachments.send': method(
    'Sends a staged file, and returns once it is in the profile.',
    { chat: Id, file: Id, text: Text.optional(), replyTo: Id.optional(), mentions: z.array(Id).optional() },
    z.object({ id: Id }),
  ),
  'attachments.discard': method('Forgets a staged file.', { file: Id }, Nothing),
  'attachments.save': method(
    'Asks for a folder, and writes the file of a message into it.',
    { chat: Id, id: Id },
    Saved,
  ),

  'desktop.browse': method(
    'Opens an `http` or `https` address in the browser.',
    { url: z.url({ protocol: /^https?$/ }).max(MAX_PASTED_CHARS) },
    Nothing,
  ),
  'desktop.close': method('Answers `desktop.closing`: the page has nothing left to save.', {}, Nothing),
  'desktop.copy': method('Puts text on the clipboard.', { text: z.string().max(MAX_PASTED_CHARS) }, Nothing),
  'desktop.viewing': method(
    'Says which chat is in view. While the window has focus, that chat raises no notification.',
    { chat: Id.nullable() },
    Nothing,
  ),
}

const desktopNotifications = {
  'app.changed': AppState.describe('Start-up moved on, or the language changed.'),
  'preferences.changed': Preferences.describe('Preferences changed.'),
  'desktop.closing': z.object({}).describe('The app is quitting.'),
  'desktop.openChat': z.object({ chat: Id }).describe('A notification was clicked.'),
  'desktop.link': z
    .object({ link: z.string() })
    .describe('A `coterie:` link was clicked: ask before using it. It is held until something listens.'),
  'desktop.command': z
    .object({ command: MenuCommand })
    .describe('A menu item was chosen, by the pointer or by its shortcut.'),
}

type CoreMethods = typeof methods
type WindowMethods = typeof desktopMethods & {
  [M in keyof CoreMethods as CoreMethods[M] extends { takesPath: true } ? never : M]: CoreMethods[M]
}
type WindowNotifications = typeof desktopNotifications & typeof notifications

export type WindowMethodName = keyof WindowMethods
export type WindowParams<M extends WindowMethodName> = z.input<WindowMethods[M]['params']>
export type WindowResult<M extends WindowMethodName> = z.output<WindowMethods[M]['result']>
export type WindowNotificationName = keyof WindowNotifications
export type WindowNotification<N extends WindowNotificationName> = z.output<WindowNotifications[N]>

export interface Bridge {
  /** Rejects with a `Failure`. */
  call<M extends WindowMethodName>(method: M, params: WindowParams<M>): Promise<WindowResult<M>>
  /** Returns a function that ends the subscription. */
  on<N extends WindowNotificationName>(name: N, listener: (params: WindowNotification<N>) => void): () => void
  /** Stages a file that was dropped or pasted. Rejects with a `Failure`. */
  stage(file: File): Promise<StagedFile>
  /** The `src` of the file of a message, or of its small preview. Audio and video can seek in it. */
  mediaUrl(message: { chat: string; id: string; preview?: boolean }): string
}

declare global {
  interface Window {
    coterie: Bridge
  }
}
