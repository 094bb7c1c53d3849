import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempDisposableSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'
import { getSystemErrorName } from 'node:util'
import Sqlite from 'better-sqlite3'
import { expect, test } from 'vitest'
import { explain, explainPath, openDatabase } from '../../core/store/database.ts'

test('a database that cannot be opened names its folder', () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'coterie-'))
  const path = join(folder.path, 'hub.db')
  mkdirSync(path)
  expect(() => openDatabase({ path, migrations: [] })).toThrow(
    `Cannot use ${folder.path}: the database in it cannot be opened.`,
  )
})

test('a read-only folder is named, though SQLite reports it by an extended code', () => {
  const error = new Sqlite.SqliteError('attempt to write a readonly database', 'SQLITE_READONLY_DIRECTORY')
  expect(explainPath(error, 'data')).toMatchObject({ code: 'bad-path', message: expect.stringMatching(/be written/) })
})

const REFUSED = { code: 'disk-full', reason: 'refused', message: expect.stringMatching(/full, over your quota/) }

test('a write that SQLite is refused names space as a cause', () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'coterie-'))
  const script = `
    import { explain, openDatabase } from ${JSON.stringify(new URL('../../core/store/database.ts', import.meta.url))}
    const database = openDatabase({ path: process.argv[1], migrations: [] })
    try {
      database.exec('CREATE TABLE ballast AS SELECT zeroblob(1 << 20)')
    } catch (error) {
      const { code, reason, message } = explain(error)
      console.log(JSON.stringify({ code, reason, message }))
    }`
  // A limit on the size of files needs no privileges, and SQLite reports it as it does a quota.
  const limited = ['-c', 'ulimit -f 256 && exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', script]
  expect(JSON.parse(String(execFileSync('sh', [...limited, join(folder.path, 'hub.db')])))).toEqual(REFUSED)
})

test('an exceeded quota is known by its number', () => {
  const errno = -constants.errno.EDQUOT
  expect(explain(Object.assign(new Error(), { errno, code: getSystemErrorName(errno) }))).toMatchObject(REFUSED)
})
