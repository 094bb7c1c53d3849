/** Reading a stretch of a sealed file from one peer, as fast as the line allows without making chat wait behind it. */
import { CoterieError } from '../errors.ts'
import { FILE_QUEUE_MS, MAX_RANGE_BYTES, MIN_RANGE_BYTES, RANGES_IN_FLIGHT } from '../limits.ts'
import type { Clock } from '../runtime/clock.ts'
import { awaitedLater } from '../runtime/promises.ts'
import type { Bytes } from '../runtime/wire.ts'
import type { ReadAt } from './sealed.ts'

/**
 * Whatever is asked for and not yet here stands in the same queue as chat. So, after LEDBAT (RFC 6817), ranges grow
 * while answers come almost as fast as on an idle line, and shrink when they take longer.
 */
export class Ranges {
  readonly #clock: Clock
  readonly #ask: ReadAt
  #size = MIN_RANGE_BYTES
  #fastestMs = Infinity

  constructor(clock: Clock, ask: ReadAt) {
    this.#clock = clock
    this.#ask = ask
  }

  async *read(from: number, end: number): AsyncGenerator<Bytes> {
    const asked: Promise<Bytes>[] = []
    for (let at = from; at < end || asked.length > 0; ) {
      while (at < end && asked.length < RANGES_IN_FLIGHT) {
        const length = Math.min(this.#size, end - at)
        asked.push(awaitedLater(this.#timed(at, length)))
        at += length
      }
      yield await (asked.shift() as Promise<Bytes>)
    }
  }

  async #timed(at: number, length: number): Promise<Bytes> {
    const start = this.#clock.elapsed()
    const answer = await this.#ask(at, length)
    if (answer.length !== length) throw new CoterieError('malformed', 'A peer sent the wrong amount of a file.')
    const ms = this.#clock.elapsed() - start
    this.#fastestMs = Math.min(this.#fastestMs, ms)
    const growth = Math.min(2, (this.#fastestMs + FILE_QUEUE_MS) / ms)
    if (length >= MIN_RANGE_BYTES)
      this.#size = Math.max(MIN_RANGE_BYTES, Math.min(MAX_RANGE_BYTES, Math.floor(length * growth)))
    return answer
  }
}
