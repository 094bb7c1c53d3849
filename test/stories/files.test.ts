import { hash } from 'node:crypto'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import sharp from 'sharp'
import { expect, onTestFinished, test } from 'vitest'
import { filesOnDisk } from '../../core/files/shelf.ts'
import { FILE_CHUNK_BYTES, KIB, MIB } from '../../core/limits.ts'
import { encode } from '../../core/runtime/wire.ts'
import { photo } from '../files/photo.ts'
import { done, until } from '../support/talk.ts'
import { seededRandom, World } from '../support/world.ts'

const noise = seededRandom('files')
const LARGE = noise(3 * MIB + 17)
const sum = (bytes) => hash('sha256', bytes)

function newWorld() {
  const world = new World()
  fs.mkdirSync(world.folder)
  onTestFinished(() => fs.rmSync(world.folder, { recursive: true }))
  return world
}

async function send(person, chat, bytes, more = {}) {
  const file = { chat: chat.id ?? chat, name: 'data.bin', source: Readable.from([bytes]), ...more }
  const { id } = await done(person.world, person.messenger.sendFile(file))
  return id
}

const call = (person, method, params) => done(person.world, person.messenger.call(method, params))
const message = async (person, { chat, id }) => (await person.messages(chat)).find((found) => found.id === id)
const fileOf = async (person, ref) => (await message(person, ref)).file
const read = (person, ref) => buffer(person.messenger.readFile(ref).stream)
const onDisk = (person) => (fs.existsSync(person.folder) ? fs.readdirSync(person.folder) : [])
const reaches = (person, ref, state) => until(person.world, async () => (await fileOf(person, ref)).state === state)

async function fetch(person, ref) {
  await person.call('files.fetch', ref)
  await reaches(person, ref, 'ready')
  return read(person, ref)
}

/** Ana has sent a large file to the group. */
async function shared(...names) {
  const world = newWorld()
  const people = await world.group('ana', ...names)
  const ref = { chat: people.group, id: await send(people.ana, people.group, LARGE) }
  await world.settle()
  return { world, ref, ...people }
}

/** Lets `change` see, and replace, each answer of a holder. */
function answering(person, change) {
  const { listener } = person.network
  const { request } = listener
  listener.request = async (peer, bytes) => change(await request(peer, bytes))
}

/** The holder gives this many bytes, and then fails. */
function failAfter(person, bytes) {
  answering(person, (answer) => {
    bytes -= answer.length
    return bytes < 0 ? Promise.reject(new Error('gone')) : answer
  })
}

test('files of up to 1 MiB arrive while their sender is away, in order and with their status', async () => {
  const world = newWorld()
  const { ana, ben } = await world.contacts('ana', 'ben')
  const contents = [MIB, 0, 1, FILE_CHUNK_BYTES].map((size) => noise(size))
  ben.goOffline()
  const ids = await Promise.all(contents.map((bytes) => send(ana, ben, bytes, { name: 'a.pdf', text: 'Here' })))
  await world.settle()
  expect(await ana.statuses(ben)).toEqual(Array(4).fill('stored'))
  await ana.quit()
  ben.goOnline()
  await world.settle()

  const messages = await ben.messages(ana)
  expect(messages.map(({ id }) => id)).toEqual(ids)
  expect(messages[0]).toMatchObject({ kind: 'file', text: 'Here', unread: true })
  const whole = { size: MIB, received: MIB, state: 'ready', preview: false }
  expect(messages[0].file).toEqual({ name: 'a.pdf', type: 'application/pdf', ...whole })
  for (const [n, id] of ids.entries()) expect(sum(await read(ben, { chat: ana.id, id }))).toBe(sum(contents[n]))
  expect(ben.database.prepare('SELECT * FROM parcel_parts').all()).toEqual([])
})

