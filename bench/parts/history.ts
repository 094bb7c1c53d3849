/** A profile with a long past beside a new one. Building it takes minutes. */
import { setTimeout as sleep } from 'node:timers/promises'
import { openCoterie } from '../../core/index.ts'
import { LOOPBACK, type Peer } from '../../scripts/processes.ts'
import { befriend, formGroup } from '../../test/support/steps.ts'
import { measureBackup } from '../support/backup.ts'
import type { Report } from '../support/figures.ts'
import * as steps from '../support/stage.ts'
import { memoryMb } from '../support/usage.ts'

const { arrivals, cpuOf, delivered, repeated, sendMany, texts, timed } = steps
/** Half of the other chats are with contacts who are away, and half are groups. */
const LARGE = { inGroup: 100_000, elsewhere: 900_000, chats: 200, epochs: 500 }
const SMALL = { inGroup: 1000, elsewhere: 0, chats: 3, epochs: 3 }
/** As many chats as the large one, with next to no history. */
const WIDE = { ...SMALL, elsewhere: 1000, chats: LARGE.chats }
const AT_ONCE = 5000
const PAGE = 50
/** How long after a start the processor time is counted. */
const RECONNECT_MS = 2000
const PAUSE_MS = 300
const QUERIES = ['lake', 'grosse', '週', 'trai wat', 'nowhere', '77777']

interface Profile {
  group: [Peer, Peer, Peer]
  chat: string
  /** A message far back in the group. */
  old: string
}

async function addContact(stage: steps.Stage, owner: Peer, name: string): Promise<void> {
  const lock = { keychain: { wrap: (key: Uint8Array) => key, unwrap: (key: Uint8Array) => key } }
  const network = { listen: [LOOPBACK], hubs: stage.hubs, discovery: false }
  const contact = await openCoterie({ directory: stage.path(name), lock, name, network })
  await befriend(owner, contact)
  await contact.close()
}

async function fill(owner: Peer, chat: string, count: number): Promise<string[]> {
  let first: string[] | undefined
  for (let left = count; left > 0; left -= AT_ONCE) {
    const ids = await sendMany(owner, chat, texts(Math.min(left, AT_ONCE)))
    first ??= ids
  }
  return first ?? []
}

async function build(stage: steps.Stage, size: typeof LARGE): Promise<Profile> {
  const group = (await repeated(3, () => stage.peer())) as Profile['group']
  const [owner, ...others] = group
  for (const other of others) await befriend(owner, other)
  const chat = await formGroup('Old', owner, others)
  await repeated(size.epochs - 3, () => steps.renew(group, chat))
  const old = (await fill(owner, chat, size.inGroup))[PAGE * 2] as string
  await delivered(owner)
  const groups = Math.ceil((size.chats - 3) / 2)
  await repeated(size.chats - 3 - groups, (n) => addContact(stage, owner, `contact${n}-${owner.id.slice(0, 8)}`))
  await repeated(groups, async (n) => {
    const made = await owner.call('groups.create', { name: `Group ${n}` })
    await fill(owner, made.chat, Math.ceil(size.elsewhere / groups))
  })
  // The search index follows a little behind.
  await steps.quiet(group, RECONNECT_MS)
  return { group, chat, old }
}

type Job = (profile: Profile) => Promise<number>
type Timing = [rounds: number, Job]

const asking =
  (ask: (owner: Peer, profile: Profile) => Promise<unknown>): Job =>
  (profile) =>
    timed(() => ask(profile.group[0], profile))

const LISTING: Timing = [100, asking((owner) => owner.call('chats.list', {}))]

const JOBS: Record<string, Timing> = {
  'processor time of a reconnect with nothing new': [
    9,
    async ({ group: [owner, other] }) => {
      await other.stop()
      await sleep(RECONNECT_MS)
      const before = cpuOf([owner])
      const ms = await timed(() => other.start().then(() => sleep(RECONNECT_MS)))
      const after = cpuOf([owner])
      // Less what it spends anyway in as long a time, as on looking for those who are away.
      await sleep(ms)
      return after - before - (cpuOf([owner]) - after)
    },
  ],
  'send, until both readers have it': [300, ({ group, chat }) => steps.latency(group, chat)],
  'open a chat': [200, asking((owner, { chat }) => owner.call('messages.list', { chat, limit: PAGE }))],
  'scroll back': [
    200,
    asking((owner, { chat, old }) => owner.call('messages.list', { chat, limit: PAGE, before: old })),
  ],
  'list chats': LISTING,
  kick: [
    9,
    async ({ group: [owner, other, last], chat }) => {
      await sleep(PAUSE_MS)
      const ms = await steps.kick([owner, other], chat, last)
      await steps.invite([owner, other], chat, last)
      return ms
    },
  ],
  start: [
    7,
    async ({ group: [owner] }) => {
      await owner.stop()
      const ms = await timed(() => owner.start())
      // It now reads the buckets of all its chats, which would slow the start of the other profile.
      await steps.quiet([owner], PAUSE_MS)
      return ms
    },
  ],
}

