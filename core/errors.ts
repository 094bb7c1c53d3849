/** The stable codes of `error.data.code`, and what each means. */
export const ERROR_CODES = {
  'invalid-params': 'The request does not match the schema of its method.',
  'parse-error': 'The line is not JSON.',
  'invalid-request': 'The line is not a JSON-RPC 2.0 request.',
  'unknown-method': 'There is no method of that name.',
  'too-large': 'An input is past its limit.',
  'not-found': 'The chat, person, message or link does not exist.',
  'not-creator': 'Only the creator of the group may do this.',
  'not-member': 'This profile, or the person named, is not in the chat.',
  'not-contact': 'The person is not a contact.',
  'not-author': 'Only the author of the message may do this.',
  'new-readers': 'The group has gained a member since the message, who would read it through an edit.',
  'no-content': 'The message was deleted, or is a notice, so it cannot be changed or forwarded.',
  'still-member': 'A group must be left before it is deleted.',
  'not-invited': 'There is no open invitation.',
  'already-member': 'The person is in the group already.',
  'group-full': 'The group has ten members and open invitations.',
  'group-stopped': 'The creator was caught cheating, so nothing more is sent to the group.',
  'creator-must-choose': 'The creator leaves by handing the group over or by ending it.',
  'bad-link':
    'The link cannot be used. `reason` says why: `missing`, `cut`, `changed`, `newer`, `own`, `used` or `no-channel`.',
  'text-only': 'A channel carries only plain text.',
  'bad-address': 'The text is not the address of a hub.',
  'cannot-listen': 'The port is taken, or the address is not one of this machine.',
  recovering: 'The chat is being recovered after a restore. Messages wait; other changes cannot.',
  superseded: 'The profile was restored on another device, so this one only reads.',
  malformed: 'Bytes from a peer or a file do not follow their format.',
  'wrong-passphrase': 'The passphrase does not open the profile or the backup.',
  'keychain-unavailable': 'The keychain that holds the key of the profile is missing or has changed.',
  'profile-in-use': 'Another process has the profile open.',
  'profile-damaged': 'The profile cannot be read. It was left untouched.',
  'newer-format': 'A newer version of Coterie wrote the data. It was left untouched.',
  'profile-exists': 'The folder holds a profile already. It was left untouched.',
  'not-a-backup': 'The file is not a backup.',
  'backup-cut': 'The backup ends too early.',
  'backup-damaged': 'The backup has changed since it was written.',
  'bad-path': 'The file or folder does not exist, or may not be used.',
  'disk-full':
    'The disk is full. Nothing was changed. With the `reason` `refused`, a write failed for a cause that may also be a quota, or a disk that is disconnected or failing.',
  closed: 'The profile is closed.',
  internal: 'A fault in Coterie.',
} as const

export type ErrorCode = keyof typeof ERROR_CODES

/** An error that is meant for people: `message` is a sentence, `code` is stable. It holds no content and no keys. */
export class CoterieError extends Error {
  override readonly name = 'CoterieError'
  readonly code: ErrorCode
  readonly reason: string | undefined

  constructor(code: ErrorCode, message: string, options: { reason?: string; cause?: unknown } = {}) {
    super(message, options)
    this.code = code
    this.reason = options.reason
  }
}

export function hasCode(error: unknown, code: ErrorCode): boolean {
  return error instanceof CoterieError && error.code === code
}

/** Any thrown value, as an error that may be shown. */
export function toCoterieError(error: unknown): CoterieError {
  if (error instanceof CoterieError) return error
  return new CoterieError('internal', 'Something went wrong inside Coterie.', { cause: error })
}
