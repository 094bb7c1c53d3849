import type { ChatRow } from '../chats/chats.ts'
import { newKemKey } from '../crypto/kem.ts'
import { signerOf } from '../crypto/signing.ts'
import type { Feed, Received } from '../feed/types.ts'
import { MAX_OPENED_LINKS_PER_PERSON } from '../limits.ts'
import type { Messaging } from '../messages/messaging.ts'
import { type Bytes, fromHex, same, toHex } from '../runtime/wire.ts'
import { inboxOf, openDirectChat } from './direct-chat.ts'
import { accepts, linkId, readOffer, readVerdict, replySeed, writeReply } from './handshake.ts'
import { addLinkFeeds, linkFeeds } from './link-feeds.ts'
import { badLink, parseLink } from './link-text.ts'
import type { Sessions } from './sessions.ts'

interface OpenedLink {
  id: string
  /** `null` once the verdict is in. */
  conversation: number | null
  chat: number
  secret: Bytes
  session: number | null
}

/** After the work that called for it. */
const SPARE_KEY_MS = 100

/** The links that this profile opened, until each has its verdict. */
export class Joiner {
  readonly #parts: Messaging
  readonly #sessions: Sessions
  #spareKey?: ReturnType<typeof newKemKey>

  constructor(parts: Messaging, sessions: Sessions) {
    this.#parts = parts
    this.#sessions = sessions
    parts.delivery.conversations.follow('opened-link', { apply: (feed, entry) => this.#apply(feed, entry) })
    this.#makeSpareKey()
  }

  /** With `from`, the link came from that person's device rather than through this profile's user. @throws `bad-link` */
  open(pasted: string, from?: string): ChatRow {
    const { store, delivery, identity } = this.#parts
    const link = parseLink(pasted)
    const { secret, card } = link
    if (same(link.identity, identity.publicKey)) throw badLink('own')
    if (from !== undefined && from !== toHex(link.identity)) throw badLink('changed')
    const id = linkId(secret)
    const before = store.get<OpenedLink>('SELECT * FROM opened_links WHERE id = ?', id)
    if (before?.conversation === null) throw badLink('used')

    const chat = (from === undefined ? openDirectChat : inboxOf)(this.#parts, toHex(link.identity), '')
    if (!before) {
      const seed = replySeed(secret)
      if (same(link.key, signerOf(seed).publicKey)) throw badLink('changed')
      const conversation = addLinkFeeds(delivery, { kind: 'opened-link', secret, linkKey: link.key, seed, card })
      store.run('INSERT INTO opened_links VALUES (?, ?, ?, ?, NULL)', id, conversation, chat.row, secret)
      this.#forgetOldest(chat.row)
    }
    return chat
  }

  /** A ratchet key is the slowest part of a reply, above all a process's first, so the next is made ahead. */
  #makeSpareKey(): void {
    this.#spareKey = undefined
    this.#parts.scheduler.within('spare key', SPARE_KEY_MS, (): undefined => {
      this.#spareKey = newKemKey(this.#parts.random)
    })
  }

  /** A link is polled until its verdict, which a contact's device that hands over links need never give. */
  #forgetOldest(chat: number): void {
    const { store } = this.#parts
    const sql = 'SELECT * FROM opened_links WHERE chat = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?'
    for (const link of store.all<OpenedLink>(sql, chat, MAX_OPENED_LINKS_PER_PERSON)) {
      if (link.conversation !== null) this.#refused(link, 'link-expired')
      store.run('DELETE FROM opened_links WHERE id = ?', link.id)
    }
  }

  #apply(feed: Feed, entry: Received): void {
    const sql = 'SELECT * FROM opened_links WHERE conversation = ?'
    const link = this.#parts.store.get<OpenedLink>(sql, feed.conversation) as OpenedLink
    if (entry.number === 1) this.#reply(link, feed, entry)
    else this.#judged(link, entry)
  }

  #reply(link: OpenedLink, feed: Feed, entry: Received): void {
    const { store, random, delivery, identity, profile, people, chats, self } = this.#parts
    const person = chats.get(link.chat).id
    const offer = readOffer(link.secret, feed.owner, fromHex(person), entry.payload)
    const [seed, ratchet] = [random(32), this.#spareKey ?? newKemKey(random)]
    this.#makeSpareKey()
    const joiner = {
      name: people.require(self).name,
      key: signerOf(seed).publicKey,
      ratchetKey: ratchet.publicKey,
      card: delivery.network.card(),
      generation: this.#sessions.current(link.chat)?.generation ?? 0,
      incarnation: profile.device().incarnation,
    }
    const reply = offer && writeReply(link.secret, { ...offer, hash: entry.hash }, identity, joiner, random)
    if (!reply) {
      this.#refused(link, 'link-invalid')
      return
    }
    people.meet(person, offer.name)
    delivery.feeds.append(linkFeeds(delivery, feed.conversation).own, reply.payload)
    const session = this.#sessions.start({
      ...reply,
      chat: link.chat,
      seed,
      their: { key: feed.owner, card: delivery.conversations.card(feed.conversation, feed.owner) },
      ownSeed: ratchet.seed,
      theirKey: null,
    })
    store.patch('opened_links', { id: link.id }, { session })
  }

  #judged(link: OpenedLink, entry: Received): void {
    const { chats, identity } = this.#parts
    const verdict = readVerdict(link.secret, entry.payload)
    const session = this.#sessions.get(link.session ?? 0)
    if (verdict.outcome !== 'accepted') this.#refused(link, `link-${verdict.outcome}`)
    else if (!session || !same(verdict.transcript, session.transcript)) this.#refused(link, 'link-used')
    else if (!accepts(verdict, fromHex(chats.get(link.chat).id), identity.publicKey))
      this.#refused(link, 'link-invalid')
    else {
      this.#finish(link)
      this.#sessions.confirm(session.conversation, verdict)
    }
  }

  #refused(link: OpenedLink, problem: NonNullable<ChatRow['problem']>): void {
    const { store, chats, outbox } = this.#parts
    this.#finish(link)
    if (link.session !== null) this.#sessions.abandon(link.session)
    const hopeful = store.get('SELECT 1 FROM opened_links WHERE chat = ? AND conversation NOT NULL', link.chat)
    if (hopeful || chats.get(link.chat).state !== 'pending') return
    chats.update(link.chat, { state: 'failed', problem })
    outbox.fail(link.chat)
  }

  #finish({ id, conversation }: OpenedLink): void {
    this.#parts.store.patch('opened_links', { id }, { secret: null })
    this.#parts.delivery.conversations.drop(conversation as number)
  }
}
