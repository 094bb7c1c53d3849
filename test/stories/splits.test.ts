/** A group has two branches. Each side must be able to tell who is with it. */
import { beforeEach, expect, test } from 'vitest'
import { HOUR } from '../../core/limits.ts'
import { callAndSettle, loseAndRestore } from '../support/talk.ts'
import { World } from '../support/world.ts'

let world: World
beforeEach(() => {
  world = new World()
})

/** The members of a chat, each with the reason why they are not there. */
async function marks(person, chat) {
  const { members } = await person.chat(chat)
  return Object.fromEntries(
    members.map(({ name, leaving, absent }) => [name, leaving ? 'leaving' : (absent ?? 'here')]),
  )
}

test('each side of a continuation shows who is on the other', async () => {
  const { ana, ben, cem, group } = await world.group('ana', 'ben', 'cem')
  await callAndSettle(ben, 'groups.continue', { chat: group })
  await callAndSettle(cem, 'groups.follow', { chat: group })
  expect(await marks(cem, group)).toEqual({ ana: 'awaited', ben: 'here', cem: 'here' })
  expect(await marks(ana, group)).toEqual({ ana: 'here', ben: 'moved', cem: 'moved' })
  await callAndSettle(ana, 'groups.follow', { chat: group })
  expect(await marks(cem, group)).toEqual({ ana: 'here', ben: 'here', cem: 'here' })
})

test('someone who stays behind sees that their restored creator has joined the continuation', async () => {
  const { ana, ben, cem, group } = await world.group('ana', 'ben', 'cem')
  ana.crash()
  await callAndSettle(ben, 'groups.continue', { chat: group })
  await callAndSettle(cem, 'groups.stay', { chat: group })
  await cem.quit()
  const restored = await loseAndRestore(ana, ana.backup())
  await callAndSettle(restored, 'groups.accept', { chat: group })
  await cem.start()
  await world.settle()
  expect(await marks(cem, group)).toEqual({ ana: 'moved', ben: 'leaving', cem: 'here' })
  expect(await cem.chat(group)).toMatchObject({ state: 'active' })
})

test('someone who follows an offer of a lost device is led on by the restored one', async () => {
  const { ana, ben, cem, group } = await world.group('ana', 'ben', 'cem')
  await world.befriend(ben, cem)
  const backup = ben.backup()
  ana.crash()
  await callAndSettle(ben, 'groups.continue', { chat: group })
  const restored = await loseAndRestore(ben, backup)
  await callAndSettle(cem, 'groups.follow', { chat: group })
  await restored.send(group, 'I am back')
  await world.settle()
  expect(await cem.texts(group)).toEqual(['I am back'])
})

test('a restored member who is readmitted to one branch gives up their seat in the other', async () => {
  const { ana, ben, cem, group } = await world.group('ana', 'ben', 'cem')
  const backup = cem.backup()
  await ana.quit()
  await callAndSettle(ben, 'groups.continue', { chat: group })
  await callAndSettle(cem, 'groups.follow', { chat: group })
  await world.time.pass(HOUR)
  await ben.quit()
  await ana.start()
  const restored = await loseAndRestore(cem, backup)
  await ben.start()
  await world.time.pass(HOUR)
  expect(await restored.chat(group)).toMatchObject({ state: 'active', creator: ana.id })
  expect(await ben.roster(group)).toEqual(['ana', 'ben'])
})

test('after a switch from a branch that had come further, new messages sort last', async () => {
  const { ana, ben, cem, group } = await world.group('ana', 'ben', 'cem')
  ana.crash()
  for (const person of [ben, cem]) {
    person.goOffline()
    await person.call('groups.continue', { chat: group })
  }
  const keyOf = ({ features }) => features.groups.memberships.allCurrent()[0].logKey
  const [winner, loser] = [ben, cem].sort((a, b) => Buffer.compare(keyOf(a), keyOf(b)))
  await loser.kick(group, ana)
  await loser.send(group, 'first')
  for (const person of [ben, cem]) person.goOnline()
  await world.settle()
  await callAndSettle(loser, 'groups.follow', { chat: group })
  await winner.send(group, 'second')
  await world.settle()
  expect((await loser.messages(group)).at(-1)).toMatchObject({ text: 'second' })
})

