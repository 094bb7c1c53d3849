import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { Hub, Peer, Run } from '../../scripts/processes.ts'
import { ROOT, succeeds } from '../../scripts/setup/host.js'
import { confined, expect, PASSPHRASE } from './support/launch.ts'
import { befriend, received, test } from './support/peers.ts'
import { screenOf } from './support/screen.ts'
import { inSession } from './support/session-bus.ts'

function filesIn(folder: string) {
  const paths = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile())
  return Object.fromEntries(paths.map((name) => [name, readFileSync(join(folder, name), 'base64')]))
}

test('with no real keychain a passphrase locks the profile, and a killed app leaves no lock', async ({ launch }) => {
  const first = await launch({ keychain: true, args: ['--password-store=basic'] })
  // On macOS and Windows there is always a keychain.
  if (process.platform === 'linux') {
    expect(await first.call('app.state', {})).toMatchObject({ profile: 'new', keychain: false })
    await expect(first.call('app.create', { name: 'Ana' })).rejects.toMatchObject({ code: 'keychain-unavailable' })
  }
  await expect(first.call('profile.get', {})).rejects.toMatchObject({ code: 'closed' })
  await first.call('app.create', { name: 'Ana', passphrase: PASSPHRASE })
  const { id } = await first.call('profile.get', {})
  await Promise.all([
    first.app.waitForEvent('close'),
    first.app.evaluate(() => process.kill(process.pid, 'SIGKILL')).catch(() => {}),
  ])

  const { call } = await launch({ data: first.data, env: { COTERIE_PASSPHRASE: 'wrong' } })
  expect(await call('app.state', {})).toMatchObject({ profile: 'locked' })
  await expect(call('app.create', { name: 'Eve', passphrase: 'other' })).rejects.toMatchObject({
    code: 'invalid-params',
  })
  await expect(call('app.unlock', { passphrase: 'wrong' })).rejects.toMatchObject({ code: 'wrong-passphrase' })
  await call('app.unlock', { passphrase: PASSPHRASE })
  expect(await call('profile.get', {})).toMatchObject({ id, name: 'Ana' })
})

test('the app opens a profile that the command made, although each has its own scrypt', async ({ launch, folder }) => {
  const data = folder()
  const made = await new Peer(join(data, 'profile'), { name: 'Ana' }).start()
  await made.stop()
  const { call } = await launch({ data })
  await call('app.unlock', { passphrase: PASSPHRASE })
  expect(await call('profile.get', {})).toMatchObject({ id: made.id })
})

test('a keyring that is missing or has changed never leads to a new identity', async ({ launch, folder }) => {
  test.skip(!succeeds('gnome-keyring-daemon', '--version'), 'It needs the package gnome-keyring, on Linux.')
  const [data, home] = [folder(), folder()]
  let id = ''
  await inSession(folder(), home, async (env) => {
    const { page, call, quit } = await launch({ data, env, keychain: true })
    await page.getByLabel('Your name').fill('Ana')
    await expect(page.getByLabel('Passphrase')).toHaveCount(0)
    await page.getByRole('button', { name: 'Get started' }).click()
    await expect(page.getByText(/Hello, .?Ana/)).toBeVisible()
    id = (await call('profile.get', {})).id
    await quit()
  })

  const before = filesIn(join(data, 'profile'))
  for (const otherHome of [undefined, folder()]) {
    await inSession(folder(), otherHome, async (env) => {
      const { page, quit } = await launch({ data, env, keychain: true })
      await expect(page.getByText(/keychain .* locked, missing or has changed/)).toBeVisible()
      await expect(page.getByRole('button', { name: 'Try again' })).toBeVisible()
      await quit()
    })
  }
  expect(filesIn(join(data, 'profile'))).toEqual(before)

  // Under this desktop Chromium would not look in the GNOME keyring by itself.
  await inSession(folder(), home, async (env) => {
    const { call, quit } = await launch({ data, env: { ...env, XDG_CURRENT_DESKTOP: 'sway' }, keychain: true })
    expect(await call('profile.get', {})).toMatchObject({ id })
    await quit()
  })
})

test('a damaged profile is left as it is, and can be set aside', async ({ launch }) => {
  const first = await launch({ name: 'Ana' })
  await first.quit()
  const profile = join(first.data, 'profile')
  const [largest] = Object.entries(filesIn(profile)).sort(([, a], [, b]) => b.length - a.length)[0]
  writeFileSync(join(profile, largest), Buffer.alloc(8192, 'damage'))

  const { call } = await launch({ data: first.data, env: { COTERIE_PASSPHRASE: PASSPHRASE } })
  await expect
    .poll(() => call('app.state', {}))
    .toMatchObject({ profile: 'failed', failure: { code: 'profile-damaged' } })
  const { folder } = await call('app.setAside', {})
  expect(readFileSync(join(folder, largest))).toEqual(Buffer.alloc(8192, 'damage'))
  await call('app.create', { name: 'Ana', passphrase: PASSPHRASE })
  expect(await call('app.state', {})).toMatchObject({ profile: 'open' })
})

