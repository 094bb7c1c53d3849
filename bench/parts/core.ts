/** The main job, in groups of 3 and 10 with two hubs, beside bare gossipsub. The two take turns, to share any noise. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Peer } from '../../scripts/processes.ts'
import type { Report } from '../support/figures.ts'
import * as steps from '../support/stage.ts'
import { memoryMb } from '../support/usage.ts'

const { arrivals, burst, cpuOf, delivered, invite, kick, latency, repeated, texts, timed } = steps

const LATENCY = { rounds: 4, messages: 100 }
const BURST_ROUNDS = 5
const BACKLOG = { rounds: 3, messages: 5000 }
const CHANGES = 7
/** Lets what follows a step, such as acknowledgements and records, finish before the next is timed. */
const PAUSE_MS = 300
const IDLE_MS = 3000

const SIZES = {
  3: { burst: 5000, bareBurst: 5000, burstGoal: 1, kickGoal: 100, kiyeovo: [11, 200, 5600] },
  10: { burst: 2000, bareBurst: 500, burstGoal: 3, kickGoal: 300, kiyeovo: [37, 55, 13_800] },
}
type Size = keyof typeof SIZES

interface Groups {
  ours: Peer[]
  bare: Peer[]
  chat: string
}

const memoryOf = (peers: Peer[]): number[] => peers.map((peer) => memoryMb(steps.pidOf(peer)))

async function paused<T>(work: () => Promise<T>): Promise<T> {
  await sleep(PAUSE_MS)
  return work()
}

/** Milliseconds from opening a link, and writing at once, until the inviter shows the message. */
async function firstContact(host: Peer, guest: Peer): Promise<number> {
  const { link } = await host.call('links.create', {})
  const shown = arrivals(host, 1)
  return paused(() =>
    timed(async () => {
      const { chat } = await guest.call('links.open', { link })
      await Promise.all([shown, guest.call('messages.send', { chat, text: steps.text() })])
    }),
  )
}

async function measureLatency({ ours, bare, chat }: Groups, size: Size, report: Report): Promise<void> {
  const run = async (group: Peer[], count: number): Promise<{ ms: number[]; cpu: number }> => {
    const before = cpuOf(group)
    const ms = await repeated(count, () => latency(group, chat))
    return { ms, cpu: (cpuOf(group) - before) / count }
  }
  for (const group of [ours, bare]) await run(group, steps.WARM_UP)
  const rounds = await repeated(LATENCY.rounds, async () => ({
    ours: await paused(() => run(ours, LATENCY.messages)),
    bare: await paused(() => run(bare, LATENCY.messages)),
  }))
  report({
    name: `latency, group of ${size}`,
    unit: 'ms',
    samples: rounds.flatMap(({ ours }) => ours.ms),
    beside: { name: 'bare', samples: rounds.flatMap(({ bare }) => bare.ms) },
    goal: { times: steps.LATENCY_GOALS[size] },
    kiyeovo: SIZES[size].kiyeovo[0],
  })
  report({
    name: `processor time of all ${size} for one such message`,
    unit: 'ms',
    samples: rounds.map(({ ours }) => ours.cpu),
    beside: { name: 'bare', samples: rounds.map(({ bare }) => bare.cpu) },
  })
}

/** Returns the rates of bare gossipsub. */
async function measureBurst({ ours, bare, chat }: Groups, size: Size, report: Report): Promise<number[]> {
  const rounds = await repeated(BURST_ROUNDS, async () => {
    const rate = await paused(() => burst(ours, chat, texts(SIZES[size].burst)))
    await delivered(ours[0] as Peer)
    return {
      ours: rate,
      memory: memoryOf(ours),
      bare: await paused(() => burst(bare, chat, texts(SIZES[size].bareBurst))),
    }
  })
  const beside = { name: 'bare', samples: rounds.map(({ bare }) => bare) }
  const [name, goal] = [`burst delivered, group of ${size}`, { times: SIZES[size].burstGoal }]
  report({ name, unit: '/s', samples: rounds.map(({ ours }) => ours), beside, goal, kiyeovo: SIZES[size].kiyeovo[1] })
  const [first, last] = [rounds[0]?.memory ?? [], rounds.at(-1)?.memory ?? []]
  if (size === 3) {
    report({ name: 'memory after a burst', unit: 'MB', samples: first, goal: 140, kiyeovo: 280 })
    report({ name: `memory after ${BURST_ROUNDS} bursts`, unit: 'MB', samples: last })
  }
  return beside.samples
}

