import type { Connection, Libp2p, Stream } from '@libp2p/interface'
import { Queue } from '@libp2p/utils'
import { MAX_FRAME_BYTES, MAX_REQUESTS_PER_PEER, MINUTE, SECOND } from '../limits.ts'
import type { Cancel, Clock } from '../runtime/clock.ts'
import type { Bytes } from '../runtime/wire.ts'
import type { Context } from './context.ts'
import { drop, readFrames, writeFrame } from './frames.ts'
import type { PeerId } from './network.ts'

const PROTOCOL = '/coterie/request/1'
/** Long enough for a full set of full frames on a line of 1 Mbit/s. */
const TIMEOUT_MS = 2 * MINUTE
/** How long a stream is kept for the next request. */
const SPARE_MS = 2 * SECOND
/** A finished stream counts until both sides have closed it. */
const STREAM_LIMITS = { maxInboundStreams: 2 * MAX_REQUESTS_PER_PEER, maxOutboundStreams: 2 * MAX_REQUESTS_PER_PEER }

interface Server {
  /** Asked before a byte of a stream is read. */
  admits(peer: PeerId): boolean
  answer(peer: PeerId, request: Bytes): Promise<Bytes>
}

/** The asking end of a stream, which carries one request at a time, and ends when none follows. */
class Line {
  readonly stream: Stream
  #awaited?: PromiseWithResolvers<Bytes>
  #keepOpen?: Cancel

  constructor(stream: Stream, clock: Clock) {
    this.stream = stream
    readFrames(stream, MAX_FRAME_BYTES, (frame) => {
      if (!this.#awaited) throw new Error('An answer to no request')
      this.#awaited.resolve(frame)
      this.#awaited = undefined
      if (stream.status === 'open') this.#keepOpen = clock.after(SPARE_MS, () => drop(stream))
    })
    stream.addEventListener('close', () => {
      this.#keepOpen?.()
      this.#awaited?.reject(new Error('The peer did not answer.'))
    })
  }

  async ask(request: Bytes, signal: AbortSignal): Promise<Bytes> {
    this.#keepOpen?.()
    if (signal.aborted) drop(this.stream)
    if (this.stream.status !== 'open') throw new Error('The stream has ended.')
    this.#awaited = Promise.withResolvers()
    const { promise } = this.#awaited
    const giveUp = (): void => drop(this.stream)
    signal.addEventListener('abort', giveUp)
    writeFrame(this.stream, request)
    return promise.finally(() => signal.removeEventListener('abort', giveUp))
  }
}

interface Lines {
  queue: Queue<Bytes>
  spare: Line[]
}

/** Bulk transfer: a frame each way. A refusal ends the stream. Otherwise it is used again, since opening one costs more. */
export class Requests {
  readonly #context: Context
  readonly #lines = new WeakMap<Connection, Lines>()

  constructor(context: Context) {
    this.#context = context
  }

  async listen(node: Libp2p, { admits, answer }: Server): Promise<void> {
    const serve = (stream: Stream, { remotePeer }: Connection): void => {
      const peer = String(remotePeer)
      if (!admits(peer) || stream.status !== 'open') {
        drop(stream)
        return
      }
      const watch = (): Cancel => this.#context.clock.after(TIMEOUT_MS, () => drop(stream))
      let unwatch = watch()
      stream.addEventListener('close', () => unwatch())
      readFrames(stream, MAX_FRAME_BYTES, async (request) => {
        if (stream.status !== 'open') return
        // Whoever asks without reading would have the answers pile up here.
        if (stream.writeBufferLength > 0) throw new Error('A request before the last answer')
        unwatch()
        unwatch = watch()
        writeFrame(stream, await answer(peer, request))
      })
    }
    await node.handle(PROTOCOL, serve, STREAM_LIMITS)
  }

  send(connection: Connection, request: Bytes, outer: AbortSignal): Promise<Bytes> {
    const lines = this.#lines.get(connection) ?? {
      queue: new Queue<Bytes>({ concurrency: MAX_REQUESTS_PER_PEER }),
      spare: [],
    }
    this.#lines.set(connection, lines)
    const exchange = async (signal: AbortSignal): Promise<Bytes> => {
      lines.spare = lines.spare.filter(({ stream }) => stream.status === 'open')
      const line = lines.spare.pop() ?? new Line(await connection.newStream(PROTOCOL, { signal }), this.#context.clock)
      const answer = await line.ask(request, signal)
      lines.spare.push(line)
      return answer
    }
    return lines.queue.add(() => this.#context.timed(TIMEOUT_MS, exchange, outer))
  }
}
