import { performance } from 'node:perf_hooks'
import { getHeapStatistics, setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { MIB, SECOND } from '../core/limits.ts'

/** The process is quiet once it has been busy for less than this share of a whole pause. */
const QUIET = { pauseMs: SECOND, busyShare: 0.02 }
/** Less than this is not worth the 50 ms that giving it back takes. */
const MIN_GROWTH_BYTES = 4 * MIB

/** Sets V8 up for a node that runs for long. Call it before loading much. */
export function tuneEngine(): void {
  // By default, what runs once for each message stays in slow code for the first 400.
  setFlagsFromString('--invocation-count-for-maglev=100')
  keepHeapSmall()
  shrinkWhenQuiet()
}

/**
 * V8 sizes its heap by the machine, and would keep some 200 MB of garbage. This holds the young generation at the size
 * that it has now. A heap this small is marked in one short pause; marking it in steps would start anew for every few
 * megabytes of buffers, and halve the speed of a file transfer.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30 --no-incremental-marking')
}

/** Without marking in steps, V8 no longer does this by itself. */
function shrinkWhenQuiet(): void {
  setFlagsFromString('--expose-gc')
  const size = (): number => getHeapStatistics().total_physical_size
  let [shrunkTo, before] = [0, performance.eventLoopUtilization()]
  setInterval(() => {
    const isQuiet = performance.eventLoopUtilization(before).utilization < QUIET.busyShare
    if (isQuiet && size() > shrunkTo + MIN_GROWTH_BYTES) {
      runInNewContext("gc({ type: 'major', flavor: 'last-resort' })")
      shrunkTo = size()
    }
    before = performance.eventLoopUtilization()
  }, QUIET.pauseMs).unref()
}
