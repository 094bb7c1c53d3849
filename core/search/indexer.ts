import { fold } from '../api/schema/fold.ts'
import { FILE_NAME } from '../files/tables.ts'
import {
  INDEX_LULL_MS,
  INDEX_MS,
  MAX_INDEX_WAIT_MS,
  MAX_SEGMENT_POSTINGS,
  MAX_UNINDEXED_BYTES,
  SCRUB_MS,
  TEXTS_PER_READ,
} from '../limits.ts'
import type { Runtime } from '../runtime/runtime.ts'
import type { Outcome } from '../runtime/scheduler.ts'
import { inSlices } from '../runtime/slices.ts'
import { type Bytes, toHex } from '../runtime/wire.ts'
import { scrubWithin } from '../store/scrub.ts'
import { addText, TEXT } from '../store/texts.ts'
import { BUCKETS, mask, PostingsBuilder, SEGMENT_ROWS } from './postings.ts'

/** A run of rows of `messages`. `stale` counts the changes that its postings do not show yet. */
export interface Segment {
  first: number
  last: number
  /** The key of its postings, in hex, or `null` until it is built. Erasing it makes stray copies of them useless. */
  secret: string | null
  stale: number
}

export interface TextRow {
  row: number
  chat: number
  text: string
}

export const SELECT_SEGMENTS = `SELECT first, last, stale, ${TEXT} AS secret FROM search_segments`
const NAME = `(SELECT ${FILE_NAME} FROM files JOIN texts ON key = files.textKey WHERE message = row)`
/** A file is found by its caption and by its name. */
export const SELECT_TEXTS = `SELECT row, chat, iif(kind = 'file', concat(${TEXT}, ' ', ${NAME}), ${TEXT}) AS text
  FROM messages WHERE (textKey NOT NULL OR kind = 'file')`

export function postingsKey({ first }: Segment, bucket: number): number {
  return first * BUCKETS + bucket
}

/**
 * Indexes messages in the background, a segment at a time. A segment in which a text has changed or gone is built
 * afresh from the texts that remain. That leaves no trace, and costs the same for one deletion as for thousands, where
 * FTS5 either keeps deleted terms until a merge or rewrites a page for each of them.
 */
export class Indexer {
  readonly #runtime: Runtime
  #stirredAt = 0
  #waitingSince?: number

  constructor(runtime: Runtime) {
    this.#runtime = runtime
    this.stir()
  }

  /** Call it when messages have changed. */
  stir(): void {
    this.#stirredAt = this.#runtime.clock.elapsed()
    this.#runtime.scheduler.within('index', INDEX_MS, (signal) => this.#step(signal))
  }

  /** Whether nothing is left to build. */
  isDone(): boolean {
    return !this.#stale() && !this.#fullTail()
  }

  async #step(signal: AbortSignal): Promise<Outcome> {
    const { store, clock, random } = this.#runtime
    if (this.#givesWay()) return INDEX_LULL_MS
    const segment = this.#stale()
    if (segment) {
      const secret = random(32)
      const { last, buckets } = await inSlices(clock, this.#build(segment, secret), { signal })
      const settled = await store.write(() => this.#save(segment, secret, last, buckets))
      if (segment.secret) scrubWithin(this.#runtime, SCRUB_MS)
      // While a chat is being erased, building its segments again and again would only slow that down.
      return settled ? 0 : INDEX_MS
    }
    const tail = this.#fullTail()
    if (!tail) {
      this.#waitingSince = undefined
      return undefined
    }
    await store.write(() => this.#addSegment(tail.first, tail.last))
    return 0
  }

  /** A burst of messages goes first, though not for ever. */
  #givesWay(): boolean {
    const now = this.#runtime.clock.elapsed()
    this.#waitingSince ??= now
    return now - this.#stirredAt < INDEX_LULL_MS && now - this.#waitingSince < MAX_INDEX_WAIT_MS
  }

  #stale(): Segment | undefined {
    return this.#runtime.store.get(`${SELECT_SEGMENTS} WHERE stale ORDER BY first LIMIT 1`)
  }

  /** The newest messages, once they are more than a query should read. */
  #fullTail(): Pick<Segment, 'first' | 'last'> | undefined {
    const { store } = this.#runtime
    const first = (store.get<Segment>('SELECT last FROM search_segments ORDER BY first DESC LIMIT 1')?.last ?? 0) + 1
    const last = store.get<{ row: number | null }>('SELECT max(row) AS row FROM messages')?.row ?? 0
    if (last - first + 1 >= SEGMENT_ROWS) return { first, last: first + SEGMENT_ROWS - 1 }
    const size = store.get<{ bytes: number }>(
      'SELECT total(octet_length(text)) AS bytes FROM messages JOIN texts ON key = textKey WHERE row >= ?',
      first,
    )
    return (size?.bytes ?? 0) > MAX_UNINDEXED_BYTES ? { first, last } : undefined
  }

  #addSegment(first: number, last: number): void {
    this.#runtime.store.run('INSERT INTO search_segments (first, last) VALUES (?, ?)', first, last)
  }

  /** It stops early if the texts are long, and tells where. */
  *#build(segment: Segment, secret: Bytes): Generator<void, { last: number; buckets: Bytes[] }> {
    using builder = new PostingsBuilder()
    let { last } = segment
    for (const { row, chat, text } of this.#texts(segment)) {
      builder.add(row - segment.first, chat, fold(text))
      if (builder.size >= MAX_SEGMENT_POSTINGS) {
        last = row
        break
      }
      yield
    }
    const buckets: Bytes[] = []
    while (buckets.length < BUCKETS) {
      buckets.push(mask(secret, buckets.length, builder.encode(buckets.length)))
      yield
    }
    return { last, buckets }
  }

  *#texts({ first, last }: Segment): Generator<TextRow> {
    const sql = `${SELECT_TEXTS} AND row >= ? AND row < ?`
    for (let from = first; from <= last; from += TEXTS_PER_READ) {
      yield* this.#runtime.store.all<TextRow>(sql, from, Math.min(from + TEXTS_PER_READ, last + 1))
    }
  }

  /** Returns whether the segment stayed as it was while it was being built. */
  #save(segment: Segment, secret: Bytes, last: number, buckets: Bytes[]): boolean {
    const { store } = this.#runtime
    const { first } = segment
    const keys = [postingsKey(segment, 0), postingsKey(segment, BUCKETS - 1)]
    store.run('DELETE FROM search_postings WHERE key BETWEEN ? AND ?', ...keys)
    for (const [bucket, data] of buckets.entries()) {
      if (data.length > 0) store.run('INSERT INTO search_postings VALUES (?, ?)', postingsKey(segment, bucket), data)
    }
    const sql = 'UPDATE search_segments SET last = ?, textKey = ?, stale = stale - ? WHERE first = ? RETURNING stale'
    const changedMeanwhile = store.get<Segment>(sql, last, addText(store, toHex(secret)), segment.stale, first)?.stale
    if (!changedMeanwhile) store.run('DELETE FROM search_edits WHERE row BETWEEN ? AND ?', first, last)
    if (last < segment.last) this.#addSegment(last + 1, segment.last)
    return !changedMeanwhile
  }
}
