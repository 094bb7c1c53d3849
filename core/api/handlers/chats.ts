import { ownPicture } from '../../chats/pictures.ts'
import { CoterieError } from '../../errors.ts'
import { writeOutside } from '../../store/write-outside.ts'
import { exportChat } from '../export/export.ts'
import type { Features } from '../features.ts'
import type { chatMethods } from '../schema/chats.ts'
import { chatView } from '../views.ts'
import { changingChat, type Handlers } from './handler.ts'

/** `directory` is the profile's, if it is on disk. */
export function chatHandlers(
  features: Features,
  directory: string | undefined,
  closing: AbortSignal,
): Handlers<typeof chatMethods> {
  const { store, chats, people, channels, contacts, groups, readMarks, typing, timers, eraser, looks, self } = features
  const { creator, invitations, invitee, continuer, following } = groups
  return {
    'chats.list': () => chats.visible().map((chat) => chatView(features, chat)),
    'chats.update': changingChat(features, ({ row }, { draft, muted, pinned, archived }) => {
      chats.update(row, { muted, pinned, archived })
      if (draft !== undefined) chats.setDraft(row, draft)
    }),
    'chats.markRead': ({ chat, upTo }) => readMarks.markRead(chat, upTo),
    'chats.typing': ({ chat }) => typing.tell(chats.require(chat)),
    'chats.setTimer': changingChat(features, (chat, { seconds }) => timers.set(chat, seconds)),
    'chats.renewKeys': changingChat(features, (chat) =>
      chat.kind === 'group' ? groups.renewal.renew(chat) : contacts.renewal.renew(chat.row),
    ),
    'chats.delete': async ({ chat: id }) => {
      await store.write(() => {
        const chat = chats.require(id)
        if (chat.kind === 'group' && chat.state === 'active')
          throw new CoterieError('still-member', 'Leave the group before you delete it.')
        invitee.declineAll(chat)
        if (chat.kind === 'direct' && chat.state === 'invited') contacts.introductions.decline(chat)
        if (chat.kind === 'channel') {
          channels.forget(chat)
          chats.update(chat.row, { state: 'left' })
        }
        eraser.clear(chat)
      })
      await eraser.finish()
    },
    'chats.open': ({ person }) =>
      store.write(() => {
        if (!people.require(person).contact) throw new CoterieError('not-contact', 'This person is not a contact.')
        chats.update(chats.require(person).row, { hidden: false })
        return { chat: person }
      }),
    'chats.export': ({ chat, path, format }) =>
      writeOutside(directory, path, exportChat(features, chats.require(chat), format, closing)),
    'chats.noteToSelf': () =>
      store.write(() => {
        if (chats.find(self)?.hidden !== 0) chats.setMembers(chats.open(self, 'direct', 'active').row, [self])
        return { chat: self }
      }),

    'groups.create': ({ name }) => store.write(() => ({ chat: creator.create(name).id })),
    'groups.invite': changingChat(features, (chat, { person }) => invitations.invite(chat, person)),
    'groups.withdraw': changingChat(features, (chat, { person }) => invitations.withdraw(chat, person)),
    'groups.accept': changingChat(features, (chat, { creator: from }) => invitee.accept(chat, from)),
    'groups.decline': changingChat(features, (chat, { creator: from }) => invitee.decline(chat, from)),
    'groups.rename': changingChat(features, (chat, { name }) => {
      const membership = creator.require(chat)
      if (name !== chat.name) creator.amend(membership, { name })
    }),
    'groups.setPicture': async ({ chat, picture: given }) => {
      const picture = given === null ? undefined : await ownPicture(given)
      await store.write(() => looks.setGroupPicture(chats.require(chat), picture))
    },
    'groups.leave': changingChat(features, (chat) => groups.leave(chat)),
    'groups.kick': ({ chat, person }) => creator.kick(chat, person),
    'groups.handOver': changingChat(features, (chat, { person, leave }) => continuer.handOver(chat, person, leave)),
    'groups.continue': changingChat(features, (chat) => continuer.continue(chat)),
    'groups.follow': changingChat(features, (chat) => following.follow(chat)),
    'groups.stay': changingChat(features, (chat) => following.stay(chat)),
    'groups.end': changingChat(features, (chat) => groups.end(chat)),
  }
}
