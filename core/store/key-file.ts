/** The key of a database, wrapped by the keychain or by a passphrase (scrypt, RFC 7914). */
import { randomBytes } from 'node:crypto'
import * as z from 'zod'
import { decrypt, encrypt } from '../crypto/cipher.ts'
import { hash } from '../crypto/hashing.ts'
import { type Cost, scrypt } from '../crypto/scrypt.ts'
import { CoterieError } from '../errors.ts'
import { MIB } from '../limits.ts'
import { type Bytes, bytes, bytes32, encode, same, tryDecode } from '../runtime/wire.ts'

export interface Keychain {
  wrap(key: Bytes): Bytes
  /** Throws if this is not the keychain that wrapped it. */
  unwrap(wrapped: Bytes): Bytes
}

export type Lock = { passphrase: string } | { keychain: Keychain }

const VERSION = 1
const COST: Cost = { N: 2 ** 17, r: 8, p: 1, dkLen: 32, maxmem: 256 * MIB }

/** The checksum tells a damaged file from a wrong passphrase. */
const Envelope = z.tuple([z.int(), bytes, bytes32])

const Wrapped = z.discriminatedUnion('by', [
  z.object({ by: z.literal('passphrase'), salt: bytes32, key: bytes }),
  z.object({ by: z.literal('keychain'), key: bytes }),
])
export type Wrapped = z.infer<typeof Wrapped>

export function damaged(): CoterieError {
  return new CoterieError('profile-damaged', 'The profile is damaged. It was left untouched: restore it from a backup.')
}

/** The same passphrase gives the same key, however a keyboard composed its accents. */
export function stretch(passphrase: string, salt: Bytes): Promise<Bytes> {
  return scrypt(passphrase.normalize('NFKC'), salt, COST)
}

export async function writeKeyFile(key: Bytes, lock: Lock): Promise<Bytes> {
  const salt = randomBytes(32)
  const wrapped: Wrapped =
    'keychain' in lock
      ? { by: 'keychain', key: lock.keychain.wrap(key) }
      : { by: 'passphrase', salt, key: encrypt(await stretch(lock.passphrase, salt), key, salt, randomBytes) }
  const body = encode(wrapped)
  return encode([VERSION, body, hash('key-file-checksum', VERSION, body)])
}

/** @throws `profile-damaged` or `newer-format` */
export function readKeyFile(file: Bytes): Wrapped {
  const [version = 0, body, checksum] = tryDecode(Envelope, file) ?? []
  if (!body || !checksum || version < 1 || !same(checksum, hash('key-file-checksum', version, body))) throw damaged()
  if (version > VERSION) {
    throw new CoterieError('newer-format', 'A newer version of Coterie wrote this profile. Update Coterie to open it.')
  }
  const wrapped = tryDecode(Wrapped, body)
  if (!wrapped) throw damaged()
  return wrapped
}

/** @throws `wrong-passphrase` or `keychain-unavailable` */
export async function unwrap(wrapped: Wrapped, lock: Lock): Promise<Bytes> {
  if (wrapped.by === 'passphrase') {
    const key = 'passphrase' in lock && decrypt(await stretch(lock.passphrase, wrapped.salt), wrapped.key, wrapped.salt)
    if (!key) throw new CoterieError('wrong-passphrase', 'That is not the passphrase of this profile.')
    return key
  }
  const advice = 'The key of this profile is in the keychain of the desktop that made it, which is not available.'
  if (!('keychain' in lock)) throw new CoterieError('keychain-unavailable', advice)
  try {
    return lock.keychain.unwrap(wrapped.key)
  } catch (cause) {
    throw new CoterieError('keychain-unavailable', advice, { cause })
  }
}
