/** Files outside the profile: those that are sent from a path, and those that are saved. */
import { createReadStream } from 'node:fs'
import { access, constants, rm, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { Readable } from 'node:stream'
import { CoterieError } from '../errors.ts'
import { FILE_CHUNK_BYTES, MAX_FILE_BYTES } from '../limits.ts'
import type { Bytes } from '../runtime/wire.ts'
import { explain } from '../store/database.ts'
import { createDistinct } from './names.ts'
import { fileTooLarge } from './sealed.ts'

/** @throws `not-found`, `invalid-params` or `too-large`, unless the file can be sent. */
export async function sizeOnDisk(path: string): Promise<number> {
  const found = await access(path, constants.R_OK)
    .then(() => stat(path))
    .catch((cause) => {
      throw new CoterieError('not-found', 'The file cannot be read.', { reason: 'file', cause })
    })
  if (!found.isFile()) {
    throw new CoterieError('invalid-params', 'Only a file can be sent. Put a folder in an archive first.', {
      reason: 'folder',
    })
  }
  if (found.size > MAX_FILE_BYTES) throw fileTooLarge()
  return found.size
}

/** The file is opened only when it is read. */
export async function* contentAt(path: string): AsyncGenerator<Bytes> {
  yield* createReadStream(path, { highWaterMark: FILE_CHUNK_BYTES })
}

/** Returns the path of the new file. On a failure, nothing is left behind. */
export async function saveIn(folder: string, name: string, content: AsyncIterable<Bytes>): Promise<string> {
  const { path, handle } = await createDistinct(resolve(folder), name).catch((cause) => {
    if (explain(cause) !== cause) throw cause
    throw new CoterieError('not-found', 'The folder does not exist, or cannot be written to.', {
      reason: 'folder',
      cause,
    })
  })
  try {
    // A stream reads ahead, so the next chunks are opened while one is written.
    await handle.writeFile(Readable.from(content, { highWaterMark: 4 }))
    await handle.datasync()
    return path
  } catch (error) {
    await rm(path, { force: true })
    throw error
  } finally {
    await handle.close()
  }
}
