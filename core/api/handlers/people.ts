import { personView } from '../../chats/people.ts'
import { ownPicture } from '../../chats/pictures.ts'
import { safetyNumber } from '../../chats/safety-number.ts'
import { CoterieError } from '../../errors.ts'
import type { Features } from '../features.ts'
import type { peopleMethods } from '../schema/people.ts'
import { profileView } from '../views.ts'
import { changingChat, type Handlers } from './handler.ts'

export function peopleHandlers(features: Features): Handlers<typeof peopleMethods> {
  const { store, people, chats, contacts, groups, profile, recovery, delivery, looks, post, files, self } = features
  const { inviter, joiner, introductions } = contacts
  return {
    'profile.get': () => profileView(features),
    'profile.reclaim': () =>
      store.write(() => {
        if (profile.device().standing === 'superseded') recovery.restart()
      }),
    'profile.update': async ({ name, picture: given }) => {
      const picture = typeof given === 'string' ? await ownPicture(given) : given
      await store.write(() => looks.update({ name, picture }))
    },
    'pictures.get': ({ id }) => ({ url: looks.pictures.url(id) }),

    'people.list': () => people.all().map(personView),
    'people.update': ({ person, ...patch }) =>
      store.write(() => {
        if (person === self) throw new CoterieError('invalid-params', 'The person must be someone else.')
        const wasBlocked = people.require(person).blocked
        people.update(person, patch)
        const direct = chats.find(person)
        if (direct && wasBlocked && patch.blocked === false) {
          post.resume(direct)
          store.afterCommit(() => files.fetcher.resume())
        }
        if (!patch.blocked) return
        if (direct?.state === 'invited') introductions.decline(direct)
        groups.invitee.declineAllFrom(person)
      }),
    'people.safetyNumber': ({ person }) => ({ number: safetyNumber(self, people.require(person).id) }),

    'people.introduce': changingChat(features, (group, { person }) => ({ chat: introductions.ask(group, person).id })),
    'people.accept': changingChat(features, (chat) => introductions.accept(chat)),
    'people.decline': changingChat(features, (chat) => introductions.decline(chat)),

    'links.create': ({ chat }) =>
      store.write(() => {
        const group = chat === undefined ? undefined : groups.invitations.assertRoom(chats.require(chat))
        return { link: inviter.create({ groupChat: group?.chat }), reach: delivery.network.status().reach }
      }),
    'links.open': ({ link }) => store.write(() => ({ chat: joiner.open(link).id })),
    'links.list': () => inviter.list(),
    'links.revoke': ({ id }) => store.write(() => inviter.revoke(id)),
  }
}
