/** A large file from `coterie serve` into the window, beside a bare libp2p stream from Node into Electron. */
import { join } from 'node:path'
import type { Message } from '../../core/api/schema/index.ts'
import { MIB } from '../../core/limits.ts'
import type { Peer } from '../../scripts/processes.ts'
import { findElectron } from '../../scripts/setup/electron.ts'
import { befriend, received } from '../../test/support/steps.ts'
import { writeNoise } from '../parts/files.ts'
import type { Desktop } from '../support/desktop.ts'
import type { Report } from '../support/figures.ts'
import { notified, repeated, type Stage, text, timed } from '../support/stage.ts'
import { BLOCK_GOAL_MS, measureBlocks } from './blocks.ts'

const FILE_BYTES = 256 * MIB
const ROUNDS = 3

interface FileRef {
  chat: string
  id: string
}

const rate = async (fetch: () => Promise<unknown>): Promise<number> => FILE_BYTES / 1000 / (await timed(fetch))

/** Resolves once the file is whole. It runs in the page. */
function fetchInPage(file: FileRef): Promise<unknown> {
  const { promise, resolve } = Promise.withResolvers()
  const stop = window.coterie.on('messages.changed', ({ messages }) => {
    if (messages.some((message) => message.id === file.id && message.file?.state === 'ready')) resolve(stop())
  })
  return Promise.all([promise, window.coterie.call('files.fetch', file)])
}

function fetchInPeer(peer: Peer, file: FileRef): Promise<unknown> {
  const isWhole = (message: Message): boolean => message.id === file.id && message.file?.state === 'ready'
  const ready = notified(peer, 'messages.changed', ({ messages }) => messages.some(isWhole))
  return Promise.all([ready, peer.call('files.fetch', file)])
}

/** The first runs in Electron's binary, and the second on Node. */
async function startBarePair(stage: Stage): Promise<[Peer, Peer]> {
  const cipher = import.meta.resolve('./app-cipher.ts')
  const command = [findElectron(), '--import', cipher, join(import.meta.dirname, '../support/bare.ts')]
  const pair = [await stage.peer({ command, env: { ELECTRON_RUN_AS_NODE: '1' } })]
  await stage.growBare(pair, 2)
  return pair as [Peer, Peer]
}

export async function measureFile(
  stage: Stage,
  desktop: Desktop,
  holder: Peer,
  chat: string,
  report: Report,
): Promise<void> {
  const [path, other, bare] = [stage.path('large.bin'), await stage.peer(), await startBarePair(stage)]
  await Promise.all([writeNoise(path, FILE_BYTES), befriend(holder, other)])
  async function offer(reader: Desktop | Peer, holdersChat: string, chat: string): Promise<FileRef> {
    const caption = text()
    const { id } = await holder.call('files.send', { chat: holdersChat, path, text: caption })
    await received(reader, chat, caption)
    return { chat, id }
  }

  const rounds = await repeated(ROUNDS, async () => {
    const [shown, served] = [await offer(desktop, chat, chat), await offer(other, other.id, holder.id)]
    const rates = {
      window: await rate(() => desktop.page.evaluate(fetchInPage, shown)),
      bare: await rate(() => bare[0].call('files.fetch', { chat: '', id: `${FILE_BYTES}` })),
      serve: await rate(() => fetchInPeer(other, served)),
    }
    await holder.call('messages.delete', { ...shown, forEveryone: true })
    return rates
  })
  await Promise.all([other, ...bare].map((peer) => peer.stop()))
  const of = (name: keyof (typeof rounds)[number]): number[] => rounds.map((round) => round[name])
  const beside = { name: 'bare', samples: of('bare') }
  report({ name: 'fetch 256 MiB', unit: 'MB/s', samples: of('window'), beside, goal: { times: 0.5 } })
  report({ name: 'the same by `coterie serve`', unit: 'MB/s', samples: of('serve') })

  // In rounds of their own, because tracing slows a fetch.
  const work = async (): Promise<unknown> => desktop.page.evaluate(fetchInPage, await offer(desktop, chat, chat))
  await measureBlocks(stage, desktop, { name: 'a file of 256 MiB', work, goal: BLOCK_GOAL_MS }, report)
}
