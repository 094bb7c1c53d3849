import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { constants } from 'node:os'
import { dirname } from 'node:path'
import Sqlite, { type Database } from 'better-sqlite3'
import { CoterieError } from '../errors.ts'
import { KIB, PAGE_CACHE_BYTES } from '../limits.ts'
import { type Bytes, toHex } from '../runtime/wire.ts'

export interface DatabaseOptions {
  /** A file, or `:memory:`. */
  path: string
  /** Encrypts the file. */
  key?: Bytes
  /** SQL that leads from each format version to the next. Released steps never change. */
  migrations: readonly string[]
}

function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : ''
}

/** Gives the errors of SQLite and the file system that a person can act on their name. Others pass unchanged. */
export function explain(error: unknown): unknown {
  const code = codeOf(error)
  const options = { cause: error }
  if (/^(SQLITE_FULL|ENOSPC)/.test(code)) {
    return new CoterieError('disk-full', 'The disk is full. Free some space and try again.', options)
  }
  // SQLite reports an exceeded quota like any other failure to write, and Node has no name for it.
  const overQuota = error instanceof Error && 'errno' in error && error.errno === -constants.errno.EDQUOT
  if (overQuota || /^SQLITE_IOERR_(WRITE|FSYNC|TRUNCATE)/.test(code)) {
    const message = 'The disk refused a write. It may be full, over your quota, disconnected or failing.'
    return new CoterieError('disk-full', message, { ...options, reason: 'refused' })
  }
  if (/^SQLITE_(BUSY|LOCKED)/.test(code)) {
    return new CoterieError('profile-in-use', 'Another Coterie process is using this folder.', options)
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    return new CoterieError('profile-damaged', 'The stored data is damaged. It was left untouched.', options)
  }
  return error
}

/** Reads nothing yet. */
export function connect({ path, key }: DatabaseOptions, { readonly = false } = {}): Database {
  const database = new Sqlite(path, { timeout: 0, readonly })
  if (key) {
    // AEGIS-256 authenticates each page as the default ChaCha20-Poly1305 does, at several times the speed.
    database.pragma("cipher = 'aegis'")
    database.pragma("algorithm = 'aegis-256'")
    database.pragma(`key="x'${toHex(key)}'"`)
  }
  if (!readonly) database.pragma('locking_mode = EXCLUSIVE')
  return database
}

/** How many of the migrations the database has had. @throws `newer-format` */
export function formatOf(database: Database, { migrations }: DatabaseOptions): number {
  const version = database.pragma('user_version', { simple: true }) as number
  if (version <= migrations.length) return version
  throw new CoterieError('newer-format', 'A newer version of Coterie wrote this data. Update Coterie to open it.')
}

const PATH_FAULTS: Record<string, string> = {
  ENOENT: 'it, or the folder that it should be in, does not exist',
  ENOTDIR: 'a part of the path is a file, not a folder',
  EEXIST: 'it is a file, not a folder',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'this user has no permission',
  EPERM: 'this user has no permission',
  EFBIG: 'its disk cannot hold a file this large',
  EROFS: 'its disk is read-only',
  ENAMETOOLONG: 'the name is too long',
  ELOOP: 'its links go round in a circle',
  ERR_INVALID_ARG_VALUE: 'no path may hold that character',
  SQLITE_CANTOPEN: 'the database in it cannot be opened',
  SQLITE_READONLY: 'the database in it cannot be written to',
}

/** Names what is wrong with a path that a person chose. */
export function explainPath(error: unknown, path: string): unknown {
  // SQLite's extended codes add a detail, as in SQLITE_READONLY_DIRECTORY.
  const fault = PATH_FAULTS[codeOf(error).replace(/^(SQLITE_[A-Z]+)_.*/, '$1')]
  return fault ? new CoterieError('bad-path', `Cannot use ${path}: ${fault}.`, { cause: error }) : explain(error)
}

/** Makes a database file, and its folder, for their owner alone. SQLite gives its log the mode of that file. */
export function createPrivately(path: string): void {
  // Closing any handle on a file drops this process's locks on it, so one that exists is not opened here.
  if (existsSync(path)) return
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
    writeFileSync(path, '', { mode: 0o600, flag: 'a' })
  } catch (error) {
    throw explainPath(error, dirname(path))
  }
}

/** Opens a durable database and brings it to the newest format. SQLite's own lock keeps other processes out. */
export function openDatabase(options: DatabaseOptions): Database {
  const { path, migrations } = options
  if (path !== ':memory:') createPrivately(path)
  let database: Database | undefined
  try {
    database = connect(options)
    formatOf(database, options)
    database.pragma('journal_mode = WAL')
    database.pragma('synchronous = FULL')
    // On macOS a plain fsync leaves the data in the cache of the drive. Other systems ignore this.
    database.pragma('fullfsync = ON')
    database.pragma('secure_delete = ON')
    database.pragma(`cache_size = -${PAGE_CACHE_BYTES / KIB}`)
    database.pragma('temp_store = MEMORY')
    database.pragma('foreign_keys = ON')
    migrate(database, migrations)
    return database
  } catch (error) {
    database?.close()
    throw explainPath(error, dirname(path))
  }
}

export function migrate(database: Database, migrations: readonly string[]): void {
  const version = database.pragma('user_version', { simple: true }) as number
  database
    .transaction(() => {
      for (const step of migrations.slice(version)) database.exec(step)
      if (version < migrations.length) database.pragma(`user_version = ${migrations.length}`)
    })
    .exclusive()
}
