/**
 * How long one piece of work holds a thread of the app. The sender, the driver, the display and Chromium's painting
 * share the cores with it, so the longest pause by the clock is reported too, and is mostly a wait for a core.
 */
import { readFileSync } from 'node:fs'
import type { Desktop } from '../support/desktop.ts'
import type { Report } from '../support/figures.ts'
import { repeated, type Stage } from '../support/stage.ts'

export const BLOCK_GOAL_MS = 50
const ROUNDS = 3
/** What follows the work, such as indexing and the last frames, counts too. */
const AFTERMATH_MS = 1000

interface Loop {
  /** The longest time that the event loop did not turn. */
  stop(): Promise<number>
}

/** Runs in the main process and in the page. In the former it can leave out the thread's waits for a core. */
function watchLoop(_electron?: unknown, withoutWaits = false): Loop {
  const schedule = (): string => process.getBuiltinModule('fs').readFileSync('/proc/thread-self/schedstat', 'utf8')
  const now = (): number => performance.now() - (withoutWaits ? Number(schedule().split(' ')[1]) / 1e6 : 0)
  let [last, longest] = [now(), 0]
  const timer = setInterval(() => {
    const before = last
    last = now()
    longest = Math.max(longest, last - before)
  }, 4)
  return {
    stop(): Promise<number> {
      clearInterval(timer)
      // In the main process, the inspector may lose an answer that no timer holds on to.
      return new Promise((resolve) => setTimeout(resolve, 0, longest))
    },
  }
}

interface TraceEvent {
  pid: number
  tid: number
  /** Microseconds of the thread's own time. */
  tdur?: number
  args?: { name?: string }
}

/** A page cannot read its thread's clock, but Chromium's trace has it for each task. */
function longestTaskOfPage(trace: string): number {
  const events: TraceEvent[] = JSON.parse(readFileSync(trace, 'utf8')).traceEvents
  const threadOf = ({ pid, tid }: TraceEvent): string => `${pid} ${tid}`
  const pages = new Set(events.filter(({ args }) => args?.name === 'CrRendererMain').map(threadOf))
  const tasks = events.flatMap((event) => (pages.has(threadOf(event)) && event.tdur) || [])
  return tasks.reduce((longest, micros) => Math.max(longest, micros)) / 1000
}

export interface Job {
  name: string
  work(): Promise<unknown>
  goal?: number
}

export async function measureBlocks(stage: Stage, { app, page }: Desktop, job: Job, report: Report): Promise<void> {
  const rounds = await repeated(ROUNDS, async () => {
    await app.evaluate(({ contentTracing }) => contentTracing.startRecording({ included_categories: ['toplevel'] }))
    const watches = [
      await app.evaluateHandle(watchLoop, true),
      await app.evaluateHandle(watchLoop, false),
      await page.evaluateHandle(watchLoop),
    ]
    await job.work()
    await page.waitForTimeout(AFTERMATH_MS)
    const [block, pause, pagePause] = await Promise.all(watches.map((watch) => watch.evaluate((loop) => loop.stop())))
    const trace = await app.evaluate(
      ({ contentTracing }, path) => contentTracing.stopRecording(path),
      stage.path('trace'),
    )
    return { 'main process': [block, pause], renderer: [longestTaskOfPage(trace), pagePause] }
  })
  for (const where of ['main process', 'renderer'] as const) {
    const samples = (index: number): number[] => rounds.map((round) => round[where][index] as number)
    const beside = { name: 'with waits for a core', samples: samples(1) }
    report({
      name: `longest block of the ${where}, ${job.name}`,
      unit: 'ms',
      samples: samples(0),
      beside,
      goal: job.goal,
    })
  }
}
