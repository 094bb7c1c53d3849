import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { type Peer, until } from '../../scripts/processes.ts'
import { befriend, chatOf } from '../support/steps.ts'
import { DISK, smallDisk } from './small-disk.ts'
import {
  allAre,
  folder,
  groupOf,
  history,
  numbered,
  people,
  person,
  sendAll,
  shows,
  startHub,
  texts,
} from './support.ts'

const FULL = { code: 'disk-full', message: expect.stringContaining('disk is full') }

function complains(who: Pick<Peer, 'run'>) {
  const before = who.run.stderr.length
  return until('a write to fail', () => who.run.stderr.includes('disk-full', before))
}

describe(`a full disk (${DISK})`, () => {
  test('fails each change by name, loses nothing, and all goes on once there is room', async () => {
    const disk = await smallDisk()
    const ana = person('Ana', { command: disk.command }, disk.directory)
    const [, ben] = await Promise.all([ana.start(), person('Ben').start()])
    const chat = await groupOf(ana, [ben])
    await sendAll(ana, chat, ['old'])
    await allAre(ana, chat, 'delivered')
    const { link } = await ben.call('links.create', {})
    const state = () => Promise.all([ana.call('chats.list', {}), ana.call('links.list', {}), history(ana, chat)])
    const before = await state()

    disk.fill()
    const changes = [
      ana.call('messages.send', { chat, text: 'refused' }),
      ana.call('messages.send', { chat: ben.id, text: 'refused' }),
      ana.call('groups.create', { name: 'Refused' }),
      ana.call('groups.rename', { chat, name: 'Refused' }),
      ana.call('groups.kick', { chat, person: ben.id }),
      ana.call('links.create', {}),
      ana.call('links.open', { link }),
    ]
    await Promise.all(changes.map((change) => expect(change).rejects.toMatchObject(FULL)))
    expect(await state()).toEqual(before)

    // History can still be read after a crash on a disk that is still full.
    await ana.stop('SIGKILL')
    await ana.start()
    expect(await state()).toEqual(before)
    // A start may win a little room by emptying the write-ahead log. Whatever that lets in must arrive.
    const accepted = []
    async function sendUntilRefused() {
      for (const text of numbered('x'.repeat(30_000), 200)) {
        await sendAll(ana, chat, [text])
        accepted.push(text)
      }
    }
    await expect(sendUntilRefused()).rejects.toMatchObject(FULL)

    disk.free()
    await Promise.all([sendAll(ana, chat, ['new']), sendAll(ana, ben.id, ['direct'])])
    await shows(ben, chat, ['old', ...accepted, 'new'])
    await shows(ben, ana.id, ['direct'])
    expect(await chatOf(ben, chat)).toMatchObject({ state: 'active', epoch: 2, name: 'Sunday hike' })
  })

  test('acknowledges nothing that arrives meanwhile, and fetches it unprompted, from a peer and from a hub', async () => {
    const [disk, hub] = await Promise.all([smallDisk(), startHub()])
    const ben = person('Ben', { command: disk.command, hubs: [hub.address] }, disk.directory)
    const [ana] = await Promise.all([person('Ana', { hubs: [hub.address] }).start(), ben.start()])
    const chat = await groupOf(ana, [ben])

    disk.fill()
    const live = numbered('live', 50)
    await Promise.all([complains(ben), sendAll(ana, chat, live), ana.call('groups.rename', { chat, name: 'Renamed' })])
    await allAre(ana, chat, 'stored')
    expect(await texts(ben, chat)).toEqual([])
    disk.free()
    await shows(ben, chat, live)
    await allAre(ana, chat, 'delivered')
    await until('the new name', async () => (await chatOf(ben, chat))?.name === 'Renamed')

    disk.fill()
    expect(await ben.stop()).toBe(0)
    const stored = numbered('x'.repeat(2000), 50)
    await sendAll(ana, chat, stored)
    await ana.stop()
    await ben.start()
    await until('a scan to fail', () => /scan failed: disk-full/.test(ben.run.stderr))
    disk.free()
    await shows(ben, chat, [...live, ...stored])
  })

  test('refuses a large file by name, and a fetch claims nothing until it has room', async () => {
    const disk = await smallDisk()
    const ben = person('Ben', { command: disk.command }, disk.directory)
    const [ana] = await Promise.all([person('Ana').start(), ben.start()])
    await befriend(ana, ben)
    const [outside, bytes] = [folder(), randomBytes(6 * 2 ** 20)]
    const path = join(outside, 'large.bin')
    writeFileSync(path, bytes)
    const ref = { chat: ana.id, ...(await ana.call('files.send', { chat: ben.id, path })) }
    const file = async () => (await ben.call('messages.list', { chat: ana.id })).find(({ id }) => id === ref.id)?.file
    await until('the message', file)
    await ana.stop()
    await ben.call('files.fetch', ref)

    disk.fill()
    await expect(ben.call('files.send', { chat: ana.id, path })).rejects.toMatchObject(FULL)
    await ana.start()
    await until('the fetch to fail', () => /fetch failed: (Error ENOSPC|disk-full)/.test(ben.run.stderr))
    expect(await file()).toMatchObject({ state: 'fetching', received: 0 })
    disk.free()
    await until('the whole file', async () => (await file()).state === 'ready')
    const saved = await ben.call('files.save', { ...ref, folder: outside })
    expect(readFileSync(saved.path).equals(bytes)).toBe(true)
  })

  test('at a hub leaves messages queued, until it has room for them', async () => {
    const disk = await smallDisk()
    const hub = await startHub({ command: disk.command }, disk.directory)
    const [ana, ben] = await people(['Ana', 'Ben'], { hubs: [hub.address] })
    await befriend(ana, ben)
    await ben.stop()
    await ana.stop()

    disk.fill()
    await ana.start()
    await sendAll(ana, ben.id, ['waiting'])
    // Quitting waits for the hub's answer.
    await ana.stop()
    await ana.start()
    expect(await history(ana, ben.id)).toMatchObject([{ status: 'queued' }])
    disk.free()
    await allAre(ana, ben.id, 'stored')
    await ana.stop()
    await shows(await ben.start(), ana.id, ['waiting'])
  })

  test('at the first start is named, and leaves nothing in the way of the next', async () => {
    const disk = await smallDisk()
    const ana = person('Ana', { command: disk.command }, disk.directory)
    disk.fill()
    if (DISK.includes('tmpfs')) await expect(ana.start()).rejects.toThrow('(disk-full)')
    disk.free()
    await ana.start()
    expect(await ana.call('profile.get', {})).toMatchObject({ name: 'Ana' })
  })
})