test('a large file waits for a click, and comes from any member who has it', async () => {
  const { world, ref, ana, ben, cem } = await shared('ben', 'cem')
  expect(await fileOf(ben, ref)).toMatchObject({ state: 'remote', received: 0, size: LARGE.length })
  expect(world.wires.traffic.request).toBe(0)
  expect(() => ben.messenger.readFile(ref)).toThrow(/Fetch it first/)
  expect(sum(await fetch(ben, ref))).toBe(sum(LARGE))

  ana.goOffline()
  ben.goOffline()
  await cem.call('files.fetch', ref)
  await world.settle()
  expect(await fileOf(cem, ref)).toMatchObject({ state: 'fetching', received: 0 })
  ben.goOnline()
  await reaches(cem, ref, 'ready')
  expect(sum(await read(cem, ref))).toBe(sum(LARGE))
})

test('a file is private on disk and on the wire, and any range of it can be read', async () => {
  const { world, ref, ben } = await shared('ben')
  const sample = LARGE.subarray(MIB + 100, MIB + 132)
  let leaks = 0
  world.wires.tap = ({ bytes }) => (leaks += Number(Buffer.from(bytes).includes(sample)))
  await fetch(ben, ref)
  expect(leaks).toBe(0)
  expect(onDisk(ben)).toEqual(filesOnDisk(ben.database))
  const path = join(ben.folder, onDisk(ben)[0])
  expect(fs.readFileSync(path).includes(sample)).toBe(false)
  expect([ben.folder, path].map((each) => fs.statSync(each).mode & 0o777)).toEqual([0o700, 0o600])

  for (const [start, end] of [
    [0, 0],
    [FILE_CHUNK_BYTES - 1, FILE_CHUNK_BYTES],
    [5, 2 * MIB],
    [3 * MIB, 9 * MIB],
  ]) {
    expect(sum(await read(ben, { ...ref, start, end }))).toBe(sum(LARGE.subarray(start, end + 1)))
  }
})

test('a fetch keeps what it has through a cancel and a crash', async () => {
  const { world, ref, ana, ben } = await shared('ben')
  failAfter(ana, 2 * MIB)
  await ben.call('files.fetch', ref)
  const received = await until(world, async () => (await fileOf(ben, ref)).received)
  await ben.call('files.cancel', ref)
  await world.settle()
  expect(await fileOf(ben, ref)).toMatchObject({ state: 'remote', received })

  await ana.quit()
  await ben.call('files.fetch', ref)
  ben.crash()
  let fetched = 0
  world.wires.tap = ({ path, from, bytes }) => (fetched += path === 'request' && from === ana.peer ? bytes.length : 0)
  await ben.start()
  await ana.start()
  await reaches(ben, ref, 'ready')
  expect(sum(await read(ben, ref))).toBe(sum(LARGE))
  expect(received).toBeGreaterThan(MIB)
  expect(fetched).toBeLessThan(LARGE.length - received + KIB)
})

test('a fetch that waited while its holder was blocked goes on when the block is lifted', async () => {
  const world = newWorld()
  const { ana, ben } = await world.contacts('ana', 'ben')
  const ref = { chat: ana.id, id: await send(ana, ben, LARGE) }
  await world.settle()
  await ben.call('people.update', { person: ana.id, blocked: true })
  await ben.call('files.fetch', ref)
  await world.settle()
  expect(await fileOf(ben, ref)).toMatchObject({ state: 'fetching', received: 0 })
  await ben.call('people.update', { person: ana.id, blocked: false })
  await reaches(ben, ref, 'ready')
})

test.each([
  ['a chunk', (answer) => answer.length > 4 * KIB],
  ['the manifest', (answer) => answer.length < 4 * KIB],
])('a member who changes %s is passed over', async (_what, changes) => {
  const { world, ref, ana, ben, cem } = await shared('ben', 'cem')
  await fetch(ben, ref)
  let lies = 0
  answering(ben, (answer) => (answer.length > 1 && changes(answer) && ++lies ? noise(answer.length) : answer))
  ana.goOffline()
  await cem.call('files.fetch', ref)
  await until(world, () => lies > 0)
  await world.time.pass(100)
  expect(await fileOf(cem, ref)).toMatchObject({ state: 'fetching', received: 0 })
  ana.goOnline()
  await reaches(cem, ref, 'ready')
  expect(sum(await read(cem, ref))).toBe(sum(LARGE))
})

