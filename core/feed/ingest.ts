import { LRUCache } from 'lru-cache'
import { MAX_EARLY_BYTES, MAX_EARLY_BYTES_PER_FEED } from '../limits.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { type Bytes, encode, same, toHex } from '../runtime/wire.ts'
import { type Conversations, mayRead } from './conversations.ts'
import {
  type Acknowledgement,
  type Entry,
  entryBytes,
  type Fork,
  headerOf,
  isSigned,
  provesFork,
  type Verified,
  verifyEntry,
} from './entry.ts'
import type { Feeds } from './feeds.ts'
import type { Feed, FeedEvents, Received } from './types.ts'

/**
 * - `taken`: every entry is now held, or was before.
 * - `early`: entries before these are missing.
 * - `diverged`: they belong to another branch, which parts from this one further back.
 * - `refused`: forged, or past the end of the feed.
 */
export type Verdict = 'taken' | 'early' | 'diverged' | 'refused'

function weigh(entries: Entry[]): number {
  return entries.reduce((sum, entry) => sum + entryBytes(entry), 0)
}

/** The one door for what others signed, whether it came live, by sync or from a bucket. Runs inside a write. */
export class Ingest {
  readonly #runtime: Runtime
  readonly #conversations: Conversations
  readonly #feeds: Feeds
  readonly #events: FeedEvents
  readonly #early = new LRUCache<number, Verified[]>({ maxSize: MAX_EARLY_BYTES, sizeCalculation: weigh })

  constructor(runtime: Runtime, conversations: Conversations, feeds: Feeds, events: FeedEvents) {
    this.#runtime = runtime
    this.#conversations = conversations
    this.#feeds = feeds
    this.#events = events
  }

  /** Verifies, stores and applies entries of one feed, in order. `from` is the key of whoever brought them. */
  entries(id: number, entries: Entry[], from?: Bytes): Verdict {
    let feed = this.#feeds.get(id)
    const before = feed?.count
    const take = (entry: Entry, bringer?: Bytes): Verdict => {
      const verdict = feed ? this.#take(feed, entry, bringer) : 'refused'
      // Applying an entry may close its feed, or drop its conversation.
      feed = this.#feeds.get(id)
      return verdict
    }
    let verdict: Verdict = 'taken'
    for (const entry of entries) {
      verdict = take(entry, from)
      if (verdict === 'diverged' || verdict === 'refused') break
    }

    const waiting = this.#early.get(id)?.sort((a, b) => a.number - b.number) ?? []
    while (waiting[0] && waiting[0].number <= (feed?.count ?? Infinity) + 1) take(waiting.shift() as Verified)
    this.#early.delete(id)
    if (waiting.length > 0) this.#early.set(id, waiting)

    if (feed && feed.count !== before) {
      this.#feeds.progress.update(feed)
      this.#conversations.touch(feed.conversation)
      this.#tell(feed)
    }
    return verdict
  }

  /**
   * Takes what readers have acknowledged, and proofs of forks. Returns `false` if some feed or reader is unknown.
   * It stops at a forgery, since an honest peer sends none, and a frame has room for hundreds of signatures to check.
   */
  receipts(conversation: number, acks: Acknowledgement[], forks: Fork[], from?: Bytes): boolean {
    let known = true
    for (const fork of forks) {
      const feed = this.#feeds.named(conversation, fork.feed)
      if (!feed) known = false
      else if (!provesFork(feed, fork)) return known
      else this.#forked(feed, fork, from)
    }
    for (const ofFeed of Map.groupBy(acks, (ack) => toHex(ack.feed)).values()) {
      const feed = this.#feeds.named(conversation, (ofFeed[0] as Acknowledgement).feed)
      const outcome = feed ? this.#acknowledged(feed, ofFeed) : 'unknown'
      if (outcome === 'forged') break
      if (outcome === 'unknown') known = false
    }
    return known
  }

  #take(feed: Feed, unchecked: Entry, from?: Bytes): Verdict {
    const held = unchecked.number <= feed.count ? this.#feeds.entry(feed, unchecked.number) : undefined
    const identical = held && same(held.digest, unchecked.digest) && same(held.previous, unchecked.previous)
    if (identical || (!held && unchecked.number <= feed.count)) return 'taken'

