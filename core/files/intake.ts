/** Brings a file from outside into the profile: cleaned, sealed and durable. */
import type { FileHandle } from 'node:fs/promises'
import { CoterieError } from '../errors.ts'
import { MAX_INLINE_FILE_BYTES, MAX_PHOTO_BYTES } from '../limits.ts'
import { awaitedLater } from '../runtime/promises.ts'
import type { Random } from '../runtime/runtime.ts'
import { type Bytes, toHex } from '../runtime/wire.ts'
import { type Folder, writeAt } from './folder.ts'
import { pictureFormat, SIGNATURE_BYTES } from './picture-format.ts'
import { layoutOf, type Seal, seal } from './sealed.ts'

export interface Picture {
  /** As it is shown, after its orientation. */
  width: number
  height: number
  /** A JPEG. It is sent if the picture is too large to travel with its message. */
  preview?: Bytes
}

/** A small file is in `bytes`, and a large one in the folder. */
export type Taken = Seal & { bytes?: Bytes; diskName?: string }

export function newDiskName(random: Random): string {
  return toHex(random(16))
}

/** Passes a file through. A picture is held whole, and comes out without its location. */
async function* cleaned(source: AsyncIterable<Bytes>): AsyncGenerator<Bytes> {
  let held: Bytes[] | undefined = []
  let size = 0
  for await (const piece of source) {
    if (!held) {
      yield piece
      continue
    }
    const undecided = size < SIGNATURE_BYTES
    held.push(piece)
    size += piece.length
    if (undecided && size >= SIGNATURE_BYTES && !pictureFormat(Buffer.concat(held, SIGNATURE_BYTES))) {
      yield* held
      held = undefined
    } else if (size > MAX_PHOTO_BYTES) {
      throw new CoterieError('too-large', 'A picture is at most 128 MiB. Put it in an archive to send it as it is.', {
        reason: 'picture',
      })
    }
  }
  const whole = Buffer.concat(held?.splice(0) ?? [])
  const format = pictureFormat(whole)
  yield* format ? (await import('./scrub.ts')).scrub(whole, format) : [whole]
}

export async function takeIn(source: AsyncIterable<Bytes>, folder: Folder, random: Random): Promise<Taken> {
  const diskName = newDiskName(random)
  const unwritten: Bytes[][] = []
  let size = 0
  // The disk writes one chunk while the next is sealed.
  let writing = Promise.resolve(0)
  let handle: FileHandle | undefined
  try {
    const sealed = await seal(cleaned(source), random(32), async (pieces) => {
      unwritten.push(pieces)
      for (const { length } of pieces) size += length
      if (size <= layoutOf(MAX_INLINE_FILE_BYTES).end) return
      handle ??= await folder.openToWrite(diskName)
      writing = awaitedLater(writeAt(handle, unwritten.splice(0).flat(), await writing))
    })
    if (!handle) return { ...sealed, bytes: Buffer.concat(unwritten.flat()) }
    await writing
    await handle.datasync()
    return { ...sealed, diskName }
  } catch (error) {
    if (handle) await folder.remove(diskName)
    throw error
  } finally {
    await handle?.close()
  }
}
