import type { ChatRow } from '../chats/chats.ts'
import { newKemKey } from '../crypto/kem.ts'
import { signerOf } from '../crypto/signing.ts'
import { CoterieError } from '../errors.ts'
import { type Entry, feedName, NO_HASH, type Verified, verifyEntry } from '../feed/entry.ts'
import {
  MAX_HEADERS_PER_ITEM,
  MAX_INVITATIONS_PER_CONTACT,
  MAX_INVITING_EPOCH,
  MAX_UNJOINED_GROUPS_PER_CONTACT,
} from '../limits.ts'
import type { Item } from '../messages/item.ts'
import { type Bytes, decode, encode, fromHex, same, toHex } from '../runtime/wire.ts'
import type { Epochs } from './epochs.ts'
import { type Body, Headers, say, take } from './inbox-items.ts'
import { groupId, readBox, readOpening } from './log-entry.ts'
import type { Membership } from './memberships.ts'
import type { GroupParts } from './parts.ts'
import { Proposals } from './proposals.ts'
import { isValidRoster, makeClaim, newSealingKey, peopleOf } from './roster.ts'
import type { Standing } from './standings.ts'
import { movingTo, takingOver } from './taking-over.ts'

interface Received {
  row: number
  chat: number
  id: Bytes
  creator: string
  name: string
  logKey: Bytes
  groupId: string
  origin: Bytes
  /** What the chat was before, if this profile has been in the group. */
  formerState: ChatRow['state'] | null
  /** The fresh keys, once accepted. */
  seed: Bytes | null
  sealingSeed: Bytes | null
  mailSeed: Bytes | null
}

/**
 * The invitee's side of invitations, from the first word to the welcome. All who were ever invited to a group know its
 * origin, and an invitee cannot tell a branch from a fake. So a chat keeps one invitation from each creator until one
 * is accepted, and that is then its only one.
 */
export class Invitee {
  readonly #parts: GroupParts
  readonly #epochs: Epochs
  readonly #proposals: Proposals
  readonly #stillLost: () => void

