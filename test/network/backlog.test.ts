import { setImmediate } from 'node:timers/promises'
import { multiaddr } from '@multiformats/multiaddr'
import { expect, test, vi } from 'vitest'
import { MAX_BACKLOG_BYTES, MAX_DHT_STREAMS, MAX_FRAME_BYTES } from '../../core/limits.ts'
import { DHT_PROTOCOL } from '../../core/network/dht/kad.ts'
import { writeFrame } from '../../core/network/frames.ts'
import { device, door, hub, plainNode, until, writer } from './nodes.ts'

vi.mock('../../core/limits.ts', async (original) => ({
  ...(await original()),
  MAX_BACKLOG_BYTES: 2 ** 20,
  MAX_UNSENT_CONNECTION_BYTES: 2 ** 22,
}))

/** More pieces than pass between two looks at the backlog, and more bytes than it may hold. */
const PIECES = 600
const PIECE = Buffer.alloc(MAX_BACKLOG_BYTES / 256)

test('a stranger whose messages never end loses the connection, and nobody else does', async () => {
  const { address } = await hub()
  const [bystander, stranger] = await Promise.all([0, 1].map(async () => (await plainNode()).dial(multiaddr(address))))
  const streams = []
  while (streams.length < MAX_DHT_STREAMS) streams.push(await stranger.newStream(DHT_PROTOCOL))
  // The length of a message of 2 MiB.
  for (const stream of streams) stream.send(Uint8Array.of(0x80, 0x80, 0x80, 0x01))
  await until(() => {
    for (const stream of streams) if (stream.status === 'open') stream.send(PIECE)
    return stranger.status !== 'open'
  })
  expect((await bystander.newStream(DHT_PROTOCOL)).status).toBe('open')
})

test('what a hub has stored or relayed does not count', async () => {
  const entrance = await door((await hub()).address)
  const [ana, ben] = await Promise.all([0, 1].map(() => device({ hubs: [entrance.address], relayOnly: true })))
  await Promise.all([ana.relayed(), ben.relayed()])
  ana.want(ben)
  await ana.reaches(ben)
  const before = entrance.connections()
  const sign = writer()
  for (let n = 1; n <= PIECES; n++) {
    ana.network.send(ben.peer, PIECE)
    await ana.network.put(sign(n, PIECE))
  }
  await ana.reaches(ben)
  expect(entrance.connections()).toBe(before)
})

test('the gossip of a member does not count against them once they are a stranger', async () => {
  const [ana, ben] = await Promise.all([device(), device()])
  for (const [one, other] of [
    [ana, ben],
    [ben, ana],
  ]) {
    one.network.setTopic('t', [other.peer])
    one.want(other)
  }
  await ben.reaches(ana)
  await until(() => ben.network.publish('t', PIECE) && ana.heard.length > 0)
  const gossip = async (piece: Buffer) => {
    for (let n = 0; n < PIECES && !ana.events.includes('disconnected'); n++) {
      ana.heard.length = 0
      ben.network.publish('t', piece)
      while (ana.heard.length === 0 && !ana.events.includes('disconnected')) await setImmediate()
    }
  }
  ana.events.length = 0
  await gossip(PIECE)
  ana.want()
  await gossip(Buffer.of(1))
  expect(ana.events).toEqual([])
})

test('a member who offers a window for each answer, and reads none, loses the connection', async () => {
  const [ben, member] = await Promise.all([device(), plainNode()])
  const connection = await member.dial(multiaddr(ben.network.card().addresses[0]))
  await connection.newStream('/coterie/sync/1')
  await until(() => ben.events.includes('connected'))
  ben.network.want([{ peer: String(member.peerId), addresses: [], hubs: [] }])
  const stream = await connection.newStream('/coterie/request/1')
  ben.events.length = 0
  let answered = 0
  ben.onRequest = () => {
    answered++
    return new Uint8Array(MAX_FRAME_BYTES)
  }
  connection.maConn.pause()
  // Far more than the system's own buffers take.
  for (let asked = 0; asked < 100 && ben.events.length === 0; asked++) {
    writeFrame(stream, Buffer.of(1))
    while (answered === asked && ben.events.length === 0) await setImmediate()
    if (stream.status === 'open')
      stream.sendFrame({ type: 1, flag: 0, streamID: stream.streamId, length: 2 * MAX_FRAME_BYTES })
  }
  expect(ben.events).toEqual(['disconnected'])
})
