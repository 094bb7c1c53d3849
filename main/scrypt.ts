/**
 * The build puts this in place of `core/crypto/scrypt.ts`. Electron's own scrypt checks its parameters by running the
 * whole derivation once more, on the calling thread.
 */
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { Cost } from '../core/crypto/scrypt.ts'
import type { Bytes } from '../core/runtime/wire.ts'

export interface Job {
  password: Bytes
  salt: Bytes
  cost: Cost
}

/** The thread ends with its answer, and its memory goes with it. */
export async function scrypt(password: string, salt: Bytes, cost: Cost): Promise<Bytes> {
  // A view would take the whole of its buffer along.
  const workerData: Job = { password: new TextEncoder().encode(password), salt: Uint8Array.from(salt), cost }
  const [key] = await once(new Worker(new URL('scrypt-worker.js', import.meta.url), { workerData }), 'message')
  return key
}
