/**
 * Electron has no ChaCha20, so there Noise takes it from `@chainsafe/as-chacha20poly1305`. The build puts this in that
 * package's place: on the frames of a file, noble's is more than twice as fast.
 */
import { chacha20poly1305 } from '@noble/ciphers/chacha.js'
import type { Bytes } from '../core/runtime/wire.ts'

export function newInstance(): void {}

export class ChaCha20Poly1305 {
  seal(key: Bytes, nonce: Bytes, plaintext: Bytes, context: Bytes): Bytes {
    return chacha20poly1305(key, nonce, context).encrypt(plaintext)
  }

  /** Throws if any byte is wrong. */
  open(key: Bytes, nonce: Bytes, sealed: Bytes, context: Bytes, output?: Bytes): Bytes {
    return chacha20poly1305(key, nonce, context).decrypt(sealed, output)
  }
}
