/** Real nodes on loopback, in this process, with the protocol core left out. */
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { noise } from '@chainsafe/libp2p-noise'
import { yamux } from '@chainsafe/libp2p-yamux'
import { circuitRelayTransport } from '@libp2p/circuit-relay-v2'
import { identify } from '@libp2p/identify'
import type { ServiceMap } from '@libp2p/interface'
import { tcp } from '@libp2p/tcp'
import { createLibp2p, type ServiceFactoryMap } from 'libp2p'
import { onTestFinished, vi } from 'vitest'
import { signerOf } from '../../core/crypto/signing.ts'
import { STRANGER_QUOTA_BYTES } from '../../core/limits.ts'
import { createNetwork } from '../../core/network/libp2p-network.ts'
import type { Network, NetworkSettings } from '../../core/network/network.ts'
import { signRecord } from '../../core/network/record.ts'
import { RecordStore } from '../../core/network/record-store.ts'
import { NETWORK_TABLES } from '../../core/network/tables.ts'
import { systemClock as clock } from '../../core/runtime/clock.ts'
import { logToStderr as log } from '../../core/runtime/log.ts'
import { Scheduler } from '../../core/runtime/scheduler.ts'
import { openDatabase } from '../../core/store/database.ts'
import { Store } from '../../core/store/store.ts'
import { type HubOptions, startHub } from '../../hub/hub.ts'

export const LOOPBACK = '/ip4/127.0.0.1/tcp/0'
export const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 30_000, interval: 10 })
export const text = (bytes: Uint8Array) => Buffer.from(bytes).toString()

export class Device {
  readonly seed = randomBytes(32)
  readonly store = new Store(openDatabase({ path: ':memory:', migrations: [NETWORK_TABLES] }), clock, log)
  readonly records = new RecordStore(this.store, clock, STRANGER_QUOTA_BYTES)
  readonly events: string[] = []
  readonly frames: string[] = []
  readonly heard: string[] = []
  holderChanges = 0
  onFrame = async (frame: Uint8Array) => void this.frames.push(text(frame))
  onRequest = (request: Uint8Array): Uint8Array => request.toReversed()
  network!: Network
  #scheduler!: Scheduler

  get peer() {
    return this.network.peer
  }

  async start(settings: Partial<NetworkSettings> = {}, listen = [LOOPBACK]) {
    const { seed, store, records } = this
    const scheduler = new Scheduler(clock, log)
    this.#scheduler = scheduler
    this.network = createNetwork({ seed, store, records, scheduler, clock, log, listen, discovery: false })
    this.network.configure({ hubs: [], relayOnly: false, ...settings })
    onTestFinished(() => this.stop())
    await this.network.start({
      connected: () => this.events.push('connected'),
      disconnected: () => this.events.push('disconnected'),
      frame: (_, frame) => this.onFrame(frame),
      gossip: (_, topic, message) => this.heard.push(`${topic}: ${text(message)}`),
      holdersChanged: () => this.holderChanges++,
      changed: () => {},
      request: async (_, request) => {
        if (text(request) === 'fail') throw new Error('refused')
        return this.onRequest(request)
      },
    })
    return this
  }

  async stop(graceMs = 0) {
    await this.network.stop(graceMs)
    this.#scheduler.stop()
  }

  want(...others: Device[]) {
    this.network.want(others.map((other) => other.network.card()))
  }

  route(other: Device) {
    return this.network.status().peers.get(other.peer)
  }

  /** Sends until a frame arrives, since a stream that has just opened may yet be replaced. */
  async reaches(other: Device) {
    const word = randomBytes(8).toString('hex')
    await until(() => other.frames.includes(word) || this.network.send(other.peer, Buffer.from(word)))
  }

  relayed() {
    return until(() => this.network.status().hubs.every((hub) => hub.relaying))
  }

  async get(key: Uint8Array, search = false) {
    const values = await Array.fromAsync(this.network.get(key, { search, signal: new AbortController().signal }))
    return values.map((value) => Buffer.from(value))
  }
}

export const device = (settings?: Partial<NetworkSettings>) => new Device().start(settings)

export async function hub(options: Partial<HubOptions> = {}) {
  const data = options.data ?? mkdtempSync(join(tmpdir(), 'coterie-hub-'))
  const running = await startHub({ data, listen: [LOOPBACK], discovery: false, ...options })
  let stopped: Promise<void> | undefined
  const stop = () => (stopped ??= running.stop())
  onTestFinished(async () => {
    await stop()
    rmSync(data, { recursive: true, force: true })
  })
  return { ...running, data, stop, address: running.addresses[0] as string }
}

/** Signs records under one fresh key. */
export function writer() {
  const owner = signerOf(randomBytes(32))
  const slot = randomBytes(32)
  return (version: number, body: string | Uint8Array = 'body') => {
    const { key, value } = signRecord(owner, slot, version, Buffer.from(body))
    return { key, value: Buffer.from(value) }
  }
}

/** A door to a node. Through it a client comes from `localAddress`, and it can be shut with its sockets left open. */
export async function door(address: string, localAddress = '127.0.0.1') {
  const port = Number(address.match(/tcp\/(\d+)/)?.[1])
  const sockets: Socket[] = []
  const server = createServer((near) => {
    const far = connect({ port, host: '127.0.0.1', localAddress })
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}))
    near.pipe(far).pipe(near)
    far.on('close', () => near.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return {
    address: address.replace(/tcp\/\d+/, `tcp/${(server.address() as AddressInfo).port}`),
    connections: () => sockets.length / 2,
    bytes: () => sockets.reduce((sum, socket) => sum + socket.bytesRead, 0),
    answered: () => sockets.reduce((sum, socket, index) => sum + (index % 2) * socket.bytesRead, 0),
    freeze: () => sockets.map((socket) => socket.cork()),
    thaw: () => sockets.map((socket) => socket.uncork()),
  }
}

/** libp2p as it comes, with none of Coterie's manners. */
export async function plainNode<T extends ServiceMap>(services?: ServiceFactoryMap<T>, listen: string[] = []) {
  const node = await createLibp2p({
    addresses: { listen },
    transports: [tcp(), circuitRelayTransport()],
    connectionEncrypters: [noise()],
    streamMuxers: [yamux()],
    connectionMonitor: { enabled: false },
    services: { identify: identify(), ...services } as ServiceFactoryMap<T>,
  })
  onTestFinished(() => node.stop())
  return node
}
