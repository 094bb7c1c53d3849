import { EventEmitter } from 'node:events'
import { BOUNDARY_FETCH_MS, FLUSH_MS, QUIT_MS } from '../limits.ts'
import type { Network, NetworkListener, PeerId } from '../network/network.ts'
import type { RecordStore } from '../network/record-store.ts'
import { atMost } from '../runtime/clock.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { type Bytes, same } from '../runtime/wire.ts'
import { Pins } from './buckets/pins.ts'
import { BucketReader } from './buckets/reader.ts'
import { Scanner } from './buckets/scanner.ts'
import { BucketWriter } from './buckets/writer.ts'
import { Conversations } from './conversations.ts'
import { Feeds } from './feeds.ts'
import { Ingest } from './ingest.ts'
import type { FeedParts } from './parts.ts'
import { Sync } from './sync/sync.ts'
import { EVERY_EPOCH, type FeedEvents, isComplete } from './types.ts'

const CATCH_UP = { conversations: 20, everyMs: 50 }

/** The feed layer, put together. A feature adds conversations and feeds and appends to them; the rest happens here. */
export class Delivery {
  readonly conversations: Conversations
  readonly feeds: Feeds
  readonly ingest: Ingest
  readonly sync: Sync
  readonly network: Network
  readonly records: RecordStore
  readonly events: FeedEvents
  readonly #parts: FeedParts
  readonly #writer: BucketWriter
  readonly #reader: BucketReader
  readonly #scanner: Scanner
  #card = ''

  constructor(runtime: Runtime, network: Network, records: RecordStore) {
    const events: FeedEvents = new EventEmitter()
    const conversations = new Conversations(runtime, events)
    const feeds = new Feeds(runtime, conversations, events)
    const ingest = new Ingest(runtime, conversations, feeds, events)
    this.#parts = { ...runtime, network, records, conversations, feeds, ingest, events }
    this.conversations = conversations
    this.feeds = feeds
    this.ingest = ingest
    this.network = network
    this.records = records
    this.events = events
    this.sync = new Sync(this.#parts)
    const pins = new Pins(this.#parts)
    this.#writer = new BucketWriter(this.#parts, this.sync.ties, pins)
    this.#reader = new BucketReader(this.#parts, pins)
    this.#scanner = new Scanner(this.#parts, this.sync.ties, this.#reader)
  }

  async start(others: Pick<NetworkListener, 'changed' | 'request'>): Promise<void> {
    this.sync.seek()
    await this.network.start({
      connected: (peer: PeerId): void => {
        this.sync.connected(peer)
        this.#writer.retry()
      },
      disconnected: (peer: PeerId): void => this.sync.disconnected(peer),
      frame: (peer: PeerId, frame: Bytes): Promise<void> => this.sync.frame(peer, frame),
      gossip: (peer: PeerId, topic: string, message: Bytes): void => void this.sync.live.gossip(peer, topic, message),
      holdersChanged: (): void => this.catchUp(),
      changed: (): void => {
        this.#introduce()
        others.changed()
      },
      request: others.request,
    })
    this.catchUp()
  }

  /** `listener` runs when a peer has connected and proved its key in a conversation. */
  onLinked(listener: () => void): void {
    this.#parts.events.on('linked', listener)
  }

  /** Reads every bucket that may hold news, and puts every record that a reader may still need. */
  catchUp(): void {
    // The most recently active go first. All in one turn would hold the thread for long.
    for (const [rank, { id }] of this.conversations.all().entries()) {
      const ms = Math.floor(rank / CATCH_UP.conversations) * CATCH_UP.everyMs
      this.#writer.flushWithin(id, ms)
      this.#scanner.scanWhole(id, ms)
    }
    this.#writer.renew()
    this.#parts.events.emit('catchUp')
  }

  /** Inside a write: gives this device's card to the participants who are away too, as when its hubs change. */
  publishCard(): void {
    for (const { id, syncs } of this.conversations.all()) {
      if (!syncs) continue
      this.feeds.markDirty(id, EVERY_EPOCH)
      this.#parts.store.afterCommit(() => this.#writer.flushWithin(id, FLUSH_MS))
    }
  }

  /** Takes, in bounded time, what a participant who is not connected has left in the DHT. */
  async fetchFrom(conversation: number, key: Bytes): Promise<void> {
    if (this.sync.ties.to(conversation, key)) return
    const open = this.feeds.unsettled(conversation).filter((feed) => same(feed.owner, key) && !isComplete(feed))
    const patience = new AbortController()
    const reads = open.map((feed) => this.#reader.read(feed, { search: false, signal: patience.signal }))
    await atMost(this.#parts.clock, BOUNDARY_FETCH_MS, Promise.allSettled(reads))
    patience.abort()
  }

  /** Stores what is unacknowledged in the DHT, in bounded time, and closes the network. */
  async stop(): Promise<void> {
    const { clock, scheduler } = this.#parts
    const deadline = clock.elapsed() + QUIT_MS
    const flushes = this.conversations.all().map(({ id }) => this.#writer.flush(id, { quitting: true }))
    await atMost(clock, QUIT_MS, Promise.allSettled(flushes))
    await this.network.stop(Math.max(0, deadline - clock.elapsed()))
    scheduler.stop()
  }

  #introduce(): void {
    const card = JSON.stringify(this.network.card())
    if (card === this.#card) return
    this.#card = card
    this.sync.ties.introduceAgain()
  }
}
