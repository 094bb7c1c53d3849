import { parentPort, workerData } from 'node:worker_threads'
import { scrypt } from '@noble/hashes/scrypt.js'
import type { Job } from './scrypt.ts'

const { password, salt, cost }: Job = workerData
parentPort?.postMessage(scrypt(password, salt, cost))
