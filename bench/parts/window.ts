/** Real Electron windows on a virtual display, with no graphics card. */
import { PASSPHRASE, type Peer } from '../../scripts/processes.ts'
import { startVirtualDisplay } from '../../scripts/setup/display.ts'
import { befriend, formGroup, received } from '../../test/support/steps.ts'
import { create, type Desktop, elapsed, launch, pick, watchFor } from '../support/desktop.ts'
import type { Report } from '../support/figures.ts'
import { repeated, type Stage, sendMany, texts, timed } from '../support/stage.ts'
import { BLOCK_GOAL_MS, measureBlocks } from '../window/blocks.ts'
import { measureFile } from '../window/fetching.ts'
import {
  measureLookingBack,
  measureManyChats,
  measureOpening,
  measureOtherWriting,
  measureWriting,
} from '../window/painting.ts'

const [GROUP, LONG] = ['Bench', 'Long']
const LAUNCHES = 5

async function measureBurst(stage: Stage, desktop: Desktop, sender: Peer, chat: string, report: Report): Promise<void> {
  async function work(): Promise<void> {
    const all = texts(5000)
    await sendMany(sender, chat, all)
    await received(desktop, chat, all.at(-1) as string)
  }
  await measureBlocks(stage, desktop, { name: '5,000 messages', work, goal: BLOCK_GOAL_MS }, report)
}

async function measureSaving(stage: Stage, desktop: Desktop, chat: string, report: Report): Promise<void> {
  await desktop.app.evaluate(({ dialog }, filePath) => {
    dialog.showSaveDialog = async (): Promise<{ canceled: boolean; filePath: string }> => ({
      canceled: false,
      filePath,
    })
  }, stage.path('saved'))
  const jobs = {
    'its export as HTML': ['app.exportChat', { chat, format: 'html' }],
    'a backup with 800 MB of files': ['app.saveBackup', { passphrase: PASSPHRASE }],
  }
  for (const [name, [method, params]] of Object.entries(jobs)) {
    const samples: number[] = []
    const work = async (): Promise<number> =>
      samples.push(await timed(() => desktop.call(method as never, params as never)))
    await measureBlocks(stage, desktop, { name, work }, report)
    report({ name, unit: 'ms', samples })
  }
}

async function measureLaunch(data: string, report: Report): Promise<void> {
  const rounds = await repeated(LAUNCHES, async () => {
    const start = performance.now()
    const desktop = await launch(data)
    const asked = performance.now() - start
    const { app, page } = desktop
    await page.getByLabel('Passphrase').fill(PASSPHRASE)
    const watch = await watchFor(desktop, 'Group', '.sidebar-list')
    const [unlocked = NaN] = await elapsed(desktop, 'keydown', [watch], () => page.keyboard.press('Enter'))
    await app.close()
    return { asked, usable: asked + unlocked }
  })
  report({ name: 'launch, until the passphrase is asked for', unit: 'ms', samples: rounds.map(({ asked }) => asked) })
  const samples = rounds.map(({ usable }) => usable)
  report({ name: 'launch and unlock, until the list of 200 chats is painted', unit: 'ms', samples, goal: 1500 })
}

export async function measure(stage: Stage, report: Report): Promise<void> {
  const stopDisplay = await startVirtualDisplay()
  const desktops: Desktop[] = []
  try {
    for (const name of ['ana', 'ben']) desktops.push(await create(stage.path(name), name))
    const [ana, ben] = desktops as [Desktop, Desktop]
    const cem = await stage.peer()
    for (const other of [ben, cem]) await befriend(ana, other)
    const chat = await formGroup(GROUP, ana, [ben, cem])
    for (const desktop of desktops) {
      await pick(desktop, GROUP)
      await desktop.page.getByRole('log').waitFor()
    }
    await measureWriting(ana, ben, report)
    await ben.app.close()
    await measureOtherWriting(stage, ana, report)
    await measureBurst(stage, ana, cem, chat, report)
    await measureFile(stage, ana, cem, chat, report)
    const long = await formGroup(LONG, ana, [cem])
    await measureOpening(ana, cem, { chat: long, name: LONG, other: GROUP }, report)
    await measureLookingBack(ana, long, report)
    await measureSaving(stage, ana, long, report)
    await measureManyChats(ana, report)
    await ana.app.close()
    await measureLaunch(stage.path('ana'), report)
  } finally {
    await Promise.all(desktops.map(({ app }) => app.close()))
    stopDisplay()
  }
}
