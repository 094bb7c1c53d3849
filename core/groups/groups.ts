import type { Chat } from '../api/schema/index.ts'
import type { ChatRow } from '../chats/chats.ts'
import type { Contacts } from '../contacts/contacts.ts'
import { CoterieError } from '../errors.ts'
import type { Feed, Received } from '../feed/types.ts'
import { orderOf } from '../messages/item.ts'
import type { Messaging } from '../messages/messaging.ts'
import { Absences } from './absences.ts'
import { Answers } from './answers.ts'
import { Continuer } from './continuer.ts'
import { Creator, mustChoose } from './creator.ts'
import { Epochs } from './epochs.ts'
import { Following } from './following.ts'
import { Healing } from './healing.ts'
import { Invitations } from './invitations.ts'
import { Invitee } from './invitee.ts'
import { Leaves } from './leaves.ts'
import { MemberFeeds } from './member-feeds.ts'
import { Memberships } from './memberships.ts'
import type { GroupParts } from './parts.ts'
import { seatedBy } from './proposals.ts'
import { Renewal } from './renewal.ts'
import { Reports } from './reports.ts'
import { RestoredCreator } from './restored-creator.ts'
import { SealingKeys } from './sealing-keys.ts'
import { Standings } from './standings.ts'

/** Groups, put together, and their side of the feed layer. */
export class Groups {
  readonly memberships: Memberships
  readonly absences: Absences
  readonly creator: Creator
  readonly invitations: Invitations
  readonly invitee: Invitee
  readonly continuer: Continuer
  readonly following: Following
  readonly renewal: Renewal
  readonly #parts: GroupParts
  readonly #epochs: Epochs
  readonly #leaves: Leaves
  readonly #healing: Healing
  readonly #answers: Answers
  readonly #restoredCreator: RestoredCreator

