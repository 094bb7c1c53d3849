/** Someone who was removed, or only invited, is still a contact, and knows the group's origin. */
import { beforeEach, expect, test } from 'vitest'
import { HOUR } from '../../core/limits.ts'
import { fromHex } from '../../core/runtime/wire.ts'
import { callAndSettle, forge, loseAndRestore } from '../support/talk.ts'
import { World } from '../support/world.ts'
import { Insider, stillTalk } from './kit.ts'

let world: World
beforeEach(() => {
  world = new World()
})

const junk = (bytes = 32) => new Uint8Array(bytes).fill(7)
const entry = { number: 1, previous: junk(), digest: junk(), signature: junk(64), payload: null }

function invite(from, to, origin, readmits = false) {
  const body = { id: junk(16), name: 'Trap', logKey: junk(), digest: junk(), origin, readmits }
  return forge(from, '.invite', body, to.id).then(() => world.settle())
}

test("a removed member's made-up continuation does not keep anyone from a real one", async () => {
  const { ana, ben, cem, mal, group } = await world.group('ana', 'ben', 'cem', 'mal')
  await world.befriend(ben, mal)
  const { origin, membership } = new Insider(mal, group)
  await callAndSettle(ana, 'groups.kick', { chat: group, person: mal.id })
  const boxes = [{ identity: fromHex(ben.id), key: junk(), sealing: 0 }]
  await forge(
    mal,
    '.continue',
    { origin, continues: membership.logKey, logKey: junk(), entry, base: 200, boxes },
    ben.id,
  )
  await forge(mal, '.farewell', { logKey: junk(), departure: { key: junk(), how: 'removed' }, entry }, ben.id)
  await world.settle()

  ana.crash()
  await callAndSettle(cem, 'groups.continue', { chat: group })
  await callAndSettle(ben, 'groups.follow', { chat: group })
  await stillTalk(group, ben, cem)
})

test.each([false, true])(
  'an invitation from outside does not cost a restored member their seat (readmits: %s)',
  async (readmits) => {
    const { ana, ben, mal } = await world.contacts('ana', 'ben', 'mal')
    await world.befriend(ben, mal)
    const backup = ben.backup()
    const { chat: group } = await ana.call('groups.create', { name: 'Hike' })
    for (const person of [ben, mal]) await world.admit(ana, group, person)
    const { origin } = new Insider(mal, group)
    await callAndSettle(ana, 'groups.kick', { chat: group, person: mal.id })
    const restored = await loseAndRestore(ben, backup)
    expect(await restored.chat(group)).toMatchObject({ state: 'invited', creator: ana.id })

    await invite(mal, restored, origin, readmits)
    await callAndSettle(restored, 'groups.accept', { chat: group })
    await stillTalk(group, ana, restored)
  },
)

/** Ana and Mal have both invited Ben, who cannot tell whose group is the real one. */
async function invitedTwice({ outsiderFirst = false, readmits = false } = {}) {
  const { ana, mal, group } = await world.group('ana', 'mal')
  const ben = await world.person('ben')
  for (const inviter of [ana, mal]) await world.befriend(inviter, ben)
  const { origin } = new Insider(mal, group)
  await callAndSettle(ana, 'groups.kick', { chat: group, person: mal.id })
  if (outsiderFirst) await invite(mal, ben, origin, readmits)
  await callAndSettle(ana, 'groups.invite', { chat: group, person: ben.id })
  if (!outsiderFirst) await invite(mal, ben, origin, readmits)
  const groups = (await ben.call('chats.list')).filter(({ kind }) => kind === 'group')
  expect(groups).toHaveLength(1)
  return { ana, ben, mal, group, origin, chat: groups[0].id }
}

