import { parseArgs } from 'node:util'
import { stop } from '../scripts/setup/host.js'

/** Each part is `bench/parts/NAME.ts`. */
export const PARTS: Record<string, string> = {
  core: 'latency, bursts, catch-up, membership, start and memory, beside bare gossipsub',
  floor: 'latency beside its physical costs: signatures, and syncs to disk',
  files: 'one large file beside a bare stream, many small ones, and a backup of them',
  bulk: 'long texts, ten writers, reactions and edits, and a backup of the history',
  features: 'each everyday step, through JSON-RPC and through the library',
  delay: 'catching up on 20 epochs with 200 ms of delay',
  history: '1,000,000 messages, 200 chats and 500 epochs, beside a small profile',
  window: 'launch, painting, and the longest block, in real windows',
  library: 'search, export, deletion and expiry of 100,000 messages',
  channels: 'open topics beside ntfy, and private channels, on SQLite and Valkey',
  hub: 'a hub with 500 peers and 1 GiB of records',
  idle: 'the traffic and processor time of an idle client',
}

/** From the command line: `[NAME... | all] [--write]`. */
export function chosenParts(): { names: string[]; write: boolean } {
  const { values, positionals } = parseArgs({ allowPositionals: true, strict: false })
  const { write, ...others } = values
  const names = positionals.flatMap((name) => (name === 'all' ? Object.keys(PARTS) : name))
  if (Object.keys(others).length > 0 || names.some((name) => !Object.hasOwn(PARTS, name))) {
    const list = Object.entries(PARTS).map(([name, about]) => `  ${name.padEnd(10)}${about}`)
    stop(`Usage: npm run bench [-- NAME... | all] [--write]\n\n${list.join('\n')}`)
  }
  return { names: names.length > 0 ? names : ['core'], write: write === true }
}