test('a file is served to the readers of its message alone', async () => {
  const { world, ref, ana, ben, cem, group } = await shared('ben', 'cem')
  const [dan, eve] = [await world.person('dan'), await world.person('eve')]
  await world.befriend(ana, dan)
  await world.befriend(ana, eve)
  await world.admit(ana, group, dan)
  await ana.kick(group, cem)
  await world.settle()
  const ask = ({ peer }, at = 0) => ana.network.listener.request(peer, encode([1, ref.id, at, 100]))
  expect(await ask(ben)).toHaveLength(100)
  for (const other of [cem, dan, eve]) await expect(ask(other)).rejects.toMatchObject({ code: 'not-found' })
  await expect(ask(ben, 4 * MIB)).rejects.toMatchObject({ code: 'not-found' })
  await expect(ask(ben, -1)).rejects.toMatchObject({ code: 'malformed' })
})

test('a large photo brings a preview while its sender is away, and no location', async () => {
  const world = newWorld()
  const { ana, ben } = await world.contacts('ana', 'ben')
  const path = join(world.folder, 'holiday.jpg')
  fs.writeFileSync(path, await photo('jpeg', 1500, 1000))
  ben.goOffline()
  const ref = { chat: ana.id, ...(await call(ana, 'files.send', { chat: ben.id, path })) }
  await ana.quit()
  ben.goOnline()
  await world.settle()

  const upright = { width: 1000, height: 1500 }
  expect(await fileOf(ben, ref)).toMatchObject({ type: 'image/jpeg', state: 'remote', preview: true, ...upright })
  const preview = await sharp(await read(ben, { ...ref, preview: true })).metadata()
  expect([preview.width, preview.height, preview.exif]).toEqual([320, 480, undefined])
  const jpeg = await read(ben, { ...ref, preview: true })
  expect(ben.database.prepare('SELECT bytes FROM parcels').pluck().get().includes(jpeg.subarray(0, 32))).toBe(false)
  await ana.start()
  const whole = await fetch(ben, ref)
  expect(whole.includes('Greenwich')).toBe(false)
  expect((await sharp(whole).metadata()).autoOrient).toEqual(upright)
})

test('a photo loses its location under any name, however its bytes are cut', async () => {
  const { ana, ben } = await newWorld().contacts('ana', 'ben')
  const source = Readable.from([...(await photo('png'))].map((byte) => Buffer.of(byte)))
  const sent = await read(ana, { chat: ben.id, id: await send(ana, ben, undefined, { name: 'notes', source }) })
  expect(sent.includes('Greenwich')).toBe(false)
  expect((await sharp(sent).metadata()).orientation).toBe(6)
})

test('whatever a sender calls files, they are saved under safe, distinct names inside the folder', async () => {
  const world = newWorld()
  const { ana, ben } = await world.contacts('ana', 'ben')
  const { post, store } = ana.features
  const honest = post.send.bind(post)
  for (const name of ['a:b.txt', 'CON', '../x', 'same.txt', 'same.txt']) {
    post.send = (chat, kind, body) => honest(chat, kind, body.name ? { ...body, name, type: 'text/html' } : body)
    await send(ana, ben, Buffer.from(name))
  }
  await world.settle()
  const folder = join(world.folder, 'saved')
  fs.mkdirSync(folder)
  fs.symlinkSync(join(world.folder, 'elsewhere'), join(folder, '_x'))
  const saved = []
  for (const { id, file } of await ben.messages(ana)) {
    const { path } = await call(ben, 'files.save', { chat: ana.id, id, folder })
    saved.push([path.replace(`${folder}/`, ''), fs.readFileSync(path, 'utf8')])
    expect(file.type).not.toBe('text/html')
  }
  expect(Object.fromEntries(saved)).toEqual({
    'a_b.txt': 'a:b.txt',
    CON_: 'CON',
    '_x (2)': '../x',
    'same.txt': 'same.txt',
    'same (2).txt': 'same.txt',
  })
  expect(store.all('SELECT * FROM parcel_parts')).toEqual([])
})

test('a small file whose parts were lost can be fetched', async () => {
  const world = newWorld()
  const { ana, ben } = await world.contacts('ana', 'ben')
  ben.database.exec(
    'CREATE TRIGGER lose AFTER INSERT ON parcel_parts BEGIN DELETE FROM parcel_parts WHERE number = 1; END',
  )
  const bytes = noise(200 * KIB)
  const ref = { chat: ana.id, id: await send(ana, ben, bytes) }
  await world.settle()
  expect((await fileOf(ben, ref)).state).toBe('remote')
  expect(sum(await fetch(ben, ref))).toBe(sum(bytes))
})

