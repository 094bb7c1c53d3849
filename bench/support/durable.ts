/** The least that a messenger does which signs each message, and has it on disk at both ends. It encrypts nothing. */
import { fdatasyncSync, openSync, writeSync } from 'node:fs'
import { signerOf, verify } from '../../core/crypto/signing.ts'

const SIGNATURE_BYTES = 64

type Step = (message: Uint8Array) => Uint8Array

/** All peers share one key. Each overwrites the start of the file at `path`, which is the cheapest write to sync. */
export function durableSteps(path: string): { send: Step; take: Step } {
  const signer = signerOf(new Uint8Array(32))
  const file = openSync(path, 'w')
  const keep: Step = (message) => {
    writeSync(file, message, 0, message.length, 0)
    fdatasyncSync(file)
    return message
  }
  return {
    send: (text) => keep(Buffer.concat([signer.sign('entry', text), text])),
    take(message: Uint8Array): Uint8Array {
      const text = message.subarray(SIGNATURE_BYTES)
      if (!verify(signer.publicKey, message.subarray(0, SIGNATURE_BYTES), 'entry', text)) throw new Error('Forged')
      keep(message)
      return text
    },
  }
}