test('a second start shows the first window and hands over its link, which waits for unlocking', async ({ launch }) => {
  const first = await launch({ name: 'Ana' })
  await first.quit()
  const { app, page, data, call } = await launch({ data: first.data })
  await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].hide())

  const { args, env } = confined(data, { args: ['coterie:abc'] })
  const second = spawn(process.env.COTERIE_TEST_ELECTRON, [ROOT, ...args], { env, stdio: 'ignore' })
  expect(await once(second, 'exit')).toEqual([0, null])
  await expect
    .poll(() => app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().map((window) => window.isVisible())))
    .toEqual([true])

  await call('app.unlock', { passphrase: PASSPHRASE })
  await expect(page.getByRole('dialog', { name: 'Use this link?' }).getByRole('textbox')).toHaveValue('coterie:abc')
  expect(await call('chats.list', {})).toEqual([])
})

test('a folder that cannot be used ends the app with its cause', async ({ folder }) => {
  test.skip(process.platform !== 'linux', 'Other systems show a dialog, which waits for a click.')
  const file = join(folder(), 'notes.txt')
  writeFileSync(file, 'notes')
  const { args, env } = confined(folder(), { args: [`--data=${file}`] })
  const app = new Run([ROOT, ...args], { command: [process.env.COTERIE_TEST_ELECTRON], env })
  expect(await app.exited).toBe(1)
  expect(app.stderr).toMatch(/Coterie cannot start.*notes\.txt/s)
})

test('a link on the command line of the first start is offered too', async ({ launch }) => {
  const { page } = await launch({ name: 'Ana', args: ['coterie:abc'] })
  await expect(page.getByRole('dialog', { name: 'Use this link?' }).getByRole('textbox')).toHaveValue('coterie:abc')
})

test('what is sent in the instant before quitting reaches the hub', async ({ launch, peer, hub }) => {
  const address = await hub()
  const [ana, ben] = await Promise.all([launch({ name: 'Ana', hubs: [address] }), peer('Ben')])
  await ben.call('hubs.add', { address })
  const me = await befriend(ana, ben)
  await ben.stop()
  const closed = ana.app.waitForEvent('close')
  await ana.page.evaluate((chat) => {
    const texts = [...Array(100).fill('long '.repeat(2000)), 'Last words']
    Promise.all(texts.map((text) => window.coterie.call('messages.send', { chat, text }))).then(() =>
      window.coterie.call('app.quit', {}),
    )
  }, ben.id)
  await closed

  await ben.start()
  await received(ben, me, 'Last words')
})

test('quitting keeps a draft that was just typed, and does not wait for a page that hangs', async ({ launch }) => {
  const first = await launch({ name: 'Ana' })
  await first.call('groups.create', { name: 'Hike' })
  await screenOf(first).open('Hike')
  await screenOf(first).composer.fill('Half a thou')
  await first.quit()

  const { app, call } = await launch({ name: 'Ana', data: first.data })
  expect(await call('chats.list', {})).toMatchObject([{ draft: 'Half a thou' }])
  const exited = once(app.process(), 'exit')
  await app.evaluate(({ app, webContents }) => {
    void webContents.getAllWebContents()[0].executeJavaScript('for (;;);')
    setImmediate(() => app.quit())
  })
  expect(await exited).toEqual([0, null])
})

test('waking from sleep makes the core dial at once', async ({ launch, folder }) => {
  const hub = await new Hub(folder(), {}).start()
  await hub.stop()
  const port = Number(hub.address.split('/')[4])
  const dials: number[] = []
  const refusing = createServer((socket) => dials.push(Date.now()) && socket.destroy())
    .listen(port, '127.0.0.1')
    .unref()
  const { app } = await launch({ name: 'Ana', hubs: [hub.address] })

  // Each pause between dials is longer than the last, unless something cuts it short.
  const lastPause = () => dials.at(-1) - dials.at(-2)
  await expect.poll(lastPause, { intervals: [50] }).toBeGreaterThan(1500)
  const [count, pause] = [dials.length, lastPause()]
  await expect(async () => {
    await app.evaluate(({ powerMonitor }) => powerMonitor.emit('resume'))
    expect(dials.length).toBeGreaterThan(count + 1)
    expect(lastPause()).toBeLessThan(pause / 2)
  }).toPass({ intervals: [100], timeout: 30_000 })
  refusing.close()
})
