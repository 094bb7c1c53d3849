import * as z from 'zod'
import { MAX_TIMER_SECONDS } from '../../limits.ts'
import { Id, method, Name, Nothing, Path, Text, takingPath } from './common.ts'
import { PictureData } from './people.ts'
import { Chat } from './types.ts'

const chat = { chat: Id }
const member = { chat: Id, person: Id }
const invitation = { chat: Id, creator: Id.optional().describe("Whose invitation. By default the chat's `creator`") }

export const chatMethods = {
  'chats.list': method('Every chat, the most recently active first.', {}, z.array(Chat)),
  'chats.update': method(
    'Changes what only this device keeps about a chat.',
    {
      chat: Id,
      draft: Text.optional(),
      muted: z.boolean().optional(),
      pinned: z.boolean().optional(),
      archived: z.boolean().optional(),
    },
    Nothing,
  ),
  'chats.markRead': method(
    'Marks all that has arrived in a chat as read, or all up to and with the message `upTo`.',
    { ...chat, upTo: Id.optional() },
    Nothing,
  ),
  'chats.typing': method('Tells the members who are online that one is typing, for a few seconds.', chat, Nothing),
  'chats.setTimer': method(
    'Sets the time after which new messages disappear, for everyone. 0 turns it off.',
    {
      chat: Id,
      seconds: z.int().min(0).max(MAX_TIMER_SECONDS),
    },
    Nothing,
  ),
  'chats.delete': method('Deletes a chat and its history from this device. A group must be left first.', chat, Nothing),
  'chats.open': method(
    'The 1:1 chat with a contact. If it was deleted, it is listed again.',
    { person: Id },
    z.object(chat),
  ),
  'chats.export': takingPath(
    method(
      'Writes a chat, with the files that are on this device, as JSON or as one HTML page. The file is not encrypted.',
      { chat: Id, path: Path, format: z.enum(['json', 'html']) },
      Nothing,
    ),
  ),
  'chats.noteToSelf': method('The chat with oneself, made on first use.', {}, z.object(chat)),

  'chats.renewKeys': method(
    "Renews the chat's keys now, as happens weekly. In a group, its creator must be online.",
    chat,
    Nothing,
  ),

  'groups.create': method('Makes a group with oneself as its creator.', { name: Name }, z.object(chat)),
  'groups.invite': method('Invites a contact. For the creator.', member, Nothing),
  'groups.withdraw': method('Takes an open invitation back. For the creator.', member, Nothing),
  'groups.accept': method(
    'Accepts an invitation, and declines any others to the chat. It is `pending` until the creator has admitted.',
    invitation,
    Nothing,
  ),
  'groups.decline': method('Declines an invitation.', invitation, Nothing),
  'groups.rename': method('Renames the group. For the creator.', { chat: Id, name: Name }, Nothing),
  'groups.setPicture': method(
    'Sets or removes the picture of the group. For the creator.',
    { chat: Id, picture: PictureData.nullable() },
    Nothing,
  ),
  'groups.leave': method('Leaves the group and keeps its history.', chat, Nothing),
  'groups.kick': method(
    'Removes a member, and returns once the new epoch is on disk. For the creator.',
    member,
    Nothing,
  ),
  'groups.handOver': method(
    'Makes another member the creator. The others follow by themselves. For the creator.',
    { ...member, leave: z.boolean().default(false).describe('Leave the group as well') },
    Nothing,
  ),
  'groups.continue': method(
    'Continues a group whose creator is gone, as its new creator. The others are asked.',
    chat,
    Nothing,
  ),
  'groups.follow': method("Follows the chat's `offer`.", chat, Nothing),
  'groups.stay': method("Declines the chat's `offer`, and stays with those who do the same.", chat, Nothing),
  'groups.end': method('Ends the group for everyone. They keep its history. For the creator.', chat, Nothing),
}
