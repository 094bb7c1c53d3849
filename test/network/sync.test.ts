import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { peerIdFromPrivateKey } from '@libp2p/peer-id'
import { multiaddr } from '@multiformats/multiaddr'
import { expect, onTestFinished, test } from 'vitest'
import { MAX_ADDRESSES, MAX_DIRECT_DIALS, MAX_FRAME_BYTES, MAX_UNSENT_BYTES } from '../../core/limits.ts'
import { writeFrame } from '../../core/network/frames.ts'
import { peerKey } from '../../core/network/peer-key.ts'
import { Device, device, door, hub, plainNode, text, until } from './nodes.ts'

const signal = new AbortController().signal

async function pair() {
  const [ana, ben] = await Promise.all([device(), device()])
  ana.want(ben)
  await until(() => ana.route(ben) && ben.route(ana))
  return { ana, ben }
}

test('frames arrive in order, each once the last has been handled, from a peer nobody asked for', async () => {
  const { ana, ben } = await pair()
  let busy = false
  ben.onFrame = async (frame) => {
    ben.frames.push(busy ? 'overlap' : text(frame))
    busy = true
    await new Promise(setImmediate)
    busy = false
  }
  const sent = Array.from({ length: 2000 }, (_, n) => `${n}`.padEnd(n % 100 ? 10 : MAX_FRAME_BYTES))
  for (const frame of sent) ana.network.send(ben.peer, Buffer.from(frame))
  await until(() => ben.frames.length === sent.length)
  expect(ben.frames.map((frame) => frame.trim())).toEqual(sent.map((frame) => frame.trim()))
})

test('small frames draw no packets from their reader', async () => {
  const [ana, ben] = await Promise.all([device(), device()])
  const card = ben.network.card()
  const way = await door(card.addresses[0])
  ana.network.want([{ ...card, addresses: [way.address] }])
  await ana.reaches(ben)
  const [frames, before] = [ben.frames.length, way.answered()]
  for (let sent = 1; sent <= 200; sent++) {
    ana.network.send(ben.peer, Buffer.from('small'))
    await until(() => ben.frames.length >= frames + sent)
  }
  // An update of the window for each would be 6,000 bytes. What is left of connecting is less.
  expect(way.answered() - before).toBeLessThan(3000)
})

test('a reader that is stuck holds the sender back, until the sender gives up the stream', async () => {
  const { ana, ben } = await pair()
  ben.onFrame = () => new Promise(() => {})
  let sentBytes = 0
  await until(() => {
    ana.network.send(ben.peer, Buffer.alloc(MAX_FRAME_BYTES))
    sentBytes += MAX_FRAME_BYTES
    return ana.events.includes('disconnected')
  })
  expect(sentBytes).toBeGreaterThan(MAX_UNSENT_BYTES)
  expect(sentBytes).toBeLessThan(MAX_UNSENT_BYTES * 1.5)
})

test('a frame past the limit ends the stream unread', async () => {
  const { ana, ben } = await pair()
  ana.network.send(ben.peer, Buffer.alloc(MAX_FRAME_BYTES + 1))
  await until(() => ben.events.includes('disconnected'))
  expect(ben.frames).toEqual([])
})

test('two who dial each other at once end up with one stream that works both ways', async () => {
  for (let round = 0; round < 5; round++) {
    const [ana, ben] = await Promise.all([device(), device()])
    ana.want(ben)
    ben.want(ana)
    await Promise.all([ana.reaches(ben), ben.reaches(ana)])
    await until(() => ana.route(ben) && ben.route(ana))
    for (const { events } of [ana, ben]) expect(events.join()).toMatch(/^connected(,disconnected,connected)?$/)
  }
})

test('a peer that restarts on its remembered port is dialled again', async () => {
  const [ana, ben] = await Promise.all([device(), new Device().start({}, [])])
  ana.want(ben)
  await ana.reaches(ben)
  await ben.stop()
  await until(() => !ana.route(ben))
  await ben.start({}, [])
  await ana.reaches(ben)
})