  /** `stillLost` hears of each invitation that has come to nothing for a group that this profile has no keys for. */
  constructor(parts: GroupParts, epochs: Epochs, stillLost: () => void) {
    this.#stillLost = stillLost
    this.#parts = parts
    this.#epochs = epochs
    this.#proposals = new Proposals(parts.store)
    const { post } = parts
    take(post, '.invite', (item) => this.#invited(item))
    take(post, '.withdraw', (item) => this.#about(item, (invitation) => this.#forget(invitation)))
    take(post, '.welcome', (item) => this.#about(item, (invitation) => this.#welcomed(invitation, item.body)))
    take(post, '.headers', (item) => this.#about(item, (invitation) => this.#keepHeaders(invitation, item.body)))
  }

  /** The oldest first. */
  invitationsTo(chat: number): Received[] {
    return this.#parts.store.all('SELECT * FROM received_invitations WHERE chat = ? ORDER BY row', chat)
  }

  accept(chat: ChatRow, from?: string): void {
    const { store, random, identity, people, chats, post, self } = this.#parts
    const { row, id, creator, origin, formerState, seed: accepted } = this.#require(chat, from)
    if (accepted) return
    for (const rival of this.invitationsTo(chat.row)) if (rival.row !== row) this.#dismiss(rival)
    const seed = random(32)
    const { seed: sealingSeed, sealing } = newSealingKey(signerOf(seed), 0, random)
    const mail = newKemKey(random)
    store.patch('received_invitations', { row }, { seed, sealingSeed, mailSeed: mail.seed })
    chats.update(chat.row, { state: formerState === 'active' ? 'active' : 'pending' })
    const claim = makeClaim(identity, signerOf(seed), origin, people.require(self).name, sealing)
    say(post, chats.require(creator).row, '.accept', { id, claim, mailKey: mail.publicKey })
  }

  declineAll(chat: ChatRow): void {
    for (const { creator } of this.invitationsTo(chat.row)) this.decline(chat, creator)
  }

  /** Those that are not yet answered. */
  declineAllFrom(person: string): void {
    const { store, chats } = this.#parts
    const sql = 'SELECT chat FROM received_invitations WHERE creator = ? AND seed IS NULL'
    for (const { chat } of store.all<Received>(sql, person)) this.decline(chats.get(chat), person)
  }

  /** Forgets every invitation, as after a restore. The creators send those that still hold again. */
  forgetAll(): void {
    for (const invitation of this.#parts.store.all<Received>('SELECT * FROM received_invitations'))
      this.#forget(invitation)
  }

  /** For a restored member, declining their own creator is leaving, and declining another branch is staying. */
  decline(chat: ChatRow, from?: string): void {
    const { standings } = this.#parts
    const invitation = this.#require(chat, from)
    const standing = standings.get(chat.row)
    const leaves = invitation.formerState === 'active' && (!standing || standings.isLedBy(standing, invitation.creator))
    this.#forget({ ...invitation, formerState: leaves ? 'left' : invitation.formerState })
    say(this.#parts.post, this.#parts.chats.require(invitation.creator).row, '.decline', { id: invitation.id })
  }

  #require(chat: ChatRow, from: string | undefined): Received {
    const invitation = this.invitationsTo(chat.row).find(({ creator }) => from === undefined || creator === from)
    if (!invitation) throw new CoterieError('not-invited', 'There is no open invitation to this chat.')
    return invitation
  }

  #about({ author, body }: Item<{ id: Bytes }>, act: (invitation: Received) => void): void {
    const sql = 'SELECT * FROM received_invitations WHERE id = ? AND creator = ?'
    const invitation = this.#parts.store.get<Received>(sql, body.id, author)
    if (invitation) act(invitation)
  }

  /** An invitation to a group that this profile has been in or is invited to, under whichever creator, shows in the same chat. */
  #invited({ author, chat: inbox, body }: Item<Body<'.invite'>>): void {
    const { store, chats, people, post, memberships, standings } = this.#parts
    const id = groupId(fromHex(author), body.logKey, body.digest)
    const standing = standings.ofOrigin(body.origin)
    const known = standing ?? store.get<Received>('SELECT * FROM received_invitations WHERE origin = ?', body.origin)
    const former = known ? chats.get(known.chat) : chats.find(id)
    const current = former && memberships.current(former.row)
    const awaited = standing && this.#proposals.awaited(standing.chat, author)
    const trusted = body.readmits && standing !== undefined && (standings.isLedBy(standing, author) || !!awaited)
    const held = former ? this.invitationsTo(former.row) : []
    const [first] = held
    if (current && same(current.logKey, body.logKey)) return
    if (current && body.readmits && !trusted && this.#answersInGroup(author, body.logKey)) return
    const shunned = standing && standings.wasRemoved(standing.chat, author) && !standings.isNamed(standing, author)
    if (body.readmits && !trusted && shunned) return
    const hasLeft = (first && !first.seed ? first.formerState : former?.state) === 'left'
    if (trusted && hasLeft) {
      say(post, inbox.row, '.decline', { id: body.id })
      return
    }
    const formerState = first ? first.formerState : former?.epoch ? former.state : null
    const chosen = held.find(({ creator, seed }) => seed && creator !== author)
    if (!trusted && (this.#hasCompany(current) || chosen || (shunned && formerState === 'active'))) {
      this.#turnAway({ id: body.id, creator: author })
      return
    }
    const open = store.all('SELECT 1 FROM received_invitations WHERE creator = ?', author)
    const unjoined = former ? [] : store.all('SELECT 1 FROM chats WHERE creator = ? AND epoch = 0', author)
    const unwelcome =
      people.get(author)?.blocked ||
      open.length >= MAX_INVITATIONS_PER_CONTACT ||
      unjoined.length >= MAX_UNJOINED_GROUPS_PER_CONTACT
    if (!trusted && unwelcome) return
    if (chosen) this.#dismiss(chosen)

    const unasked = trusted && formerState === 'active'
    const chat = unasked ? (former as ChatRow) : chats.open(former?.id ?? id, 'group', 'invited')
    const replaced = held.find(({ creator }) => creator === author)?.row ?? null
    store.run('DELETE FROM received_invitations WHERE row = ?', replaced)
    store.run(
      'INSERT INTO received_invitations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)',
      ...[replaced, chat.row, body.id, author, body.name, body.logKey, id, body.origin, formerState],
    )
    if (unasked) this.accept(chat, author)
    else this.#showOldest(chat.row)
  }

  /** Returns whether there is one. */
  #showOldest(chat: number): boolean {
    const { chats } = this.#parts
    const [oldest] = this.invitationsTo(chat)
    if (!oldest) return false
    chats.update(chat, { name: oldest.name, creator: oldest.creator })
    chats.setRole(chat, oldest.creator, 'member')
    return true
  }

  /** A creator who is alone gives nothing up for another branch. A restored one may have been alone only in its backup. */
  #hasCompany(current: Membership | undefined): boolean {
    const { chats, memberships } = this.#parts
    if (!current) return false
    return (
      memberships.opening(current).roster.length > 1 ||
      chats.members(current.chat).some(({ role }) => role === 'invited')
    )
  }

  /** Whoever has moved on from a log has said so in it, and whoever is offered one has yet to decide. */
  #answersInGroup(creator: string, logKey: Bytes): boolean {
    const offered = this.#proposals.from(creator).some(({ proposal }) => same(proposal.logKey, logKey))
    return offered || this.#parts.memberships.under(logKey) !== undefined
  }

  /** A chat is in one branch of a group at a time, and the inviter must not be left waiting. */
  #turnAway({ id, creator }: Pick<Received, 'id' | 'creator'>): void {
    say(this.#parts.post, this.#parts.chats.require(creator).row, '.decline', { id, elsewhere: true })
  }

  #dismiss(invitation: Received): void {
    this.#turnAway(invitation)
    this.#forget(invitation)
  }

  #forget({ row, chat, creator, formerState }: Received): void {
    const { store, chats, memberships, standings } = this.#parts
    store.run('DELETE FROM received_invitations WHERE row = ?', row)
    store.patch('received_invitations', { chat }, { formerState })
    if (!standings.hasHadSeat(chat, creator)) chats.setRole(chat, creator, null)
    if (this.#showOldest(chat)) return
    chats.update(chat, { state: formerState ?? 'left', creator: standings.get(chat)?.creator })
    if (formerState === null) chats.update(chat, { hidden: true })
    const current = memberships.current(chat)
    if (current) {
      const { name, roster, ended } = memberships.opening(current)
      chats.update(chat, { name, state: ended ? 'ended' : 'active' })
      chats.setMembers(chat, peopleOf(roster))
    }
    if (memberships.isRecovering(chats.get(chat))) store.afterCommit(this.#stillLost)
  }

  #keepHeaders({ row, seed }: Received, { headers }: Body<'.headers'>): void {
    const { store } = this.#parts
    const items = store.all('SELECT 1 FROM welcome_headers WHERE invitation = ?', row).length
    if (seed && items * MAX_HEADERS_PER_ITEM <= MAX_INVITING_EPOCH)
      store.run('INSERT INTO welcome_headers VALUES (?, ?)', row, encode(headers))
  }

  #welcomed(invitation: Received, { key, entry, box, mailKey }: Body<'.welcome'>): void {
    const { store, chats, memberships, standings, sealingKeys, delivery } = this.#parts
    const { chat, creator, logKey, origin, seed, sealingSeed } = invitation
    if (!seed || !sealingSeed || !same(key, signerOf(seed).publicKey)) return
    const name = feedName(fromHex(creator), logKey)
    const entries = this.#verifiedLog(invitation, name, entry)
    const place = { name, ...entry }
    const payload = entry.payload ?? new Uint8Array()
    const epochKey = readBox(place, payload, box, sealingSeed)
    const opening = epochKey && readOpening(place, payload, epochKey)
    const own = opening?.roster[box]
    // Any identity can sign any key, so the creator could seat this profile's keys under someone else's name.
    const seated = own?.since === entry.number && same(own.key, key) && toHex(own.identity) === this.#parts.self
    store.run('DELETE FROM received_invitations WHERE chat = ?', chat)
    if (
      !entries ||
      !opening ||
      !seated ||
      !isValidRoster(opening.roster, { creator: fromHex(creator), logKey, origin, epoch: entry.number }) ||
      !same(origin, opening.origin)
    ) {
      if (!memberships.current(chat)) chats.update(chat, { state: 'failed', problem: epochKey ? 'bad-log' : 'bad-key' })
      return
    }

    const awaited = memberships.current(chat) && this.#proposals.awaited(chat, creator)
    // Since it accepted, this profile may have learned of a removal that the continuation would undo.
    if (
      this.#hasCompany(memberships.current(chat)) &&
      !awaited &&
      !standings.isLedBy(standings.get(chat) as Standing, creator)
    ) {
      this.#dismiss(invitation)
      return
    }
    const followed = awaited && same(awaited.proposal.logKey, logKey) ? awaited : undefined
    if (awaited) this.#proposals.remove(awaited)
    const start = (): void => {
      const membership = memberships.add({
        chat,
        creator,
        logKey,
        opening,
        seed,
        continues: followed?.proposal.continues,
        mailSeed: invitation.mailSeed ?? undefined,
      })
      const log = memberships.log(membership)
      for (const verified of entries) delivery.feeds.extend(log, verified)
      sealingKeys.add(membership, 0, sealingSeed)
      this.#epochs.enter(membership, entry, { epochKey, opening, gone: [] })
    }
    if (followed) movingTo(this.#parts, followed, opening, start)
    else if (mailKey && memberships.current(chat)?.creator === creator)
      movingTo(this.#parts, { chat, proposer: creator, proposal: { logKey, mailKey } }, opening, start)
    else takingOver(this.#parts, chat, opening, start)
  }

  /** The headers and the admitting entry, if they lead in one signed chain from the group's id to that entry. */
  #verifiedLog({ row, logKey, groupId: id }: Received, name: Bytes, last: Entry): Verified[] | undefined {
    const { store } = this.#parts
    const rows = store.all<{ headers: Bytes }>(
      'SELECT headers FROM welcome_headers WHERE invitation = ? ORDER BY rowid',
      row,
    )
    const entries: Verified[] = []
    for (const entry of [...rows.flatMap(({ headers }) => decode(Headers, headers)), last]) {
      const verified = verifyEntry({ name, owner: logKey }, entry)
      if (verified?.number !== entries.length + 1 || !same(entry.previous, entries.at(-1)?.hash ?? NO_HASH))
        return undefined
      entries.push(verified)
    }
    return toHex((entries[0] as Verified).hash) === id ? entries : undefined
  }
}
