/** What the latency of one message is made of: the same job with each of its physical costs added or taken away. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Peer } from '../../scripts/processes.ts'
import { befriend, formGroup } from '../../test/support/steps.ts'
import type { Report } from '../support/figures.ts'
import { LATENCY_GOALS, latency, meshed, repeated, Stage, WARM_UP } from '../support/stage.ts'

const ROUNDS = 12
const MESSAGES = 50
const PAUSE_MS = 300
/** A sync costs nothing here. */
const MEMORY_DISK = '/dev/shm'

interface Contender {
  name: string
  peers: Peer[]
  chat: string
}

async function coterie(name: string, stage: Stage, size: number): Promise<Contender> {
  const peers = await repeated(size, () => stage.peer())
  const [creator, ...others] = peers as [Peer, ...Peer[]]
  for (const other of others) await befriend(creator, other)
  const chat = await formGroup('Floor', creator, others)
  await meshed(peers, chat)
  return { name, peers, chat }
}

async function bare(name: string, stage: Stage, size: number, args: string[] = []): Promise<Contender> {
  const peers: Peer[] = []
  await stage.growBare(peers, size, args)
  return { name, peers, chat: '' }
}

async function compare(onDisk: Stage, inMemory: Stage, size: 3 | 10, report: Report): Promise<void> {
  const contenders = [
    await bare('bare', onDisk, size),
    await bare('bare, signed and synced', onDisk, size, ['--durable']),
    await coterie('Coterie on a memory disk', inMemory, size),
    await coterie('Coterie', onDisk, size),
  ]
  const run = ({ peers, chat }: Contender, count: number): Promise<number[]> =>
    sleep(PAUSE_MS).then(() => repeated(count, () => latency(peers, chat)))
  for (const contender of contenders) await run(contender, WARM_UP)
  const rounds = await repeated(ROUNDS, () =>
    repeated(contenders.length, (n) => run(contenders[n] as Contender, MESSAGES)),
  )
  const [plain, ...rest] = contenders.map(({ name }, n) => ({ name, samples: rounds.flatMap((all) => all[n] ?? []) }))
  const goal = { times: LATENCY_GOALS[size] }
  for (const { name, samples } of rest)
    report({ name: `group of ${size}: ${name}`, unit: 'ms', samples, beside: plain, goal })
  await Promise.all(contenders.flatMap(({ peers }) => peers.map((peer) => peer.stop('SIGKILL'))))
}

export async function measure(stage: Stage, report: Report): Promise<void> {
  const inMemory = new Stage(MEMORY_DISK)
  try {
    for (const each of [stage, inMemory]) await each.startHubs(2)
    for (const size of [3, 10] as const) await compare(stage, inMemory, size, report)
  } finally {
    await inMemory.close()
  }
}
