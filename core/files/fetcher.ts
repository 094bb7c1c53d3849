import { setMaxListeners } from 'node:events'
import type { FileHandle } from 'node:fs/promises'
import pLimit from 'p-limit'
import { FILE_CHUNK_BYTES, FILE_PROGRESS_MS, MAX_PARALLEL_FETCHES } from '../limits.ts'
import type { PeerId } from '../network/network.ts'
import { awaitedLater } from '../runtime/promises.ts'
import type { Outcome } from '../runtime/scheduler.ts'
import { type Bytes, same } from '../runtime/wire.ts'
import type { Exchange, FileParts } from './exchange.ts'
import { writeAt } from './folder.ts'
import { newDiskName } from './intake.ts'
import { Ranges } from './ranges.ts'
import { digestOf, HASH_BYTES, hashChunk, layoutOf, runsOf, SEALED_CHUNK_BYTES } from './sealed.ts'
import type { FileRow, Shelf } from './shelf.ts'

/** Ends, rather than throws, when a peer fails. So whatever a fetch does throw is a fault of this device. */
async function* untilFailure(source: AsyncIterable<Bytes>): AsyncGenerator<Bytes> {
  try {
    yield* source
  } catch {}
}

/**
 * Fetches large files from whichever member answers first, and from the next if that one fails or lies. A fetch goes
 * on until it is done or cancelled, across restarts, and waits while nobody who has the file is connected.
 */
export class Fetcher {
  readonly #parts: FileParts
  readonly #shelf: Shelf
  readonly #exchange: Exchange
  readonly #running = new Map<number, AbortController>()
  readonly #turns = pLimit(MAX_PARALLEL_FETCHES)

  constructor(parts: FileParts, shelf: Shelf, exchange: Exchange) {
    this.#parts = parts
    this.#shelf = shelf
    this.#exchange = exchange
    parts.delivery.onLinked(() => this.resume())
  }

  /** Call it when a fetch that waits may have gained someone to ask. */
  resume(): void {
    const waiting = this.#parts.store.all<FileRow>("SELECT message FROM files WHERE state = 'fetching'")
    for (const { message } of waiting) this.#schedule(message)
  }

  /** Inside a write. */
  start({ message, state, diskName }: FileRow): void {
    if (state === 'ready') return
    this.#shelf.update(message, { state: 'fetching', diskName: diskName ?? newDiskName(this.#parts.random) })
    this.#parts.store.afterCommit(() => this.#schedule(message))
  }

  /** Inside a write. */
  cancel({ message, state }: FileRow): void {
    if (state !== 'fetching') return
    this.#shelf.update(message, { state: 'remote' })
    this.#parts.store.afterCommit(() => this.#running.get(message)?.abort())
  }

  #schedule(message: number): void {
    this.#parts.scheduler.within(`fetch ${message}`, 0, (stopped) => this.#fetch(message, stopped))
  }

  async #fetch(message: number, stopped: AbortSignal): Promise<Outcome> {
    const tried = new Set<PeerId>()
    for (let file = this.#shelf.get(message); file?.state === 'fetching'; file = this.#shelf.get(message)) {
      const peers = this.#exchange.readers(file).filter((peer) => !tried.has(peer))
      if (peers.length === 0) return tried.size > 0 ? 'retry' : undefined
      const attempt = new AbortController()
      const signal = AbortSignal.any([stopped, attempt.signal])
      setMaxListeners(0, signal)
      this.#running.set(message, attempt)
      try {
        const holder = await this.#firstHolder(file, peers, signal)
        if (holder === undefined) return 'retry'
        tried.add(holder)
        await this.#turns(() => this.#fetchFrom(holder, file, signal))
      } finally {
        attempt.abort()
        this.#running.delete(message)
        // A message that went meanwhile may have found no file to remove yet.
        if (!stopped.aborted) this.#shelf.discard(file.diskName as string)
      }
    }
    return undefined
  }

  #firstHolder(file: FileRow, peers: PeerId[], signal: AbortSignal): Promise<PeerId | undefined> {
    const answers = peers.map(async (peer) => {
      const read = this.#exchange.from(peer, file, signal)
      await read(0, 1)
      return peer
    })
    return Promise.any(answers).catch(() => undefined)
  }

  async #fetchFrom(peer: PeerId, file: FileRow, signal: AbortSignal): Promise<void> {
    const { manifestAt, end } = layoutOf(file.size)
    const ranges = new Ranges(this.#parts.clock, this.#exchange.from(peer, file, signal))
    const manifest = Buffer.concat(await Array.fromAsync(untilFailure(ranges.read(manifestAt, end))))
    if (signal.aborted || manifest.length !== end - manifestAt || !same(digestOf(manifest), file.digest)) return

    const handle = await this.#shelf.folder.openToWrite(file.diskName as string)
    try {
      const received = await this.#copy(file, ranges, manifest, handle)
      const whole = received === file.size
      if (whole) await writeAt(handle, [manifest], manifestAt)
      await this.#record(file, handle, { received, ...(whole && { state: 'ready' }) })
    } finally {
      await handle.close()
    }
  }

  /** Writes the chunks that match the manifest, in order. Returns how many plain bytes the file then has. */
  async #copy(file: FileRow, ranges: Ranges, manifest: Bytes, handle: FileHandle): Promise<number> {
    const { clock } = this.#parts
    let chunk = Math.ceil(file.received / FILE_CHUNK_BYTES)
    const received = (): number => Math.min(file.size, chunk * FILE_CHUNK_BYTES)
    const source = untilFailure(ranges.read(chunk * SEALED_CHUNK_BYTES, layoutOf(file.size).manifestAt))
    // The disk writes and syncs while the next chunks come. If it fails or falls behind, that shows at its next turn.
    let [writing, recording]: Promise<unknown>[] = []
    let recordAt = clock.elapsed() + FILE_PROGRESS_MS
    for await (const pieces of runsOf(source, SEALED_CHUNK_BYTES)) {
      if (!same(hashChunk(pieces), manifest.subarray(chunk * HASH_BYTES, (chunk + 1) * HASH_BYTES))) break
      await writing
      writing = awaitedLater(writeAt(handle, pieces, chunk * SEALED_CHUNK_BYTES))
      chunk += 1
      if (clock.elapsed() < recordAt) continue
      await Promise.all([writing, recording])
      recording = awaitedLater(this.#record(file, handle, { received: received() }))
      recordAt = clock.elapsed() + FILE_PROGRESS_MS
    }
    await Promise.all([writing, recording])
    return received()
  }

  /** The database never claims more than the disk would hold after a power cut. */
  async #record({ message }: FileRow, handle: FileHandle, progress: Partial<FileRow>): Promise<void> {
    await handle.datasync()
    await this.#parts.store.write(() => this.#shelf.update(message, progress))
  }
}