async function catchUp({ group: [owner, reader], chat }: Profile, count: number): Promise<[ms: number, mb: number]> {
  await reader.stop()
  await Promise.all([steps.stored(owner, count), fill(owner, chat, count)])
  await owner.stop()
  const arrived = arrivals(reader, count)
  await reader.start()
  // The system's own peak would be that of scrypt, at the start.
  const sizes: number[] = []
  const sample = (): number => sizes.push(memoryMb(steps.pidOf(reader)))
  const sampling = setInterval(sample, 20)
  const ms = await timed(() => arrived)
  clearInterval(sampling)
  sample()
  await owner.start()
  return [ms, Math.max(...sizes)]
}

/** The least that listing the large profile could take: a process that holds the answer ready. */
async function measureAnswer(stage: steps.Stage, small: Profile, large: Profile, report: Report): Promise<void> {
  const bare: Peer[] = []
  await stage.growBare(bare, 1)
  const holder = bare[0] as Peer
  await holder.call('chats.list', { list: await large.group[0].call('chats.list', {}) } as never)
  const [count, list] = LISTING
  const rounds = await repeated(count, async () => ({
    small: await list(small),
    ready: await timed(() => holder.call('chats.list', {})),
  }))
  const beside = { name: 'listing the small', samples: rounds.map(({ small }) => small) }
  report({ name: 'that list, passed on ready-made', unit: 'ms', samples: rounds.map(({ ready }) => ready), beside })
  await holder.stop()
}

export async function measure(stage: steps.Stage, report: Report): Promise<void> {
  await stage.startHubs(2)
  const [small, large] = [await build(stage, SMALL), await build(stage, LARGE)]
  const compare = async (name: string, [count, job]: Timing, other: Profile, called: string): Promise<void> => {
    const rounds = await repeated(count, async () => ({ other: await job(other), large: await job(large) }))
    const beside = { name: called, samples: rounds.map(({ other }) => other) }
    report({ name, unit: 'ms', samples: rounds.map(({ large }) => large), beside, goal: { times: 1.5 } })
  }
  const wide = await build(stage, WIDE)
  await compare('list chats, beside as many short ones', LISTING, wide, '200 chats')
  await Promise.all(wide.group.map((peer) => peer.stop()))
  await measureAnswer(stage, small, large, report)
  await steps.quiet(large.group, RECONNECT_MS)
  for (const [name, timing] of Object.entries(JOBS)) await compare(name, timing, small, 'small')
  const search = (n: number): Promise<unknown> =>
    large.group[0].call('messages.search', { query: QUERIES[n % QUERIES.length] as string })
  const samples = await repeated(3 * QUERIES.length, (n) => timed(() => search(n)))
  report({ name: 'search', unit: 'ms', samples, goal: 200 })

  const [owner] = large.group
  const early = await repeated(QUERIES.length, async (n) => {
    await owner.stop()
    await owner.start()
    return timed(() => search(n))
  })
  report({ name: 'search in the moment after a start', unit: 'ms', samples: early, goal: 200 })
  await steps.quiet([owner], RECONNECT_MS)
  const before = { name: 'before', samples: [memoryMb(steps.pidOf(owner))] }
  await measureBackup(stage, owner, 'it all', report, 1)
  report({ name: 'memory after the backup', unit: 'MB', samples: [memoryMb(steps.pidOf(owner))], beside: before })

  await Promise.all([...large.group, small.group[2]].map((peer) => peer.stop()))
  const [few, many] = [await catchUp(small, 5000), await catchUp(small, 50_000)]
  const beside = (which: 0 | 1): { name: string; samples: number[] } => ({ name: '5,000', samples: [few[which]] })
  report({
    name: 'catch-up of 50,000 from the DHT',
    unit: 'ms',
    samples: [many[0]],
    beside: beside(0),
    goal: { times: 12 },
  })
  report({ name: 'memory at its peak', unit: 'MB', samples: [many[1]], beside: beside(1) })
}
