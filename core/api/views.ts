/** Rows, as the API shows them. */
import type { ChatRow } from '../chats/chats.ts'
import { personView } from '../chats/people.ts'
import { MAX_QUOTE_CHARS } from '../limits.ts'
import { orderOf } from '../messages/item.ts'
import { detailsOf, type MessageRow } from '../messages/timeline.ts'
import type { Features } from './features.ts'
import type { Chat, Message, NetworkReport, Person } from './schema/index.ts'

/** `chat` saves a query, where the caller has it. */
export function messageViews(features: Features, rows: MessageRow[], chat?: ChatRow): Message[] {
  const { chats, channels, readMarks, amendments, hooks } = features
  let read: { chat: number; epoch: number; upTo: string } | undefined
  return rows.map((row) => {
    const { id, epoch, author, kind, text, status, sentAt } = row
    if (chat?.row !== row.chat) chat = chats.get(row.chat)
    const message: Message = { id, chat: chat.id, author, kind, order: orderOf(epoch, id), sentAt }
    if (text !== null) message.text = text
    const claims = chat.kind === 'channel' && channels.transcript.claims(row.row)
    if (claims) message.claims = claims
    if (row.unread) message.unread = true
    if (status !== null) {
      message.status = status
      if (read?.chat !== row.chat || read.epoch !== epoch)
        read = { chat: row.chat, epoch, upTo: readMarks.of(row.chat, epoch)[0]?.id ?? '' }
      if (id <= read.upTo) message.read = true
    }
    if (row.details !== null) {
      const { replyTo, reacted, ...details } = detailsOf(row)
      Object.assign(message, details, replyTo && { replyTo: quoteOf(features, row.chat, replyTo) })
      if (reacted) message.reactions = amendments.reactionsTo(row)
    }
    return kind === 'text' ? message : { ...message, ...hooks.view(row) }
  })
}

function quoteOf({ timeline, hooks }: Features, chat: number, id: string): Message['replyTo'] {
  const quoted = timeline.find(chat, id)
  if (!quoted) return { id }
  const text = (quoted.text || hooks.view(quoted)?.file?.name)?.slice(0, MAX_QUOTE_CHARS).replace(/\p{Cs}$/u, '')
  return { id, author: quoted.author, ...(text && { text }) }
}

export function chatView(features: Features, chat: ChatRow): Chat {
  const { chats, channels, timeline, groups } = features
  const { id, kind, state, activeAt, unread } = chat
  const everyone = chats.members(chat.row)
  const absent = kind === 'group' && state === 'active' ? groups.absences.in(chat.row) : undefined
  const members = everyone
    .filter(({ role }) => role !== 'invited')
    .map((member) => ({
      ...personView(member),
      ...(member.role === 'leaving' ? { leaving: true } : absent?.has(member.id) && { absent: absent.get(member.id) }),
    }))
  const invited = everyone.filter(({ role }) => role === 'invited').map(personView)
  const other = kind === 'direct' ? members.find((member) => member.id === id) : undefined
  const [last] = messageViews(features, timeline.list(chat.row, { limit: 1 }), chat)
  const picture = other?.picture ?? chat.picture
  const draft = chats.draft(chat.row)
  return {
    id,
    kind,
    name: other ? (other.nickname ?? other.name) : chat.name,
    state,
    members,
    activeAt,
    unread,
    ...(kind === 'channel' && { channel: channels.view(chat) }),
    ...(chat.creator !== null && { creator: chat.creator, epoch: chat.epoch }),
    ...(state === 'active' && outlook(features, chat)),
    ...(invited.length > 0 && { invited }),
    ...(kind === 'group' &&
      state === 'invited' && {
        invitations: groups.invitee.invitationsTo(chat.row).map(({ creator, name }) => ({ creator, name })),
      }),
    ...(chat.problem !== null && { problem: chat.problem }),
    ...(picture !== null && { picture }),
    ...(chat.timer > 0 && { timer: chat.timer }),
    ...(last && { last }),
    ...(draft !== undefined && { draft }),
    ...(chat.muted === 1 && { muted: true }),
    ...(chat.pinned === 1 && { pinned: true }),
    ...(chat.archived === 1 && { archived: true }),
  }
}

/** What is about to change who carries a chat. */
function outlook(
  { contacts, groups, self }: Features,
  chat: ChatRow,
): Pick<Chat, 'recovering' | 'successor' | 'offer'> {
  if (chat.kind === 'group') return groups.outlook(chat)
  return chat.kind === 'direct' && chat.id !== self && !contacts.sessions.has(chat.id) ? { recovering: true } : {}
}

export function profileView({ people, profile, self }: Features): Person {
  return {
    ...personView(people.require(self)),
    ...(profile.device().standing === 'superseded' && { superseded: true }),
  }
}

export function networkReport({
  delivery: { network },
  people,
  chats,
  contacts: { sessions },
  outbox,
}: Features): NetworkReport {
  const { reach, peers, hubs } = network.status()
  const { peer, addresses } = network.card()
  const contacts = people.all().filter(({ contact }) => contact)
  return {
    online: peers.size > 0 || hubs.some(({ connected }) => connected),
    reach,
    addresses: addresses.map((address) => `${address}/p2p/${peer}`),
    hubs,
    people: contacts.map(({ id }) => ({
      id,
      route: peers.get(sessions.cardOf(chats.require(id).row)?.peer ?? '') ?? 'none',
    })),
    waiting: outbox.waiting(),
  }
}