test('an address that was learnt from the peer outlives a restart, and a stale card', async () => {
  const [ana, ben] = await Promise.all([device(), device()])
  const stale = { peer: ben.peer, addresses: ['/ip4/127.0.0.1/tcp/1'], hubs: [] }
  ana.network.want([stale])
  ben.want(ana)
  await until(() => ana.store.get('SELECT 1 FROM peer_addresses'))
  ben.want()
  await ana.stop()
  await ana.start()
  ana.network.want([stale])
  await ana.reaches(ben)
})

test('a peer whose card is stale is found through the DHT', async () => {
  const first = await hub()
  const second = await hub({ hubs: [first.address] })
  const [ana, ben] = await Promise.all([device({ hubs: [first.address] }), device({ hubs: [second.address] })])
  ana.network.want([{ peer: ben.peer, addresses: ['/ip4/127.0.0.1/tcp/1'], hubs: [] }])
  await until(() => ana.route(ben) === 'direct')
})

test('a card full of nonsense harms nobody else', async () => {
  const [ana, ben] = await Promise.all([device(), device()])
  const junk = ['/ip4/999.0.0.1/tcp/1', 'x', '/unix/tmp', `/ip4/127.0.0.1/tcp/99999/p2p/${ben.peer}x`]
  const card = ben.network.card()
  ana.network.want([
    { peer: 'nobody', addresses: junk, hubs: junk },
    { ...card, addresses: [...junk, ...card.addresses], hubs: junk },
  ])
  await ana.reaches(ben)
})

test('contacts whose addresses lead nowhere do not hold up a hub, or someone behind it', async () => {
  const hanging = new Set<Socket>()
  const addresses: string[] = []
  while (addresses.length < MAX_ADDRESSES) {
    const server = createServer((socket) => {
      hanging.add(socket.on('error', () => {}).on('close', () => hanging.delete(socket)))
      socket.resume()
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void server.close())
    addresses.push(`/ip4/127.0.0.1/tcp/${(server.address() as AddressInfo).port}`)
  }
  const away = Array.from({ length: 100 }, () => {
    return { peer: String(peerIdFromPrivateKey(peerKey(randomBytes(32)))), addresses, hubs: [] }
  })
  const [ana, ben] = await Promise.all([device(), device({ hubs: [(await hub()).address], relayOnly: true })])
  await ben.relayed()
  ana.network.want(away)
  await until(() => hanging.size === MAX_DIRECT_DIALS)
  ana.network.want([...away, ben.network.card()])
  await ana.reaches(ben)
})

test('requests run beside each other, and a refusal fails only its own', async () => {
  const { ana, ben } = await pair()
  const requests = Array.from({ length: 50 }, () => randomBytes(MAX_FRAME_BYTES / 4))
  const refused = expect(ana.network.request(ben.peer, Buffer.from('fail'), signal)).rejects.toThrow()
  const answers = await Promise.all(requests.map((request) => ana.network.request(ben.peer, request, signal)))
  expect(answers.every((answer, n) => requests[n]?.equals(answer.toReversed()))).toBe(true)
  await refused
})

test('a request that is given up leaves no answer behind for the next', async () => {
  const { ana, ben } = await pair()
  const ask = (word: string, until = signal) => ana.network.request(ben.peer, Buffer.from(word), until).then(text)
  expect(await ask('one')).toBe('eno')
  const patience = new AbortController()
  const abandoned = ask('two', patience.signal)
  setImmediate(() => patience.abort())
  await expect(abandoned).rejects.toThrow()
  expect(await ask('three')).toBe('eerht')
})

test('a peer that asks on without reading its answers loses the stream', async () => {
  const ben = await device()
  const connection = await (await plainNode()).dial(multiaddr(ben.network.card().addresses[0]))
  await connection.newStream('/coterie/sync/1')
  await until(() => ben.events.includes('connected'))
  const stream = await connection.newStream('/coterie/request/1')
  stream.pause()
  for (let asked = 0; asked < 12; asked++) writeFrame(stream, Buffer.alloc(MAX_FRAME_BYTES))
  await until(() => stream.status === 'reset')
  expect(connection.status).toBe('open')
})
