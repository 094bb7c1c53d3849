/**
 * The yardstick: gossipsub over TCP, Noise and yamux, with nothing signed, sealed or stored. It answers the few
 * JSON-RPC methods that the benchmarks use, so that the same driver times it and `coterie serve` alike.
 */
import { hash } from 'node:crypto'
import { once } from 'node:events'
import { parseArgs } from 'node:util'
import { noise } from '@chainsafe/libp2p-noise'
import { yamux } from '@chainsafe/libp2p-yamux'
import { gossipsub, StrictNoSign } from '@libp2p/gossipsub'
import { identify } from '@libp2p/identify'
import { tcp } from '@libp2p/tcp'
import { multiaddr } from '@multiformats/multiaddr'
import { createLibp2p } from 'libp2p'
import split from 'split2'
import { durableSteps } from './durable.ts'

const TOPIC = 'bare'
const BULK = '/bare/bulk/1'
const BLOCK = Buffer.alloc(256 * 1024)

const { values: flags } = parseArgs({ strict: false, options: { profile: { type: 'string' } } })
const steps = flags.durable ? durableSteps(String(flags.profile)) : undefined

const node = await createLibp2p({
  addresses: { listen: ['/ip4/127.0.0.1/tcp/0'] },
  transports: [tcp()],
  connectionEncrypters: [noise()],
  streamMuxers: [yamux()],
  connectionManager: { inboundConnectionThreshold: 100 },
  services: {
    identify: identify(),
    gossip: gossipsub({ globalSignaturePolicy: StrictNoSign, msgIdFn: ({ data }) => hash('sha256', data, 'buffer') }),
  },
})
const { gossip } = node.services
const write = (message: object): boolean => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)

gossip.subscribe(TOPIC)
gossip.addEventListener('message', ({ detail }) => {
  const messages = [{ text: Buffer.from(steps?.take(detail.data) ?? detail.data).toString() }]
  write({ method: 'messages.changed', params: { messages, arrived: [''] } })
})

await node.handle(BULK, async (stream) => {
  while (stream.status === 'open') if (!stream.send(BLOCK)) await stream.onDrain()
})

let listed: unknown
const methods: Record<string, (params: Record<string, string>) => unknown> = {
  'network.status': () => ({ addresses: node.getMultiaddrs(), people: gossip.getSubscribers(TOPIC) }),
  'hubs.add': ({ address }) => node.dial(multiaddr(address)).then(() => ({})),
  'messages.send': ({ text = '' }) =>
    gossip.publish(TOPIC, steps?.send(Buffer.from(text)) ?? Buffer.from(text)).then(() => ({})),
  // Gives back the list that it was last given, so that only the answer's journey is timed.
  'chats.list': ({ list }) => {
    listed = list ?? listed
    return listed
  },
  // Reads and drops as many bytes as `id` says, from one stream.
  'files.fetch': async ({ id }) => {
    const stream = await node.dialProtocol(node.getPeers()[0] as never, BULK)
    const arrived = Promise.withResolvers<void>()
    let left = Number(id)
    stream.addEventListener('message', ({ data }) => {
      left -= data.byteLength
      if (left <= 0) arrived.resolve()
    })
    await arrived.promise
    stream.abort(new Error('Enough'))
    return {}
  },
}

write({ method: 'ready', params: { id: node.peerId.toString() } })
const requests = process.stdin.pipe(split(JSON.parse))
requests.on('data', async ({ id, method, params }) => write({ id, result: await methods[method]?.(params) }))
await once(requests, 'end')
process.exit()
