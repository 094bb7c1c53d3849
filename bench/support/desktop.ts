/** A real Electron window, and the times of its frames. */
import { _electron, type ElectronApplication, type Page } from '@playwright/test'
import type { Api } from '../../core/api/schema/index.ts'
import { LOOPBACK, PASSPHRASE } from '../../scripts/processes.ts'
import { ELECTRON_FLAGS, findElectron } from '../../scripts/setup/electron.ts'
import { ROOT } from '../../scripts/setup/host.js'

export interface Desktop extends Pick<Api, 'call'> {
  app: ElectronApplication
  page: Page
}

interface Watch {
  at: Promise<number>
}

export async function launch(data: string): Promise<Desktop> {
  const flags = ['--disable-gpu', '--lang=en-US', '--no-discovery', '--no-keychain', `--listen=${LOOPBACK}`]
  const app = await _electron.launch({
    executablePath: findElectron(),
    args: [ROOT, ...ELECTRON_FLAGS, ...flags, `--data=${data}`],
    env: { ...process.env, DBUS_SESSION_BUS_ADDRESS: 'disabled:', XDG_CONFIG_HOME: data, LANGUAGE: 'en_US' },
  })
  const page = await app.firstWindow()
  await page.getByLabel('Passphrase').waitFor()
  const call: Api['call'] = (method, params) =>
    page.evaluate(([method, params]) => window.coterie.call(method as never, params as never), [
      method,
      params,
    ] as const)
  return { app, page, call }
}

export async function create(data: string, name: string): Promise<Desktop> {
  const desktop = await launch(data)
  await desktop.call('app.create' as never, { name, passphrase: PASSPHRASE } as never)
  return desktop
}

export function pick({ page }: Desktop, chatName: string): Promise<void> {
  return page.getByRole('navigation').getByText(chatName, { exact: true }).click()
}

/**
 * Starts to watch. `at` is the wall time just after the first frame in which the element `within` shows `wanted`, and
 * the picture of its newest message, if that has one.
 */
export async function watchFor({ page }: Desktop, wanted: string, within = '[role=log]'): Promise<Watch> {
  const watch = await page.evaluateHandle(
    ([wanted, within]) => {
      const { promise, resolve, reject } = Promise.withResolvers<number>()
      setTimeout(() => reject(new Error(`${within} never showed what was awaited`)), 30_000)
      const observer = new MutationObserver(async () => {
        if (!document.querySelector(within)?.textContent.includes(wanted)) return
        observer.disconnect()
        await document.querySelector<HTMLImageElement>('article:last-of-type .picture img')?.decode()
        requestAnimationFrame(() => setTimeout(() => resolve(Date.now())))
      })
      observer.observe(document.body, { childList: true, subtree: true, characterData: true })
      return { promise }
    },
    [wanted, within] as const,
  )
  const at = watch.evaluate(({ promise }) => promise)
  // It is awaited later, unless a step in between fails.
  at.catch(() => {})
  return { at }
}

/** Milliseconds from the `event` that `act` causes until each of the watches has seen its frame. */
export async function elapsed(
  { page }: Desktop,
  event: string,
  watches: Watch[],
  act: () => Promise<void>,
): Promise<number[]> {
  const noted = await page.evaluateHandle((event) => {
    const input = { at: 0 }
    addEventListener(event, () => Object.assign(input, { at: Date.now() }), { once: true, capture: true })
    return input
  }, event)
  await page.waitForTimeout(200)
  await act()
  const painted = await Promise.all(watches.map(({ at }) => at))
  const start = await noted.evaluate(({ at }) => at)
  return painted.map((at) => at - start)
}
