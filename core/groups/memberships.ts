import type { ChatRow } from '../chats/chats.ts'
import { signerOf } from '../crypto/signing.ts'
import { CoterieError } from '../errors.ts'
import { EVERY_EPOCH, type Feed } from '../feed/types.ts'
import { HOUR, LINGER_MS, MOVED_LINGER_MS } from '../limits.ts'
import type { Messaging } from '../messages/messaging.ts'
import { type Bytes, decode, encode, fromHex, same, toHex } from '../runtime/wire.ts'
import { Opening } from './log-entry.ts'

/** One stay in a group, under one key. Rejoining starts another, in the same chat. */
export interface Membership {
  conversation: number
  chat: number
  /** The log's feed. */
  log: number
  logKey: Bytes
  key: Bytes
  creator: string
  /** Where its epochs sort in the chat: `base` plus their number. */
  base: number
  /** The key of the log that this one continues, if this profile followed from there. */
  continues: Bytes | null
  /** Whom the log's last entry names to continue the group. */
  successor: string | null
  startedAt: number
  /** For the creator: when the keys were last renewed, and whether a member has asked for it since. */
  renewedAt: number | null
  renewalAsked: 0 | 1
  /** Opens what was missed before a restore. */
  mailSeed: Bytes | null
  /** For a restored creator: its public half. */
  mailKey: Bytes | null
  /** This profile declined to follow a continuation, so those who did have left as far as it is concerned. */
  stays: 0 | 1
  /** This profile followed a continuation. It writes there, and reads on here. */
  moved: 0 | 1
  /** The newest epoch that was applied. */
  epoch: number
  /** Where in the chat the newest of the other members took their seat. */
  lastJoin: number
  /** When this profile left, was removed or moved on. */
  endedAt: number | null
}

export interface NewMembership {
  chat: number
  creator: string
  logKey: Bytes
  opening: Opening
  seed: Bytes
  continues?: Bytes
  mailSeed?: Bytes
}

/** The tables of the groups that this profile is in, or was in lately. */
export class Memberships {
  readonly #parts: Messaging

