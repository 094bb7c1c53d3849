/** scrypt (RFC 7914), on another thread. The desktop app is built with `main/scrypt.ts` in place of this file. */
import { scrypt as nodeScrypt } from 'node:crypto'
import type { Bytes } from '../runtime/wire.ts'

export interface Cost {
  N: number
  r: number
  p: number
  dkLen: number
  maxmem: number
}

export function scrypt(password: string, salt: Bytes, cost: Cost): Promise<Bytes> {
  return new Promise((resolve, reject) => {
    nodeScrypt(password, salt, cost.dkLen, cost, (error, key) => (error ? reject(error) : resolve(key)))
  })
}