  constructor(messaging: Messaging, contacts: Contacts) {
    const memberships = new Memberships(messaging)
    const sealingKeys = new SealingKeys(messaging)
    const absences = new Absences(messaging)
    const memberFeeds = new MemberFeeds(messaging, memberships, sealingKeys, absences)
    const standings = new Standings(messaging.store)
    const parts = {
      ...messaging,
      contacts,
      memberships,
      absences,
      sealingKeys,
      memberFeeds,
      standings,
      reports: new Reports(messaging, standings),
    }
    this.#parts = parts
    this.#epochs = new Epochs(parts, (chat, isFirst) => {
      if (isFirst) parts.store.beforeCommit(`leaves ${chat}`, () => this.#leaves.passOn(chat))
      this.following.reconsider(chat)
    })
    this.memberships = memberships
    this.absences = absences
    this.creator = new Creator(parts, this.#epochs, (creator, logKey) => this.following.excluded(creator, logKey))
    this.invitations = new Invitations(parts, this.creator, (membership) => this.continuer.takeBack(membership))
    this.invitee = new Invitee(parts, this.#epochs, () => this.#recoverSoon())
    this.#leaves = new Leaves(parts, this.creator)
    this.following = new Following(parts, this.#epochs, this.creator)
    this.continuer = new Continuer(parts, this.creator, this.invitations, this.following.kind)
    this.renewal = new Renewal(parts, this.creator)
    this.#healing = new Healing(parts)
    this.#answers = new Answers(parts, this.creator, this.invitations)
    this.#restoredCreator = new RestoredCreator(parts, this.creator, this.continuer)
    parts.delivery.conversations.follow('group', {
      apply: (feed, entry) => this.#apply(feed, entry),
      progressed: (feed) => parts.outbox.progressed(feed),
      retract: (feed) => {
        if (feed.style === 'plain') parts.post.retract(memberships.get(feed.conversation).chat, feed)
      },
      signal: (conversation, key, signal) => {
        const sender = memberships.personOf(conversation, key)
        if (sender) parts.post.signalled(memberships.get(conversation).chat, sender, signal)
      },
      forked: (feed) => {
        if (feed.style === 'log') this.#epochs.stop(memberships.get(feed.conversation), 'forked-log')
      },
    })
  }

  /** For an active group. */
  outlook(chat: ChatRow): Pick<Chat, 'recovering' | 'successor' | 'offer' | 'editableFrom'> {
    const membership = this.memberships.current(chat.row)
    if (!membership) return { recovering: true }
    const first = this.following.proposals.preferred(chat.row)
    const offer = first?.stage === 'asks' ? first : undefined
    const successor = first?.stage === 'follows' ? first.proposer : membership.successor
    return {
      editableFrom: orderOf(membership.lastJoin, ''),
      ...(successor !== null && { successor }),
      ...(offer && { offer: { creator: offer.proposer, members: seatedBy(offer.proposal) } }),
    }
  }

  /** An edit repeats its message to the present roster. @throws `new-readers` if one of them joined after `epoch`. */
  assertNoNewReader(chat: ChatRow, epoch: number): void {
    if (epoch < this.memberships.require(chat).lastJoin) {
      throw new CoterieError('new-readers', 'The members have changed since this message, so it cannot be edited.')
    }
  }

  leave(chat: ChatRow): void {
    const { chats, outbox, self } = this.#parts
    if (chat.kind === 'group' && chat.state === 'pending') this.invitee.decline(chat)
    else if (this.memberships.isRecovering(chat)) {
      // The creator's offer to readmit is declined when it comes.
      this.invitee.declineAll(chat)
      chats.update(chat.row, { state: 'left' })
      chats.setRole(chat.row, self, null)
      outbox.fail(chat.row)
    } else {
      const membership = this.memberships.require(chat)
      if (!this.creator.leads(membership)) this.#parts.memberFeeds.leave(membership)
      else if (this.creator.roster(membership).length === 1) this.end(chat)
      else throw mustChoose()
    }
  }

  end(chat: ChatRow): void {
    const membership = this.creator.require(chat)
    this.invitations.withdrawAll(chat)
    this.creator.amend(membership, { ended: true })
  }

  /** For a link that was made for a group. If the group has filled up or ended since, the two are only contacts. */
  inviteIfPossible(groupChat: number, person: string): void {
    try {
      this.invitations.invite(this.#parts.chats.get(groupChat), person)
    } catch (error) {
      if (!(error instanceof CoterieError)) throw error
    }
  }

  /** After a restore, once the conversations are gone: forgets what was under way. */
  restart(): void {
    const { store, chats } = this.#parts
    this.invitee.forgetAll()
    for (const table of ['sent_invitations', 'proposals', 'reports', 'reporters', 'referrals'])
      store.run(`DELETE FROM ${table}`)
    for (const { chat } of this.#parts.standings.all()) {
      for (const { id, role } of chats.members(chat)) if (role === 'invited') chats.setRole(chat, id, null)
      chats.update(chat, { problem: null })
    }
    store.afterCommit(() => this.#recoverSoon())
  }

  #recoverSoon(): void {
    this.#restoredCreator.checkSoon()
    this.#healing.askAgainSoon()
  }

  #apply(feed: Feed, entry: Received): void {
    const membership = this.memberships.get(feed.conversation)
    if (feed.style === 'log') {
      this.#epochs.apply(membership, feed, entry)
      this.continuer.succeed(membership)
      this.following.reconsider(membership.chat)
      this.#answers.reportAgain(membership.chat)
      return
    }
    const last = this.#parts.memberFeeds.apply(membership, feed, entry)
    if (membership.moved && last === 'left') this.#leaves.passOn(membership.chat)
    if (this.#parts.memberFeeds.hasFinished(membership, feed.owner)) this.following.reconsider(membership.chat)
    if (membership.moved) this.continuer.release(membership, feed.owner)
    if (membership.creator !== this.#parts.self) return
    // Applying the entry may have opened an epoch.
    const current = this.memberships.get(feed.conversation)
    this.creator.seeOff(current, feed.owner)
    if (last === 'left' && current.successor === this.memberships.personOf(feed.conversation, feed.owner))
      this.continuer.takeBack(current)
    if (entry.number === 1) this.renewal.finishSoon(current)
  }
}