    const entry = verifyEntry(feed, unchecked)
    if (!entry) return 'refused'
    if (feed.own) {
      this.#conversations.rolledBack(feed)
      return 'refused'
    }
    if (entry.number > (feed.final ?? Infinity)) return 'refused'
    if (held) {
      if (!same(held.previous, entry.previous)) return 'diverged'
      this.#forked(feed, { feed: feed.name, headers: [headerOf(held), headerOf(entry)] }, from)
      return 'refused'
    }
    if (!entry.payload) return 'refused'
    if (entry.number > feed.count + 1) return this.#keepWaiting(feed.id, entry)
    if (!same(entry.previous, feed.hash)) return 'diverged'
    if (entry.number === feed.final && feed.finalHash && !same(entry.hash, feed.finalHash)) return 'refused'

    this.#feeds.extend(feed, entry)
    this.#conversations.follower(feed.conversation)?.apply(feed, entry as Received)
    return 'taken'
  }

  #keepWaiting(id: number, entry: Verified): Verdict {
    const waiting = [...(this.#early.get(id) ?? []).filter(({ number }) => number !== entry.number), entry]
    if (weigh(waiting) <= MAX_EARLY_BYTES_PER_FEED) this.#early.set(id, waiting)
    return 'early'
  }

  #forked(feed: Feed, { headers }: Fork, from?: Bytes): void {
    const follower = this.#conversations.follower(feed.conversation)
    const lastGood = headers[0].number - 1
    if (!follower?.forked || (feed.final !== null && feed.final <= lastGood)) return
    if (feed.own) this.#conversations.rolledBack(feed)
    // Or someone who is out could still blank what they once wrote, by signing it a second time.
    const witness = from && this.#conversations.participant(feed.conversation, from)
    if (feed.style === 'plain' && !mayRead(witness, feed.epoch)) return
    const proof = encode({ feed: feed.name, headers: headers.map(headerOf) })
    this.#runtime.store.run('UPDATE feeds SET fork = ? WHERE id = ?', proof, feed.id)
    this.#feeds.close(feed.id, lastGood)
    follower.forked(feed)
    this.#tell(feed)
  }

  #acknowledged(feed: Feed, acks: Acknowledgement[]): 'known' | 'unknown' | 'forged' {
    if (feed.style === 'board') return 'known'
    const self = this.#conversations.signer(feed.conversation).publicKey
    let known = true
    let grew = false
    let forged = false
    for (const ack of acks) {
      if (same(ack.reader, self)) {
        if (ack.count <= feed.count) continue
        forged = !isSigned(ack)
        if (forged) break
        this.#conversations.rolledBack(feed)
        continue
      }
      const reader = this.#conversations.participant(feed.conversation, ack.reader)
      if (!reader) known = false
      if (feed.settled || !mayRead(reader, feed.epoch) || same(ack.reader, feed.owner)) continue
      if (ack.count <= this.#feeds.progress.acknowledgedBy(feed, ack.reader)) continue
      if (feed.own && !this.#wrote(feed, ack)) continue
      forged = !isSigned(ack)
      if (forged) break
      this.#feeds.progress.record(feed, ack)
      grew = true
    }
    const current = grew ? this.#feeds.get(feed.id) : undefined
    if (current) {
      this.#feeds.progress.update(current)
      this.#runtime.store.afterCommit(() => this.#events.emit('acknowledged', current))
    }
    if (forged) return 'forged'
    return known ? 'known' : 'unknown'
  }

  #wrote(feed: Feed, { count, hash }: Acknowledgement): boolean {
    const entry = this.#feeds.entry(feed, count)
    return entry !== undefined && same(entry.hash, hash)
  }

  /** The others must hear how far this device has come. */
  #tell(feed: Feed): void {
    this.#feeds.markDirty(feed.conversation, feed.epoch)
    this.#runtime.store.afterCommit(() => this.#events.emit('advanced', feed))
  }
}
