/** Preloaded into a bare peer, to give its Noise the ChaCha20 of the app. With its own it would be an easier yardstick. */
import { registerHooks } from 'node:module'

const CIPHER = import.meta.resolve('../../main/chacha.ts')

registerHooks({
  resolve: (name, context, next) => next(name === '@chainsafe/as-chacha20poly1305' ? CIPHER : name, context),
})