test('what cannot be sent or saved is refused by name, and leaves nothing behind', async () => {
  const { world, ref, ana, group: chat } = await shared('ben')
  const huge = join(world.folder, 'huge')
  fs.writeFileSync(huge, '')
  fs.truncateSync(huge, 2048 * MIB + 1)
  const refusal = (promise) =>
    promise.then(
      () => 'accepted',
      ({ code }) => code,
    )
  const sendPath = (path) => refusal(call(ana, 'files.send', { chat, path }))
  expect(await sendPath(huge)).toBe('too-large')
  expect(await sendPath(world.folder)).toBe('invalid-params')
  expect(await sendPath(`${huge}.missing`)).toBe('not-found')
  expect(await refusal(send(ana, 'nowhere', LARGE))).toBe('not-found')
  expect(await refusal(call(ana, 'files.save', { ...ref, folder: `${huge}.missing` }))).toBe('not-found')
  async function* breaking() {
    yield LARGE
    throw Object.assign(new Error('full'), { code: 'ENOSPC' })
  }
  expect(await refusal(send(ana, chat, undefined, { source: breaking() }))).toBe('disk-full')
  expect(onDisk(ana)).toHaveLength(1)

  const handle = fs.openSync(join(ana.folder, onDisk(ana)[0]), 'r+')
  fs.writeSync(handle, 'rot', 2 * MIB)
  fs.closeSync(handle)
  expect(await refusal(call(ana, 'files.save', { ...ref, folder: world.folder }))).toBe('malformed')
  expect(fs.existsSync(join(world.folder, 'data.bin'))).toBe(false)
})

test('a start removes what a crash left, and offers to fetch what is missing', async () => {
  const { ref, ben } = await shared('ben')
  await fetch(ben, ref)
  ben.crash()
  fs.renameSync(join(ben.folder, onDisk(ben)[0]), join(ben.folder, 'stray'))
  await ben.start()
  expect(onDisk(ben)).toEqual([])
  expect(await fileOf(ben, ref)).toMatchObject({ state: 'remote', received: 0 })
  expect(sum(await fetch(ben, ref))).toBe(sum(LARGE))
})

test('a file goes with the last message that has it, whether that is deleted or expires', async () => {
  const { world, ref, ana, ben, group } = await shared('ben')
  await fetch(ben, ref)
  const copy = { chat: ben.id, ...(await ben.call('messages.forward', { ...ref, to: ana.id })) }
  await ana.call('messages.delete', { ...ref, forEveryone: true })
  await world.settle()
  await until(world, () => onDisk(ana).length === 0)
  expect(await message(ben, ref)).not.toHaveProperty('file')
  expect(sum(await fetch(ana, copy))).toBe(sum(LARGE))
  await ben.call('messages.delete', { chat: ana.id, id: copy.id })
  await until(world, () => onDisk(ben).length === 0)

  await ana.call('chats.setTimer', { chat: group, seconds: 60 })
  const small = { chat: group, id: await send(ana, group, noise(KIB), { replyTo: ref.id }) }
  const large = { chat: group, ...(await ana.call('messages.forward', { ...copy, to: group })) }
  await world.settle()
  expect(await message(ben, small)).toMatchObject({ replyTo: { id: ref.id }, file: { state: 'ready' } })
  await fetch(ben, large)
  await world.time.pass(120_000)
  await until(world, () => onDisk(ben).length === 0)
  expect(ben.database.prepare('SELECT message FROM files UNION SELECT message FROM parcels').all()).toEqual([])
})

test('a caption can mention a member', async () => {
  const world = newWorld()
  const { ana, ben, group } = await world.group('ana', 'ben')
  const id = await send(ana, group, noise(9), { text: 'for @ben', mentions: [ben.id] })
  await world.settle()
  expect(await message(ben, { chat: group, id })).toMatchObject({ text: 'for @ben', mentions: [ben.id] })
})
