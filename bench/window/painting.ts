/** From what a person does until the frame that shows it. */
import { randomBytes } from 'node:crypto'
import type { Locator } from '@playwright/test'
import sharp from 'sharp'
import { MAX_TEXT_BYTES } from '../../core/limits.ts'
import type { Peer } from '../../scripts/processes.ts'
import { received } from '../../test/support/steps.ts'
import { type Desktop, elapsed, pick, watchFor } from '../support/desktop.ts'
import type { Report } from '../support/figures.ts'
import { repeated, type Stage, sendMany, text, texts } from '../support/stage.ts'

const [MANY, FEW] = [30, 10]
const CHATS = 200
const NEWEST = '[role=log] article:last-of-type'

const composerOf = ({ page }: Desktop): Locator => page.getByRole('textbox', { name: 'Message', exact: true })

/** Types `words`, presses Enter, and times each of the `windows`, of which the first is the writer's. */
async function enter(windows: [Desktop, ...Desktop[]], words: string): Promise<number[]> {
  const [own] = windows
  await composerOf(own).fill(words)
  // A long text is folded, and only its start is drawn.
  const watches = await Promise.all(windows.map((window) => watchFor(window, words.slice(0, 160), NEWEST)))
  return elapsed(own, 'keydown', watches, () => own.page.keyboard.press('Enter'))
}

/** In a chat that both have open. */
export async function measureWriting(own: Desktop, other: Desktop, report: Report): Promise<void> {
  const painted = await repeated(MANY, () => enter([own, other], text()))
  const samples = (index: number): number[] => painted.map((times) => times[index] as number)
  report({ name: "from Enter until one's own message is painted", unit: 'ms', samples: samples(0), goal: 50 })
  report({ name: 'until a second window has painted it', unit: 'ms', samples: samples(1), goal: 100 })
}

/** In the open chat, whose newest message is one's own. */
export async function measureOtherWriting(stage: Stage, desktop: Desktop, report: Report): Promise<void> {
  const { app, page } = desktop
  const time = async (name: string, step: (round: number) => Promise<number[]>): Promise<void> =>
    report({ name: `${name}, until it is painted`, unit: 'ms', samples: (await repeated(FEW, step)).flat() })

  await time('an edit', async () => {
    await composerOf(desktop).press('ArrowUp')
    return enter([desktop], text())
  })
  await time('a reaction', async (round) => {
    const emoji = round % 2 ? '👍' : '😂'
    await page.locator(NEWEST).press('e')
    const button = page.getByRole('toolbar').getByText(emoji)
    return elapsed(desktop, 'pointerdown', [await watchFor(desktop, emoji, NEWEST)], () => button.click())
  })
  await time('a text of 32 KiB', () => enter([desktop], text(MAX_TEXT_BYTES)))

  const photo = stage.path('photo.jpg')
  const grain = sharp(randomBytes(3 * 1000 * 750), { raw: { width: 1000, height: 750, channels: 3 } })
  await grain.resize(4000, 3000).toFile(photo)
  await app.evaluate(({ dialog }, path) => {
    Object.assign(dialog, { showOpenDialog: async () => ({ canceled: false, filePaths: [path] }) })
  }, photo)
  await time('a photo of 12 megapixels', async () => {
    await composerOf(desktop).press('Control+u')
    await page.locator('.draft-files img').evaluate((image: HTMLImageElement) => image.decode())
    return enter([desktop], text())
  })
}

/** From a click on a chat of 100,000 messages, while another is open, until its newest is painted. */
export async function measureOpening(
  desktop: Desktop,
  sender: Peer,
  { chat, name, other }: { chat: string; name: string; other: string },
  report: Report,
): Promise<void> {
  await repeated(20, () => sendMany(sender, chat, texts(5000)))
  const last = text()
  await sendMany(sender, chat, [last])
  await received(desktop, chat, last)
  await desktop.call('chats.markRead', { chat })
  const samples = await repeated(MANY, async () => {
    await pick(desktop, other)
    await desktop.page.waitForTimeout(200)
    return elapsed(desktop, 'pointerdown', [await watchFor(desktop, last)], () => pick(desktop, name))
  })
  report({ name: 'opening a chat of 100,000 messages', unit: 'ms', samples: samples.flat(), goal: 100 })
}

/** In the long chat, which is open. */
export async function measureLookingBack(desktop: Desktop, chat: string, report: Report): Promise<void> {
  const { page, call } = desktop
  const timeline = page.getByRole('log')
  const scrolls = await repeated(MANY, async () => {
    const before = (await timeline.getByRole('article').first().getAttribute('data-message')) as string
    const [older] = await call('messages.list', { chat, before, limit: 1 })
    const watch = await watchFor(desktop, older?.text?.split(' ')[0] as string)
    return elapsed(desktop, 'scroll', [watch], () =>
      timeline.evaluate((element) => element.scrollBy({ top: -element.scrollHeight })),
    )
  })
  report({ name: 'scrolling back in it, until the next page is painted', unit: 'ms', samples: scrolls.flat() })
  const frames = await timeline.evaluate(async (element) => {
    const times: number[] = []
    while (times.length <= 300) {
      element.scrollBy({ top: -100 })
      await new Promise(requestAnimationFrame)
      times.push(performance.now())
    }
    return times.slice(1).map((time, n) => time - (times[n] as number))
  })
  report({ name: 'a frame while it scrolls by 100 px each', unit: 'ms', samples: frames })
  const [newest] = await call('messages.list', { chat, limit: 1 })
  const searches = await repeated(MANY, async (round) => {
    // Each text starts with its number.
    const query = String(Number.parseInt(newest?.text as string, 10) - 3001 * (round + 1))
    const watch = await watchFor(desktop, query, '.search-results mark')
    return elapsed(desktop, 'input', [watch], () => page.getByRole('searchbox').fill(query))
  })
  report({ name: 'searching it, until the hit is painted', unit: 'ms', samples: searches.flat() })
  await page.getByRole('searchbox').clear()
}

/** Adds groups until there are 200 chats. Each has more messages than fill the window. */
export async function measureManyChats(desktop: Desktop, report: Report): Promise<void> {
  const { page, call } = desktop
  const groups = await repeated(CHATS - (await call('chats.list', {})).length, async (round) => {
    const [name, written] = [`Group ${round}.`, texts(40)]
    const { chat } = await call('groups.create', { name })
    await page.evaluate(
      ([chat, written]) => Promise.all(written.map((text) => window.coterie.call('messages.send', { chat, text }))),
      [chat, written] as const,
    )
    return { name, last: written.at(-1) as string }
  })
  const switches = await repeated(FEW, async (round) => {
    const { name, last } = groups[(round * 19) % groups.length] as { name: string; last: string }
    return elapsed(desktop, 'pointerdown', [await watchFor(desktop, last)], () => pick(desktop, name))
  })
  report({ name: 'switching among 200 chats', unit: 'ms', samples: switches.flat() })
  const lists = await repeated(FEW, async () => {
    await page.getByRole('searchbox').fill('nowhere')
    const watch = await watchFor(desktop, 'Group', '.sidebar-list')
    return elapsed(desktop, 'keydown', [watch], () => page.keyboard.press('Escape'))
  })
  report({ name: 'their list, after a search, until it fills the window', unit: 'ms', samples: lists.flat() })
}