  constructor(parts: Messaging) {
    this.#parts = parts
    parts.scheduler.within('memberships', 0, () => parts.store.write(() => this.#sweep()))
  }

  add({ chat, creator, logKey, opening: { logSecret, base }, seed, continues, mailSeed }: NewMembership): Membership {
    const { conversations, feeds } = this.#parts.delivery
    const conversation = conversations.add('group', logSecret, seed)
    const log = feeds.add({
      conversation,
      style: 'log',
      epoch: EVERY_EPOCH,
      owner: logKey,
      context: fromHex(creator),
      secret: logSecret,
    })
    return this.#parts.store.get(
      `INSERT INTO memberships (conversation, chat, log, logKey, key, creator, base, continues, mailSeed, startedAt)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
      ...[conversation, chat, log.id, logKey, signerOf(seed).publicKey, creator, base],
      ...[continues ?? null, mailSeed ?? null, this.#parts.clock.now()],
    ) as Membership
  }

  get(conversation: number): Membership {
    return this.#parts.store.get('SELECT * FROM memberships WHERE conversation = ?', conversation) as Membership
  }

  /** The latest stay under a log. */
  under(logKey: Bytes): Membership | undefined {
    return this.#parts.store.get('SELECT * FROM memberships WHERE logKey = ? ORDER BY conversation DESC', logKey)
  }

  opening(membership: Membership): Opening {
    return this.newestEpoch(membership)?.opening as Opening
  }

  /** A group that this profile is in, and has no keys for since a restore. */
  isRecovering(chat: ChatRow): boolean {
    return chat.kind === 'group' && chat.state === 'active' && !this.current(chat.row)
  }

  current(chat: number): Membership | undefined {
    return this.#parts.store.get('SELECT * FROM memberships WHERE chat = ? AND endedAt IS NULL', chat)
  }

  /** How far the logs that this profile wrote in a chat have come. */
  lastPositionLed(chat: number): number {
    const { store, self } = this.#parts
    const sql = 'SELECT max(base + epoch) AS position FROM memberships WHERE chat = ? AND creator = ?'
    return store.get<{ position: number | null }>(sql, chat, self)?.position ?? 0
  }

  allCurrent(): Membership[] {
    return this.#parts.store.all('SELECT * FROM memberships WHERE endedAt IS NULL')
  }

  /** @throws `not-member` or `recovering` */
  require(chat: ChatRow): Membership {
    if (this.isRecovering(chat))
      throw new CoterieError(
        'recovering',
        'This group is still being recovered. Try again when its members have been online.',
      )
    const membership = chat.state === 'active' ? this.current(chat.row) : undefined
    if (!membership) throw new CoterieError('not-member', 'You are not a member of this group.')
    return membership
  }

  log({ log }: Membership): Feed {
    return this.#parts.delivery.feeds.get(log) as Feed
  }

  /** `closingKey` opens the next entry's closing. Without it, the log can no longer be followed. */
  newestEpoch({ conversation }: Membership): { opening: Opening; closingKey: Bytes | null } | undefined {
    const sql = 'SELECT opening, closingKey FROM newest_epochs WHERE conversation = ?'
    const row = this.#parts.store.get<{ opening: Bytes; closingKey: Bytes | null }>(sql, conversation)
    return row && { opening: decode(Opening, row.opening), closingKey: row.closingKey }
  }

  setEpoch(membership: Membership, epoch: number, opening: Opening, closingKey: Bytes): void {
    const { store } = this.#parts
    const { conversation, base } = membership
    const others = opening.roster.filter(({ key }) => !same(key, membership.key))
    const lastJoin = Math.max(0, ...others.map(({ since }) => base + since))
    const newest = { epoch, lastJoin, successor: opening.successor ? toHex(opening.successor.identity) : null }
    store.patch('memberships', { conversation }, newest)
    store.run('INSERT OR REPLACE INTO newest_epochs VALUES (?, ?, ?)', conversation, closingKey, encode(opening))
    Object.assign(membership, newest)
  }

  /** Deletes the keys that would open later entries of the log. */
  stopFollowing({ conversation }: Membership): void {
    const { store } = this.#parts
    store.patch('newest_epochs', { conversation }, { closingKey: null })
    store.run('DELETE FROM sealing_seeds WHERE conversation = ?', conversation)
  }

  /** Whose key it is. Former members are remembered, since their entries may still arrive. */
  personOf(conversation: number, key: Bytes): string | undefined {
    const sql = 'SELECT person FROM seat_holders WHERE conversation = ? AND key = ?'
    return this.#parts.store.get<{ person: string }>(sql, conversation, key)?.person
  }

  isHolder({ conversation }: Membership, person: string): boolean {
    return (
      this.#parts.store.get(
        'SELECT 1 FROM seat_holders WHERE conversation = ? AND person = ?',
        conversation,
        person,
      ) !== undefined
    )
  }

  /** Every key that a person has had in a chat, under any log, the newest first. */
  keysOf(chat: number, person: string): { conversation: number; key: Bytes }[] {
    const sql = `SELECT conversation, holder.key FROM seat_holders holder JOIN memberships USING (conversation)
                 WHERE chat = ? AND person = ? ORDER BY holder.rowid DESC`
    return this.#parts.store.all(sql, chat, person)
  }

  markRemoved({ conversation }: Membership, key: Bytes): void {
    this.#parts.store.patch('seat_holders', { conversation, key }, { removed: 1 })
  }

  /** Whether the person was ever removed under this log, rather than leaving it. */
  wasRemoved({ conversation }: Membership, person: string): boolean {
    const sql = 'SELECT 1 FROM seat_holders WHERE conversation = ? AND person = ? AND removed'
    return this.#parts.store.get(sql, conversation, person) !== undefined
  }

  /** A restore has replaced the key. Its feeds stay open for a while, for what has not arrived yet. */
  replace({ conversation }: Membership, key: Bytes): void {
    this.#parts.store.patch('seat_holders', { conversation, key }, { replacedAt: this.#parts.clock.now() })
  }

  /** Ends a key's open feeds where this device has them. */
  closeAsHeld(conversation: number, key: Bytes): void {
    const { feeds } = this.#parts.delivery
    for (const { id, style, owner, final, count } of feeds.unsettled(conversation)) {
      if (style === 'plain' && final === null && same(owner, key)) feeds.close(id, count)
    }
  }

  addHolder(conversation: number, key: Bytes, person: string): void {
    this.#parts.store.run(
      'INSERT INTO seat_holders (conversation, key, person) VALUES (?, ?, ?)',
      conversation,
      key,
      person,
    )
  }

  /** This profile writes no more here. What it wrote until then still goes out. */
  end(membership: Membership, how: 'left' | 'removed' | 'ended' | 'moved' | 'replaced'): void {
    const { store, clock, chats, changes, delivery, self } = this.#parts
    const { conversation, chat } = membership
    if (membership.endedAt !== null) return
    const ended = { endedAt: clock.now(), moved: how === 'moved' ? 1 : 0 }
    Object.assign(membership, ended)
    store.patch('memberships', { conversation }, ended)
    delivery.conversations.setTopic(conversation, null)
    changes.chat(chat)
    if (how === 'moved' || how === 'replaced') return
    chats.update(chat, { state: how, problem: null })
    if (how !== 'ended') chats.setRole(chat, self, null)
  }

  #sweep(): number {
    const { store, clock, delivery, outbox } = this.#parts
    const longAgo = clock.now() - LINGER_MS
    // What was missed comes first in each author's feed, so the key that opens it stays until all have been heard.
    store.run(
      `UPDATE memberships SET mailSeed = NULL, mailKey = NULL WHERE mailSeed NOT NULL AND startedAt < ? AND (startedAt < ? OR NOT EXISTS (
         SELECT 1 FROM feeds WHERE conversation = memberships.conversation AND NOT settled AND NOT own AND style = 'plain'
         AND count = 0))`,
      longAgo,
      clock.now() - MOVED_LINGER_MS,
    )
    const replaced = 'UPDATE seat_holders SET replacedAt = NULL WHERE replacedAt < ? RETURNING conversation, key'
    for (const { conversation, key } of store.all<Membership>(replaced, longAgo)) this.closeAsHeld(conversation, key)
    for (const { conversation, moved, endedAt } of store.all<Membership>(
      'SELECT * FROM memberships WHERE endedAt < ?',
      longAgo,
    )) {
      const unsettled = delivery.feeds.unsettled(conversation).filter(({ style }) => style === 'plain')
      if (moved && unsettled.length > 0 && (endedAt as number) > clock.now() - MOVED_LINGER_MS) continue
      const own = unsettled.filter((feed) => feed.own)
      // It syncs until the creator has said that they hold it all. Before that, the DHT alone may hold it, and lose it.
      if (!moved && own.length > 0 && delivery.conversations.get(conversation)?.syncs) continue
      for (const feed of own) outbox.forget(feed)
      delivery.conversations.drop(conversation)
    }
    return HOUR
  }
}
