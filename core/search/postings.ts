/**
 * The index of one segment: for each run of one, two or three characters, the messages that hold it. Runs are hashed,
 * so the index gives candidates, and the text decides.
 */
import { chacha20 } from '@noble/ciphers/chacha.js'
import type { Bytes } from '../runtime/wire.ts'

/** A run of characters, or a chat, in 20 bits. The low bits choose its bucket. */
export type Gram = number

const GRAMS = 2 ** 20
const BUCKET_BITS = 9
const OFFSET_BITS = 12
export const BUCKETS = 2 ** BUCKET_BITS
export const SEGMENT_ROWS = 2 ** OFFSET_BITS

/** Single characters stand for themselves, so that a rare one never shares its list with a common one. */
const UNITS = 2 ** 16
const SPACE = 32

function gramOf(a: number, b: number, c: number): Gram {
  const mixed = Math.imul(Math.imul(Math.imul(a + 1, 0x9e3779b1) ^ b, 0x85ebca6b) ^ c, 0xc2b2ae35)
  return UNITS + ((mixed >>> 8) % (GRAMS - UNITS))
}

export function chatGram(chat: number): Gram {
  return gramOf(UNITS + chat, 0, 0)
}

function eachGram(folded: string, take: (gram: Gram, length: number) => void): void {
  for (let at = 0, a = 0, b = 0; at < folded.length; at++) {
    const c = folded.charCodeAt(at)
    if (c > SPACE) {
      take(c, 1)
      if (b > SPACE) take(gramOf(0, b, c), 2)
      if (b > SPACE && a > SPACE) take(gramOf(a, b, c), 3)
    }
    a = b
    b = c
  }
}

/** What every text with this word holds, the longest runs first. Shorter ones make up for collisions. */
export function gramsOf(word: string): Gram[] {
  const byLength: Gram[][] = [[], [], []]
  eachGram(word, (gram, length) => byLength[3 - length]?.push(gram))
  return word.length > 3 && byLength[0]?.length ? byLength[0] : byLength.flat()
}

export function bucketOf(gram: Gram): number {
  return gram & (BUCKETS - 1)
}

/** Encrypts or decrypts a bucket. A secret serves one build of one segment, so no nonce comes twice. */
export function mask(secret: Bytes, bucket: number, data: Bytes): Bytes {
  const nonce = new Uint8Array(12)
  nonce.set([bucket >> 8, bucket])
  return chacha20(secret, nonce, data)
}

function postingOf(gram: Gram, offset: number): number {
  return ((gram >> BUCKET_BITS) << OFFSET_BITS) | offset
}

/** What is left of 32 bits beside a bucket: the rest of a gram, and an offset. */
const POSTING_BITS = 32 - BUCKET_BITS

export class PostingsBuilder {
  size = 0
  /** Each posting behind its bucket, in the order that they came. */
  #added = new Uint32Array(UNITS)
  /** How many postings each bucket has, and once they are `#grouped`, where it starts. */
  readonly #marks = new Uint32Array(BUCKETS)
  #grouped?: Uint32Array<ArrayBuffer>
  /** One more than the offset of the last message that held each gram. */
  readonly #seen = new Uint16Array(GRAMS)

  add(offset: number, chat: number, folded: string): void {
    const take = (gram: Gram): void => {
      if (this.#seen[gram] === offset + 1) return
      this.#seen[gram] = offset + 1
      if (this.size === this.#added.length) this.#added = new Uint32Array(this.#added.buffer.transfer(8 * this.size))
      this.#added[this.size++] = (bucketOf(gram) << POSTING_BITS) | postingOf(gram, offset)
      ;(this.#marks[bucketOf(gram)] as number)++
    }
    take(chatGram(chat))
    eachGram(folded, take)
  }

  /** Frees its megabytes at once. The collector would let those of several segments pile up first. */
  [Symbol.dispose](): void {
    for (const array of [this.#added, this.#grouped, this.#seen]) array?.buffer.transfer(0)
  }

  /** A counting sort by bucket. Sorting all at once would hold up the event loop. */
  #group(): Uint32Array<ArrayBuffer> {
    const [marks, grouped] = [this.#marks, new Uint32Array(this.size)]
    for (let bucket = 1; bucket < BUCKETS; bucket++) (marks[bucket] as number) += marks[bucket - 1] as number
    for (const added of this.#added.subarray(0, this.size))
      grouped[--(marks[added >>> POSTING_BITS] as number)] = (added << BUCKET_BITS) >>> BUCKET_BITS
    return grouped
  }

  /** A bucket's postings in order, each as its distance from the one before, in LEB128. Add nothing after this. */
  encode(bucket: number): Bytes {
    this.#grouped ??= this.#group()
    const postings = this.#grouped.subarray(this.#marks[bucket], this.#marks[bucket + 1]).sort()
    const data = new Uint8Array(4 * postings.length)
    let [length, previous] = [0, 0]
    for (const posting of postings) {
      let rest = posting - previous
      for (; rest >= 0x80; rest >>= 7) data[length++] = rest | 0x80
      data[length++] = rest
      previous = posting
    }
    return data.slice(0, length)
  }
}

/** The offsets of the messages that hold a gram, in order. With `among`, only those that are in it too. */
export function offsetsIn(data: Bytes, gram: Gram, among?: number[]): number[] {
  const start = postingOf(gram, 0)
  const offsets: number[] = []
  for (let at = 0, posting = 0, shift = 0, next = 0; at < data.length; at++) {
    const byte = data[at] as number
    posting += (byte & 0x7f) << shift
    shift = byte & 0x80 ? shift + 7 : 0
    if (shift > 0 || posting < start) continue
    const offset = posting - start
    if (offset >= SEGMENT_ROWS) break
    while (among && next < among.length && (among[next] as number) < offset) next++
    if (!among || among[next] === offset) offsets.push(offset)
  }
  return offsets
}
