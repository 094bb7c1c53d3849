/** Files between two peers, beside a bare libp2p stream, and a backup of them. */
import { randomBytes } from 'node:crypto'
import { open, rm, writeFile } from 'node:fs/promises'
import { KIB, MIB } from '../../core/limits.ts'
import type { Peer } from '../../scripts/processes.ts'
import { befriend } from '../../test/support/steps.ts'
import { measureBackup } from '../support/backup.ts'
import type { Report } from '../support/figures.ts'
import { arrivals, cpuOf, latency, notified, pidOf, repeated, type Stage, timed } from '../support/stage.ts'
import { memoryMb } from '../support/usage.ts'

const LARGE = { bytes: 256 * MIB, rounds: 5 }
const SMALL = { bytes: 100 * KIB, count: 200, rounds: 3 }

const megabytesPerSecond = (ms: number): number => LARGE.bytes / 1000 / ms

/** Also the yardstick for sending and saving: a plain write, synced to disk. */
export async function writeNoise(path: string, bytes: number): Promise<void> {
  await using file = await open(path, 'w')
  const block = randomBytes(MIB)
  for (let written = 0; written < bytes; written += MIB) await file.write(block)
  await file.datasync()
}

async function transfer(stage: Stage, [ana, ben]: [Peer, Peer], bare: Peer[]): Promise<Record<string, number[]>> {
  const path = stage.path('large.bin')
  const found: Record<string, number[]> = {}
  const note = (name: string, value: number): void => {
    found[name] = [...(found[name] ?? []), value]
  }
  const rate = async (name: string, peers: Peer[], work: () => Promise<unknown>): Promise<void> => {
    const before = cpuOf(peers)
    note(name, megabytesPerSecond(await timed(work)))
    note(`${name} cpu`, (cpuOf(peers) - before) / (LARGE.bytes / 1e6))
  }
  await repeated(LARGE.rounds, async (round) => {
    await rate('disk', [], () => writeNoise(path, LARGE.bytes))
    const [shown, ref] = [arrivals(ben, 1), { chat: ana.id, id: '' }]
    await rate('send', [ana], async () => Object.assign(ref, await ana.call('files.send', { chat: ben.id, path })))
    await shown
    await rate('bare', bare, async () => bare[0]?.call('files.fetch', { chat: '', id: `${LARGE.bytes}` }))
    let fetching = true
    const ready = notified(ben, 'messages.changed', ({ messages }) => {
      fetching &&= !messages.some(({ id, file }) => id === ref.id && file?.state === 'ready')
      return !fetching
    })
    const fetch = (): Promise<unknown> => Promise.all([ready, ben.call('files.fetch', ref)])
    // The first round warms up, and times chat beside the transfer.
    if (round > 0) await rate('fetch', [ana, ben], fetch)
    else for (void fetch(); fetching; ) note('chat', await latency([ana, ben], ben.id))
    // The copy takes the original's place, so that it finds the system's cache as the plain write did.
    await rm(path)
    await rate('save', [ben], () => ben.call('files.save', { ...ref, folder: stage.path('.') }))
    if (round > 0) await ana.call('messages.delete', { ...ref, chat: ben.id, forEveryone: true })
  })
  return found
}

export async function measure(stage: Stage, report: Report): Promise<void> {
  const [ana, ben] = [await stage.peer(), await stage.peer()]
  const bare: Peer[] = []
  await befriend(ana, ben)
  await stage.growBare(bare, 2)
  const memory = (): number[] => [ana, ben].map((peer) => memoryMb(pidOf(peer)))
  const before = { name: 'before', samples: memory() }

  const found = await transfer(stage, [ana, ben], bare)
  const of = (name: string): number[] => found[name] ?? []
  const [stream, disk] = [
    { name: 'bare', samples: of('bare') },
    { name: 'plain write', samples: of('disk') },
  ]
  report({ name: 'fetch 256 MiB', unit: 'MB/s', samples: of('fetch'), beside: stream, goal: { times: 0.5 } })
  const bareCpu = { name: 'bare', samples: of('bare cpu') }
  report({ name: 'processor time of both for 1 MB', unit: 'ms', samples: of('fetch cpu'), beside: bareCpu })
  report({ name: 'latency of a text meanwhile', unit: 'ms', samples: of('chat') })
  report({ name: 'send 256 MiB, until it is on disk', unit: 'MB/s', samples: of('send'), beside: disk })
  report({ name: 'save 256 MiB', unit: 'MB/s', samples: of('save'), beside: disk })
  report({ name: 'memory after five such files', unit: 'MB', samples: memory(), beside: before })

  const path = stage.path('small.bin')
  await writeFile(path, randomBytes(SMALL.bytes))
  const sendAll = (): Promise<unknown>[] =>
    Array.from({ length: SMALL.count }, () => ana.call('files.send', { chat: ben.id, path }))
  const times = await repeated(SMALL.rounds, () => timed(() => Promise.all([arrivals(ben, SMALL.count), ...sendAll()])))
  report({ name: '200 files of 100 KiB, delivered', unit: '/s', samples: times.map((ms) => (1000 * SMALL.count) / ms) })
  await measureBackup(stage, ben, 'one large file and 600 small', report)
}
