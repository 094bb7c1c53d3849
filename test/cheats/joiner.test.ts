import { expect, test } from 'vitest'
import { same } from '../../core/runtime/wire.ts'
import { World } from '../support/world.ts'
import { captureEntries, crack, keysOf } from './cracker.ts'
import { framesTo, Insider, stillTalk } from './kit.ts'

/** Ben is away, so ana still keeps all of the epoch before cem's. */
async function scene() {
  const world = new World()
  const { ana, ben, cem } = await world.contacts('ana', 'ben', 'cem')
  const captured = captureEntries(ana, ben)
  const { chat: group } = await ana.call('groups.create', { name: 'Surprise for cem' })
  await world.admit(ana, group, ben)
  ben.goOffline()
  await ana.send(group, 'before the join')
  await ana.call('groups.rename', { chat: group, name: 'Hike' })
  await world.admit(ana, group, cem)
  await ana.send(group, 'after the join')
  await world.settle()
  return { world, ana, ben, cem, group, captured }
}

test('a joiner who asks for earlier epochs gets the headers of the log, and nothing else', async () => {
  const { world, ana, ben, cem, group } = await scene()
  const [honest, cheat] = [new Insider(ana, group), new Insider(cem, group)]
  const earlier = honest.feed(honest, 2)
  const frames = framesTo(cem)
  cheat.tell(ana, { type: 'ask' })
  for (const { name } of [earlier, honest.log]) cheat.tell(ana, { type: 'want', feed: name, after: 0 })
  await world.settle()

  const served = frames.filter(({ type }) => type === 'entries')
  expect(served.map(({ entries }) => entries.map(({ payload }) => payload !== null))).toEqual([
    [false, false, false, true],
  ])
  expect(frames.flatMap(({ acks }) => acks ?? []).some(({ feed }) => same(feed, earlier.name))).toBe(false)
  ben.goOnline()
  await world.settle()
  await stillTalk(group, ana, ben, cem)
})

test('a joiner who is handed every earlier entry opens none', async () => {
  const { cem, captured } = await scene()
  const inGroup = ['Surprise for cem', 'before the join', 'after the join']
  expect(crack(keysOf(cem), captured, inGroup)).toEqual(['after the join'])
})

test('a message from before the join cannot be edited, since the edit would carry its text to the joiner', async () => {
  const { world, ana, cem, group } = await scene()
  const [before, after] = (await ana.messages(group)).filter(({ text }) => text)
  const edit = ({ id, text }) => ana.call('messages.edit', { chat: group, id, text: `${text}!` })
  const offered = async () => {
    const { editableFrom } = await ana.chat(group)
    return [before, after].map(({ order }) => order >= editableFrom)
  }
  expect(await offered()).toEqual([false, true])
  await expect(edit(before)).rejects.toMatchObject({ code: 'new-readers' })
  await edit(after)
  await world.settle()
  expect(cem.database.serialize().includes('before the join')).toBe(false)
  expect(await cem.texts(group)).toEqual(['after the join!'])

  await ana.kick(group, cem)
  expect(await offered()).toEqual([true, true])
  await edit(before)
  expect(await ana.texts(group)).toEqual(['before the join!', 'after the join!'])
})
