/** Real processes in a throw-away folder, and the steps that benchmarks time. */
import { mkdtempDisposableSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Api, Chat, Notification, NotificationName } from '../../core/api/schema/index.ts'
import { MINUTE } from '../../core/limits.ts'
import { Hub, type NodeOptions, Peer, until } from '../../scripts/processes.ts'
import { chatOf } from '../../test/support/steps.ts'
import { cpuMs } from './usage.ts'

export class Stage {
  readonly #folder: ReturnType<typeof mkdtempDisposableSync>
  readonly #daemons: (Hub | Peer)[] = []
  /** The hubs that new peers are given. */
  readonly hubs: string[] = []

  constructor(parent: string = tmpdir()) {
    this.#folder = mkdtempDisposableSync(join(parent, 'coterie-bench-'))
  }

  path(name: string): string {
    return join(this.#folder.path, name)
  }

  hub(options: NodeOptions = {}): Promise<Hub> {
    const hub = new Hub(this.path(`hub${this.#daemons.length}`), options)
    this.#daemons.push(hub)
    return hub.start()
  }

  async startHubs(count: number): Promise<void> {
    for (let made = 0; made < count; made++) this.hubs.push((await this.hub({ hubs: [...this.hubs] })).address)
  }

  peer(options: NodeOptions = {}): Promise<Peer> {
    const name = `peer${this.#daemons.length}`
    const peer = new Peer(this.path(name), { name, hubs: this.hubs, ...options })
    this.#daemons.push(peer)
    return peer.start()
  }

  /** Adds bare peers to `group`, each connected to all, until it has `size`. */
  async growBare(group: Peer[], size: number, args: string[] = []): Promise<void> {
    const command = [process.execPath, join(import.meta.dirname, 'bare.ts')]
    while (group.length < size) {
      const peer = await this.peer({ command, args })
      const [address = ''] = (await peer.call('network.status', {})).addresses
      for (const other of group) await other.call('hubs.add', { address })
      group.push(peer)
    }
    for (const peer of group) {
      await until('subscribers', async () => (await peer.call('network.status', {})).people.length === size - 1)
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#daemons.map((daemon) => daemon.stop('SIGKILL')))
    this.#folder.remove()
  }
}

export const pidOf = ({ run }: Hub | Peer): number | undefined => run.child.pid
export const cpuOf = (peers: Peer[]): number => peers.reduce((sum, peer) => sum + cpuMs(pidOf(peer)), 0)

/** Milliseconds that `work` takes. */
export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** One after the other. */
export async function repeated<T>(times: number, work: (round: number) => Promise<T>): Promise<T[]> {
  const results: T[] = []
  while (results.length < times) results.push(await work(results.length))
  return results
}

const PATIENCE_MS = 10 * MINUTE
const QUIET_SHARE = 0.05

/** Resolves once the processes together have been all but idle for `ms`. */
export async function quiet(peers: Peer[], ms: number): Promise<void> {
  const isQuiet = async (): Promise<boolean> => {
    const before = cpuOf(peers)
    await sleep(ms)
    return cpuOf(peers) - before < QUIET_SHARE * ms
  }
  await until('quiet processes', isQuiet, PATIENCE_MS)
}

/** Resolves at the notification for which `isLast` holds. So no figure includes the pause of a poll. */
export function notified<N extends NotificationName>(
  who: Pick<Api, 'on'>,
  name: N,
  isLast: (params: Notification<N>) => boolean,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Still waiting for ${name}`)), PATIENCE_MS).unref()
    const stop = who.on(name, (params) => {
      if (!isLast(params)) return
      clearTimeout(timer)
      stop()
      resolve()
    })
  })
}

export function arrivals(reader: Pick<Api, 'on'>, count: number): Promise<void> {
  let seen = 0
  return notified(reader, 'messages.changed', ({ arrived }) => {
    seen += arrived.length
    return seen >= count
  })
}

export function chatBecomes(who: Peer, id: string, test: (chat: Chat) => boolean): Promise<void> {
  return notified(who, 'chats.changed', ({ chats }) => chats.some((chat) => chat.id === id && test(chat)))
}

const WORDS =
  `the and you that was for are with they have this from one had but what all were when your can said there use
  each which how their will other about out many then them these some would make like into time look more write number
  way could people than first water been call who now find long down day did get come made part train lake Größe 週末 🙂`.split(
    /\s+/,
  )
let state = 1
let written = 0

function random(below: number): number {
  state = (state * 48271) % 0x7fffffff
  return state % below
}

/** Words, 30 to 160 bytes of them unless `bytes` is given. No two texts are alike, and every run makes the same. */
export function text(bytes: number = 30 + random(131)): string {
  let made = `${++written}`
  for (let size = made.length; ; ) {
    const word = ` ${WORDS[random(WORDS.length)]}`
    if (size + Buffer.byteLength(word) > bytes) return made + '.'.repeat(bytes - size)
    size += Buffer.byteLength(word)
    made += word
  }
}

/** Sends without waiting for answers in between. Returns the ids. */
export async function sendMany(sender: Pick<Api, 'call'>, chat: string, texts: string[]): Promise<string[]> {
  const sent = await Promise.all(texts.map((text) => sender.call('messages.send', { chat, text })))
  return sent.map(({ id }) => id)
}

export const texts = (count: number, bytes?: number): string[] => Array.from({ length: count }, () => text(bytes))

/** Messages, one at a time, before latency is measured: the JIT needs them. */
export const WARM_UP = 300
/** As multiples of bare gossipsub's, by the size of the group. */
export const LATENCY_GOALS = { 3: 3, 10: 1.5 }

/** Milliseconds from the request until the last reader is notified. */
export async function latency([sender, ...readers]: Peer[], chat: string): Promise<number> {
  const arrived = Promise.all(readers.map((reader) => arrivals(reader, 1)))
  const [params, start] = [{ chat, text: text() }, performance.now()]
  const [end] = await Promise.all([arrived.then(() => performance.now()), sender?.call('messages.send', params)])
  return end - start
}

/** Messages a second, from the first request until the last reader has the last message. */
export async function burst([sender, ...readers]: Peer[], chat: string, all: string[]): Promise<number> {
  const arrived = readers.map((reader) => arrivals(reader, all.length))
  return (1000 * all.length) / (await timed(() => Promise.all([...arrived, sendMany(sender as Peer, chat, all)])))
}

/** Resolves when the sender has seen `count` of its messages reach another node. */
export function stored(sender: Peer, count: number): Promise<void> {
  const ids = new Set<string>()
  return notified(sender, 'messages.changed', ({ messages }) => {
    for (const { id, status } of messages) if (status === 'stored' || status === 'delivered') ids.add(id)
    return ids.size >= count
  })
}

export async function delivered(sender: Peer): Promise<void> {
  await until('delivery', async () => (await sender.call('network.status', {})).waiting.length === 0, PATIENCE_MS)
}

/** Milliseconds from the invitation, which is accepted at once, until all have the new roster. */
export function invite(members: Peer[], chat: string, guest: Peer): Promise<number> {
  const size = members.length + 1
  const agree = [...members, guest].map((peer) =>
    chatBecomes(peer, chat, ({ state, members }) => state === 'active' && members.length === size),
  )
  const accepted = chatBecomes(guest, chat, ({ state }) => state === 'invited').then(() =>
    guest.call('groups.accept', { chat }),
  )
  return timed(() => Promise.all([...agree, accepted, members[0]?.call('groups.invite', { chat, person: guest.id })]))
}

/** Milliseconds until those who stay have the new roster, and the one who goes knows it. */
export function kick(staying: Peer[], chat: string, going: Peer): Promise<number> {
  const agree = staying.map((peer) => chatBecomes(peer, chat, ({ members }) => members.length === staying.length))
  const told = chatBecomes(going, chat, ({ state }) => state === 'removed')
  return timed(() => Promise.all([...agree, told, staying[0]?.call('groups.kick', { chat, person: going.id })]))
}

/** Resolves once every member is connected to every other. */
export async function meshed(members: Peer[], chat: string): Promise<void> {
  for (const sender of members) await latency([sender, ...members.filter((peer) => peer !== sender)], chat)
  for (const sender of members) await delivered(sender)
}

/** Opens a new epoch, and resolves when all have it. The first of `members` is the creator. */
export async function renew(members: Peer[], chat: string): Promise<void> {
  const before = (await chatOf(members[0] as Peer, chat))?.epoch ?? 0
  const renewed = members.map((peer) => chatBecomes(peer, chat, ({ epoch = 0 }) => epoch > before))
  await Promise.all([...renewed, members[0]?.call('chats.renewKeys', { chat })])
}