async function measureChanges({ ours, chat }: Groups, size: Size, report: Report): Promise<void> {
  const [staying, last] = [ours.slice(0, -1), ours.at(-1) as Peer]
  const rounds = await repeated(CHANGES, async () => ({
    kick: await steps.quiet(ours, PAUSE_MS).then(() => kick(staying, chat, last)),
    invite: await steps.quiet(ours, PAUSE_MS).then(() => invite(staying, chat, last)),
  }))
  const [invites, kicks] = [rounds.map(({ invite }) => invite), rounds.map(({ kick }) => kick)]
  if (size === 3)
    report({ name: 'invite, until all 3 agree', unit: 'ms', samples: invites, goal: 200, kiyeovo: 18_500 })
  const { kickGoal: goal, kiyeovo } = SIZES[size]
  report({ name: `kick from a group of ${size}`, unit: 'ms', samples: kicks, goal, kiyeovo: kiyeovo[2] })
}

/** Only one of the three runs at a time, so that everything goes through the hubs. */
async function measureBacklog({ ours, chat }: Groups, bareRates: number[], report: Report): Promise<void> {
  const [sender, ...readers] = ours as [Peer, ...Peer[]]
  const { rounds, messages } = BACKLOG
  const [storing, catchingUp, starts]: [number[], number[], number[]] = [[], [], []]
  const rate = async (work: () => Promise<unknown>): Promise<number> => (1000 * messages) / (await timed(work))
  await Promise.all(readers.map((reader) => reader.stop()))
  await repeated(rounds, async () => {
    const all = texts(messages)
    await sleep(PAUSE_MS)
    storing.push(await rate(() => Promise.all([steps.stored(sender, messages), steps.sendMany(sender, chat, all)])))
    await sender.stop()
    for (const reader of readers) {
      const caughtUp = arrivals(reader, messages)
      starts.push(await timed(() => reader.start()))
      catchingUp.push(await rate(() => caughtUp))
      await reader.stop()
    }
    starts.push(await timed(() => sender.start()))
    await delivered(sender)
  })
  await Promise.all(readers.map((reader) => reader.start()))
  const beside = { name: 'bare', samples: bareRates }
  report({ name: 'burst stored in the DHT, group of 3', unit: '/s', samples: storing, goal: 1000, kiyeovo: 5 })
  const name = 'catch-up of 5,000 from the DHT alone'
  report({ name, unit: '/s', samples: catchingUp, beside, goal: { times: 1 }, kiyeovo: 42 })
  report({ name: 'start, passphrase included', unit: 'ms', samples: starts, goal: 900, kiyeovo: 1900 })
}

export async function measure(stage: steps.Stage, report: Report): Promise<void> {
  await stage.startHubs(2)
  const creator = await stage.peer()
  const groups: Groups = { ours: [creator], bare: [], ...(await creator.call('groups.create', { name: 'Bench' })) }
  const contacts: number[] = []
  const grow = async (size: Size): Promise<void> => {
    while (groups.ours.length < size) {
      const guest = await stage.peer()
      contacts.push(await firstContact(creator, guest))
      await invite(groups.ours, groups.chat, guest)
      groups.ours.push(guest)
    }
    await stage.growBare(groups.bare, size)
    await steps.meshed(groups.ours, groups.chat)
  }

  await grow(3)
  await sleep(IDLE_MS)
  report({ name: 'memory, idle', unit: 'MB', samples: memoryOf(groups.ours), goal: 110, kiyeovo: 146 })
  await measureLatency(groups, 3, report)
  const bareRates = await measureBurst(groups, 3, report)
  await sleep(IDLE_MS)
  report({ name: 'memory 3 s later', unit: 'MB', samples: memoryOf(groups.ours) })
  await measureChanges(groups, 3, report)
  await measureBacklog(groups, bareRates, report)

  await grow(10)
  report({ name: 'first contact, until a message shows', unit: 'ms', samples: contacts, goal: 100, kiyeovo: 220 })
  await measureLatency(groups, 10, report)
  await measureBurst(groups, 10, report)
  await measureChanges(groups, 10, report)
}
