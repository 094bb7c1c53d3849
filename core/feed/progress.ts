import type { Bytes } from '../runtime/wire.ts'
import type { Store } from '../store/store.ts'
import type { Conversations } from './conversations.ts'
import type { Acknowledgement } from './entry.ts'
import { type Feed, isComplete } from './types.ts'

/** The `page` of a head among the pins. */
export const HEAD = -1

/**
 * How many entries each reader is known to hold. An acknowledgement counts once its hash matches the entry here, so
 * that one of another branch prunes nothing. The welcome gives a reader the log up to their own entry.
 */
const READERS = `SELECT key, max(iif(?, since, 0), iif(ack.hash = entry.hash OR ack.count > ?, ack.count, 0)) AS count
  FROM participants
  LEFT JOIN acknowledgements ack ON ack.feed = ? AND reader = key
  LEFT JOIN entries entry ON entry.feed = ack.feed AND number = ack.count
  WHERE conversation = ? AND since <= ? AND NOT gone AND key != ?`
const SPREAD = `SELECT min(count) AS least, coalesce(max(count), 0) AS most FROM (${READERS})`

/** Over all readers. `least` is `null` if there is none. */
type Spread = { least: number | null; most: number }

function readersOf({ style, final, id, conversation, epoch, owner }: Feed): unknown[] {
  return [Number(style === 'log'), final, id, conversation, epoch, owner]
}

/** How far each reader has come, and what follows: statuses, pruning, and feeds that are settled. */
export class Progress {
  readonly #store: Store
  readonly #conversations: Conversations

  constructor(store: Store, conversations: Conversations) {
    this.#store = store
    this.#conversations = conversations
  }

  /** The others' acknowledgements of a feed, as they signed them. */
  acknowledgements(feed: Feed): Acknowledgement[] {
    const sql = 'SELECT ? AS feed, reader, count, hash, signature FROM acknowledgements WHERE feed = ?'
    return this.#store.all(sql, feed.name, feed.id)
  }

  acknowledgedBy(feed: Feed, reader: Bytes): number {
    const sql = 'SELECT count FROM acknowledgements WHERE feed = ? AND reader = ?'
    return this.#store.get<{ count: number }>(sql, feed.id, reader)?.count ?? 0
  }

  record(feed: Feed, { reader, count, hash, signature }: Acknowledgement): void {
    const sql = 'INSERT OR REPLACE INTO acknowledgements VALUES (?, ?, ?, ?, ?)'
    this.#store.run(sql, feed.id, reader, count, hash, signature)
  }

  readers(feed: Feed): { key: Bytes; count: number }[] {
    return this.#store.all(READERS, ...readersOf(feed))
  }

  /**
   * Keys that a log seated in its first entry and has removed, each with the number of the entry that did: the first
   * whose epoch has no feed for it. They may have no 1:1 chat to hear of that in, so they are served the log up to there.
   */
  removedFounders({ id, conversation, count }: Feed): { key: Bytes; number: number; heard: 0 | 1 }[] {
    return this.#store.all(
      `SELECT key, max(epoch) + 1 AS number,
         EXISTS (SELECT 1 FROM acknowledgements WHERE feed = @id AND reader = key) AS heard
       FROM participants JOIN feeds USING (conversation)
       WHERE conversation = @conversation AND gone AND since = 1 AND owner = key GROUP BY key HAVING number <= @count`,
      { id, conversation, count },
    )
  }

  /** Brings `feed` and its row up to date. `confirmed` is how far a DHT node is known to hold it. */
  update(feed: Feed, confirmed = 0): void {
    const last = Math.min(feed.count, feed.final ?? Infinity)
    const { least, most } =
      feed.style === 'board' ? { least: 0, most: 0 } : (this.#store.get(SPREAD, ...readersOf(feed)) as Spread)
    const delivered = Math.max(feed.delivered, Math.min(last, least ?? last))
    const stored = Math.max(feed.stored, delivered, Math.min(last, Math.max(confirmed, most)))
    const settled = isComplete(feed) && delivered >= last ? 1 : 0
    const grew = stored > feed.stored || delivered > feed.delivered

    if (grew || settled !== feed.settled) {
      Object.assign(feed, { stored, delivered, settled })
      const sql = 'UPDATE feeds SET stored = ?, delivered = ?, settled = ? WHERE id = ?'
      this.#store.run(sql, stored, delivered, settled, feed.id)
    }
    if (isComplete(feed)) this.#store.run('UPDATE feeds SET chain = NULL WHERE id = ? AND chain NOT NULL', feed.id)
    this.#prune(feed)
    if (grew && feed.own) this.#conversations.follower(feed.conversation)?.progressed?.(feed)
  }

  /** The header of the last pruned entry stays, since acknowledgements of it are still compared. */
  #prune(feed: Feed): void {
    const ownLog = feed.own && feed.style === 'log'
    const delivered = feed.settled ? feed.count : feed.delivered
    const upTo = ownLog ? Math.min(delivered, feed.paged) : delivered
    if (upTo <= feed.pruned) return
    const { id, pruned } = feed
    if (feed.style !== 'log') this.#store.run('DELETE FROM entries WHERE feed = ? AND number < ?', id, upTo)
    const owed = ownLog ? this.removedFounders(feed).filter(({ heard }) => !heard) : []
    const kept = Math.max(pruned, ...owed.map(({ number }) => number))
    this.#store.run('UPDATE entries SET payload = NULL WHERE feed = ? AND number BETWEEN ? AND ?', id, kept + 1, upTo)
    this.#store.run('UPDATE feeds SET pruned = ? WHERE id = ?', upTo, id)
    feed.pruned = upTo

    // One's own head also carries acknowledgements, and the log's newest page tells of the current epoch.
    this.#store.run(
      `DELETE FROM pins WHERE feed = @id AND last <= @upTo
       AND NOT (@own AND page = ${HEAD}) AND NOT (@ownLog AND (last = @paged OR NOT confirmed))`,
      { id, upTo, own: feed.own, ownLog: Number(ownLog), paged: feed.paged },
    )
  }
}