test.each(['the creator', 'the mover'])(
  'someone who joins the old group hears of an earlier move from %s',
  async (who) => {
    const { ana, ben, group } = await world.group('ana', 'ben')
    const cem = await world.person('cem')
    await world.befriend(ana, cem)
    if (who === 'the mover') ben.goOffline()
    await callAndSettle(ben, 'groups.continue', { chat: group })
    await ben.quit()
    await world.admit(ana, group, cem)
    if (who === 'the mover') {
      ben.goOnline()
      await ben.start()
      await world.settle()
    }
    expect(await marks(cem, group)).toEqual({ ana: 'here', ben: 'moved', cem: 'here' })
  },
)

test('a creator whom a continuation removed sees its maker leave, though a joiner was never asked', async () => {
  const { ana, ben, group } = await world.group('ana', 'ben')
  const cem = await world.person('cem')
  await world.befriend(ana, cem)
  await callAndSettle(ben, 'groups.continue', { chat: group })
  await world.admit(ana, group, cem)
  await callAndSettle(ben, 'groups.kick', { chat: group, person: ana.id })
  expect(await cem.roster(group)).toEqual(['ana', 'cem'])
})

test('a continuer who is readmitted to the old group is no longer shown as leaving it', async () => {
  const { ben, cem, group } = await world.group('ana', 'ben', 'cem')
  const backup = ben.backup()
  await callAndSettle(ben, 'groups.continue', { chat: group })
  await callAndSettle(cem, 'groups.stay', { chat: group })
  await loseAndRestore(ben, backup)
  expect(await marks(cem, group)).toEqual({ ana: 'here', ben: 'here', cem: 'here' })
})

test('someone who is invited to both branches gets one chat, and the other inviter is not left waiting', async () => {
  const { ana, ben, group } = await world.group('ana', 'ben')
  const cem = await world.person('cem')
  await callAndSettle(ben, 'groups.continue', { chat: group })
  for (const creator of [ana, ben]) {
    await world.befriend(creator, cem)
    await callAndSettle(creator, 'groups.invite', { chat: group, person: cem.id })
  }
  const groups = (await cem.call('chats.list')).filter(({ kind }) => kind === 'group')
  expect(groups).toMatchObject([{ invitations: [{ creator: ana.id }, { creator: ben.id }] }])
  await callAndSettle(cem, 'groups.accept', { chat: group, creator: ben.id })
  expect(await cem.chat(group)).toMatchObject({ state: 'active', creator: ben.id })
  expect(await ana.chat(group)).not.toHaveProperty('invited')
})

test('a continuer who is alone has their own group back when an invitation to the old one is withdrawn', async () => {
  const { ana, ben, group } = await world.group('ana', 'ben')
  await callAndSettle(ben, 'groups.continue', { chat: group })
  await callAndSettle(ana, 'groups.stay', { chat: group })
  await callAndSettle(ana, 'groups.invite', { chat: group, person: ben.id })
  expect(await ben.chat(group)).toMatchObject({ state: 'invited' })
  await callAndSettle(ana, 'groups.withdraw', { chat: group, person: ben.id })
  expect(await ben.chat(group)).toMatchObject({ state: 'active', creator: ben.id, members: [{ id: ben.id }] })
})

test('what someone wrote in a branch that had come further is not sent again in the one that they cross to', async () => {
  const { ana, ben, cem, dan, group } = await world.group('ana', 'ben', 'cem', 'dan')
  await callAndSettle(ben, 'groups.continue', { chat: group })
  await callAndSettle(cem, 'groups.follow', { chat: group })
  await callAndSettle(ben, 'groups.kick', { chat: group, person: dan.id })
  await ben.quit()
  await cem.send(group, 'not for dan')
  await callAndSettle(cem, 'groups.leave', { chat: group })
  await callAndSettle(ana, 'groups.kick', { chat: group, person: cem.id })
  await world.admit(ana, group, cem)
  expect(await cem.statuses(group)).toEqual(['stored'])

  // A restored device sends again whatever its backup shows as undelivered.
  const restored = await loseAndRestore(cem, cem.backup())
  await restored.send(group, 'I am back')
  await world.settle()
  expect(await dan.texts(group)).toEqual(['I am back'])
})