test.each([
  { outsiderFirst: false, readmits: false },
  { outsiderFirst: false, readmits: true },
  { outsiderFirst: true, readmits: false },
  { outsiderFirst: true, readmits: true },
])('an invitation from outside does not displace the real one: %o', async (how) => {
  const { ana, ben, group, chat } = await invitedTwice(how)
  expect(await ana.chat(group)).toMatchObject({ invited: [{ id: ben.id }] })
  await callAndSettle(ben, 'groups.accept', { chat, creator: ana.id })
  await ana.send(group, 'welcome')
  await world.settle()
  const { name } = await ana.chat(group)
  expect(await ben.chat(chat)).toMatchObject({ state: 'active', creator: ana.id, name, last: { text: 'welcome' } })
  expect(await ben.roster(chat)).toEqual(['ana', 'ben'])
})

test.each([
  ['declined', ({ ben, mal, chat }) => callAndSettle(ben, 'groups.decline', { chat, creator: mal.id })],
  ['withdrawn', ({ ben, mal }) => forge(mal, '.withdraw', { id: junk(16) }, ben.id).then(() => world.settle())],
  [
    'from someone who is then blocked',
    ({ ben, mal }) => callAndSettle(ben, 'people.update', { person: mal.id, blocked: true }),
  ],
])('the real invitation is left when the one from outside is %s', async (_, end) => {
  const scene = await invitedTwice({ outsiderFirst: true })
  const { ana, ben, mal, group, chat } = scene
  const real = { creator: ana.id, name: (await ana.chat(group)).name }
  expect((await ben.chat(chat)).invitations).toEqual([{ creator: mal.id, name: 'Trap' }, real])
  await end(scene)
  expect(await ben.chat(chat)).toMatchObject({
    state: 'invited',
    ...real,
    invitations: [real],
    members: [{ id: ana.id }],
  })
  await expect(ben.call('groups.accept', { chat, creator: mal.id })).rejects.toMatchObject({ code: 'not-invited' })
  await callAndSettle(ben, 'groups.accept', { chat })
  expect(await ana.roster(group)).toEqual(['ana', 'ben'])
})

test('deleting the chat declines every invitation to it', async () => {
  const { ana, ben, group, chat } = await invitedTwice({ outsiderFirst: true })
  await callAndSettle(ben, 'chats.delete', { chat })
  expect(await ana.chat(group)).not.toHaveProperty('invited')
  expect((await ben.call('chats.list')).filter(({ kind }) => kind === 'group')).toEqual([])
})

test("a removed member's invitation does not take the chat of a creator who is alone", async () => {
  const { ana, mal, group } = await world.group('ana', 'mal')
  const { origin } = new Insider(mal, group)
  await callAndSettle(ana, 'groups.kick', { chat: group, person: mal.id })
  await invite(mal, ana, origin)
  expect(await ana.chat(group)).toMatchObject({ state: 'active', creator: ana.id })
})

test('a contact who never had a seat cannot tell a restored creator that the group is over', async () => {
  const { ana, ben, group } = await world.group('ana', 'ben')
  const { mal } = await world.contacts('mal')
  await world.befriend(ana, mal)
  const { origin } = new Insider(ana, group)
  await ben.quit()
  const restored = await loseAndRestore(ana, ana.backup())
  await restored.send(group, 'I am back')
  await forge(mal, '.out', { origin, state: 'ended' }, ana.id)
  await world.settle()

  await ben.start()
  await world.time.pass(HOUR)
  await world.settle()
  expect(await ben.texts(group)).toEqual(['I am back'])
})

test('a restored creator does not resume on the word of someone whom its backup shows as removed', async () => {
  const { ana, ben, cem, mal, group } = await world.group('ana', 'ben', 'cem', 'mal')
  await callAndSettle(ana, 'groups.kick', { chat: group, person: mal.id })
  const backup = ana.backup()
  await cem.quit()
  world.holders[0].goOffline()
  await callAndSettle(ana, 'groups.kick', { chat: group, person: cem.id })
  await ben.quit()
  const restored = await loseAndRestore(ana, backup)
  await world.time.pass(HOUR)
  expect(await restored.chat(group)).toMatchObject({ recovering: true })

  await ben.start()
  await world.time.pass(HOUR)
  await world.settle()
  expect((await restored.chat(group)).members.map(({ id }) => id)).toEqual([ana.id, ben.id])
})
