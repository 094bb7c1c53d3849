import * as z from 'zod'
import { ChannelNotice, ChannelStanding, Claims } from './channels.ts'
import { Id, Time } from './common.ts'

export const Person = z.object({
  id: Id.describe('The identity key, in hex'),
  name: z.string().describe('The name they gave themselves. Empty until a link has been answered'),
  nickname: z.string().optional(),
  picture: Id.optional().describe('For `pictures.get`'),
  tag: z.string().optional().describe('Part of the id, set when another known person has a name that looks the same'),
  contact: z.boolean().optional().describe('There is a 1:1 chat, whose id is the id of the person'),
  verified: z.boolean().optional(),
  blocked: z.boolean().optional(),
  superseded: z
    .boolean()
    .optional()
    .describe('Of oneself: the profile was restored on another device, so this one only reads'),
  leaving: z.boolean().optional().describe('In a group: has left, and the key changes when the creator is next online'),
  absent: z
    .enum(['awaited', 'moved'])
    .optional()
    .describe('In a group: was seated by a continuation and has not followed yet, or has gone on elsewhere'),
})
export type Person = z.infer<typeof Person>

export const Attachment = z.object({
  name: z.string(),
  type: z.string().describe('A media type'),
  size: z.int(),
  width: z.int().optional(),
  height: z.int().optional(),
  preview: z.boolean().describe('A small picture of it is on this device'),
  state: z.enum(['remote', 'fetching', 'ready']),
  received: z.int().describe('Bytes on this device'),
})
export type Attachment = z.infer<typeof Attachment>

export const Notice = z.object({
  type: z.enum([
    'created',
    'joined',
    'left',
    'removed',
    'renamed',
    'ended',
    'timer',
    'continued',
    'handed-over',
    ...ChannelNotice.options,
  ]),
  person: Id.optional().describe('Whom it is about. The author of the message is who did it'),
  name: z.string().optional().describe('The name of the group'),
  seconds: z.int().optional().describe('The new timer, or 0 for none'),
})
export type Notice = z.infer<typeof Notice>

export const Status = z.enum(['queued', 'stored', 'delivered', 'failed'])
export type Status = z.infer<typeof Status>

export const Message = z.object({
  id: Id,
  chat: Id,
  author: Id,
  kind: z
    .enum(['text', 'file', 'notice', 'deleted', 'refused', 'unsupported'])
    .describe('`refused` stands for what was written past a removal; `unsupported` needs a newer version'),
  text: z.string().optional(),
  status: Status.optional().describe("On one's own messages"),
  order: z.string().describe('Sorts the messages of a chat, as plain text, the same way for everyone'),
  sentAt: Time.describe("By the author's clock, and never later than its arrival"),
  unread: z.boolean().optional(),
  notice: Notice.optional(),
  claims: Claims.optional(),
  file: Attachment.optional(),
  replyTo: z
    .object({ id: Id, author: Id.optional(), text: z.string().optional() })
    .optional()
    .describe('Has only `id` while the quoted message is not on this device'),
  mentions: z.array(Id).optional().describe('The people whom the text names as `@name`'),
  reactions: z.array(z.object({ emoji: z.string(), people: z.array(Id) })).optional(),
  edited: z.boolean().optional(),
  forwarded: z.boolean().optional(),
  read: z.boolean().optional().describe("On one's own messages: someone has read it"),
  expiresAt: Time.optional(),
})
export type Message = z.infer<typeof Message>

export const Chat = z.object({
  id: Id,
  kind: z.enum(['direct', 'group', 'channel']),
  name: z.string(),
  state: z.enum(['pending', 'invited', 'active', 'left', 'removed', 'failed', 'ended']),
  members: z.array(Person).describe('Oneself included. The note to self is a direct chat with no one else'),
  channel: ChannelStanding.optional(),
  creator: Id.optional(),
  epoch: z.int().optional(),
  invited: z.array(Person).optional().describe("On the creator's side: the open invitations"),
  invitations: z
    .array(z.object({ creator: Id, name: z.string() }))
    .optional()
    .describe("Of a group that is `invited`: one from each person who claims to lead it. The first is the chat's"),
  recovering: z.boolean().optional().describe('After a restore: messages wait until the others have been online'),
  editableFrom: z
    .string()
    .optional()
    .describe('Of a group that takes edits: the lowest `order` that can be edited, since members joined before it'),
  successor: Id.optional().describe('Was handed the group, and takes it over when next online'),
  offer: z
    .object({ creator: Id, members: z.array(Id) })
    .optional()
    .describe('A member has continued the group. Answer with `groups.follow` or `groups.stay`'),
  problem: z
    .enum(['link-used', 'link-revoked', 'link-expired', 'link-invalid', 'declined', 'forked-log', 'bad-log', 'bad-key'])
    .optional()
    .describe('Why the chat failed, or why sending has stopped'),
  picture: Id.optional(),
  last: Message.optional(),
  activeAt: Time.describe('When something last arrived or was written'),
  unread: z.int(),
  draft: z.string().optional(),
  muted: z.boolean().optional(),
  pinned: z.boolean().optional(),
  archived: z.boolean().optional(),
  timer: z.int().optional().describe('Seconds after which new messages disappear'),
})
export type Chat = z.infer<typeof Chat>

export const Link = z.object({ id: Id, link: z.string(), chat: Id.optional(), createdAt: Time, expiresAt: Time })
export type Link = z.infer<typeof Link>

export const Settings = z.object({
  typing: z.boolean().describe('Send and show typing indicators'),
  readMarks: z.boolean().describe('Send and show read marks'),
  relayOnly: z.boolean().describe('Send all traffic through hubs, so that contacts never learn this address'),
})
export type Settings = z.infer<typeof Settings>

export const Reach = z.enum(['public', 'relayed', 'local', 'none']).describe('From where others can dial this device')

export const NetworkReport = z.object({
  online: z.boolean().describe('Some peer or hub is connected'),
  reach: Reach,
  addresses: z.array(z.string()),
  hubs: z.array(
    z.object({
      address: z.string(),
      connected: z.boolean(),
      relaying: z.boolean(),
      roundTripMs: z.number().optional(),
    }),
  ),
  people: z.array(z.object({ id: Id, route: z.enum(['direct', 'relayed', 'none']) })),
  waiting: z.array(
    z.object({
      chat: Id,
      queued: z.int().describe('Messages that are on this device alone'),
      stored: z.int().describe('Messages that another node holds, and that some reader lacks'),
    }),
  ),
})
export type NetworkReport = z.infer<typeof NetworkReport>
