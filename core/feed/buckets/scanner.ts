import pLimit from 'p-limit'
import { FIRST_SCAN_PAUSE_MS, LAST_SCAN_PAUSE_MS, LOG_FIRST_MS, MAX_PARALLEL_HEADS } from '../../limits.ts'
import { atMost } from '../../runtime/clock.ts'
import type { Outcome } from '../../runtime/scheduler.ts'
import { same } from '../../runtime/wire.ts'
import type { FeedParts } from '../parts.ts'
import type { Ties } from '../sync/ties.ts'
import { type Feed, isComplete } from '../types.ts'
import type { BucketReader } from './reader.ts'

/** One scan in this many also looks for nodes that are closer to each head. */
const SEARCH_EVERY = 4

/** Decides which buckets to read, and when. A writer who is connected is not looked for in the DHT. */
export class Scanner {
  readonly #parts: FeedParts
  readonly #ties: Ties
  readonly #reader: BucketReader
  readonly #limit = pLimit(MAX_PARALLEL_HEADS)
  /** For each conversation, the scans since it last had news. */
  readonly #quiet = new Map<number, number>()
  /** Conversations whose next scan also reads one's own head, which shows a profile that was rolled back. */
  readonly #unchecked = new Set<number>()

  constructor(parts: FeedParts, ties: Ties, reader: BucketReader) {
    this.#parts = parts
    this.#ties = ties
    this.#reader = reader
    parts.events.on('reshaped', (conversation) => this.#scanWithin(conversation, 0))
    parts.events.on('unlinked', (conversation) => this.#scanWithin(conversation, FIRST_SCAN_PAUSE_MS))
    parts.events.on('appended', ({ conversation }) => this.#scanWithin(conversation, FIRST_SCAN_PAUSE_MS))
    parts.events.on('advanced', ({ conversation }) => this.#scanWithin(conversation, FIRST_SCAN_PAUSE_MS))
  }

  /** Also reads one's own heads. */
  scanWhole(conversation: number, ms: number): void {
    this.#unchecked.add(conversation)
    this.#scanWithin(conversation, ms)
  }

  #scanWithin(conversation: number, ms: number): void {
    this.#quiet.set(conversation, 0)
    this.#parts.scheduler.within(`scan ${conversation}`, ms, (signal) => this.#scan(conversation, signal))
  }

  async #scan(conversation: number, signal: AbortSignal): Promise<Outcome> {
    const quiet = this.#quiet.get(conversation) ?? 0
    this.#quiet.set(conversation, quiet + 1)
    const own = this.#unchecked.delete(conversation)
    const search = quiet % SEARCH_EVERY === 1
    const read = (feeds: Feed[]): Promise<unknown> =>
      Promise.all(feeds.map((feed) => this.#limit(() => this.#reader.read(feed, { search, signal }))))

    // The log goes first: it names new feeds, and says which entries are past a boundary.
    const log = read(this.#due(conversation, own).filter(({ style }) => style === 'log'))
    await atMost(this.#parts.clock, LOG_FIRST_MS, log)
    signal.throwIfAborted()
    const others = this.#due(conversation, own).filter(({ style }) => style !== 'log')
    await Promise.all([log, read(others)])

    if (this.#due(conversation, false).length > 0) return Math.min(FIRST_SCAN_PAUSE_MS * 2 ** quiet, LAST_SCAN_PAUSE_MS)
    this.#quiet.delete(conversation)
    return undefined
  }

  /** The feeds that may have more entries, and those whose head owes an acknowledgement. */
  #due(conversation: number, withOwn: boolean): Feed[] {
    const { feeds } = this.#parts
    const due = new Map<number, Feed>()
    for (const feed of feeds.unsettled(conversation)) {
      if (!isComplete(feed) && (withOwn || !feed.own)) due.set(feed.id, feed)
      if (feed.style !== 'plain' || feed.delivered >= feed.count) continue
      const behind = feeds.progress.readers(feed).filter(({ count }) => count < feed.count)
      for (const theirs of feeds.inEpochs(conversation, feed.epoch)) {
        if (behind.some(({ key }) => same(key, theirs.owner))) due.set(theirs.id, theirs)
      }
    }
    return [...due.values()].filter((feed) => !this.#servedByOwner(feed))
  }

  /** Someone who is out stops serving the conversation, though their stream may last. */
  #servedByOwner({ conversation, owner }: Feed): boolean {
    const tie = this.#ties.to(conversation, owner)
    return tie !== undefined && !this.#ties.participant(tie)?.gone
  }
}
