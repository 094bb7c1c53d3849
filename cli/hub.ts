import { Command, Option } from 'commander'
import { formatSize } from '../hub/channels/units.ts'
import { HUB_DEFAULTS } from '../hub/defaults.ts'
import { count, hostAndPort, positive, size } from './channel-options.ts'
import { type ServerFlags, startServer, withServerOptions } from './channel-server.ts'
import { tuneEngine } from './engine.ts'
import { folder } from './folder.ts'
import { addresses, type NetworkFlags, withNetworkOptions } from './network-options.ts'
import { quitSignal } from './quit.ts'

interface HubFlags extends NetworkFlags, ServerFlags {
  data: string
  announce?: string[]
  quota: number
  maxConnections: number
  relayCircuits: number
  relayRate: number
  metrics?: { host: string; port: number }
  json?: boolean
}

/** A flag that a variable of the same name can also set. */
function setting<T>(flags: string, meaning: string, parse: (text: string, earlier: T) => T): Option {
  const option = new Option(flags, meaning).argParser(parse)
  return option.env(`COTERIE_${option.name().replaceAll('-', '_').toUpperCase()}`)
}

export function hubCommand(): Command {
  const { quotaBytes, maxConnections, relayCircuits, relayBytesPerSecond: rate } = HUB_DEFAULTS
  const command = new Command('hub')
    .description('run an always-on node that holds sealed messages and relays connections')
    .addOption(setting('--data <dir>', 'the folder for its key and records', folder).makeOptionMandatory())
  const settings = [
    setting('--announce <multiaddr>', 'the address at which others reach it; may be repeated', addresses),
    setting('--quota <size>', 'disk for records', size).default(quotaBytes, formatSize(quotaBytes)),
    setting('--max-connections <count>', 'connections in all', positive(count)).default(maxConnections),
    setting('--relay-circuits <count>', 'circuits from one address; 0 relays nothing', count).default(relayCircuits),
    setting('--relay-rate <size>', 'bytes a second for one address', positive(size)).default(rate, formatSize(rate)),
    setting('--proxy <address>', 'believe X-Forwarded-For from this address or range; may be repeated', addresses),
    setting('--metrics <host:port>', 'serve /healthz and /metrics here', hostAndPort),
    new Option('--json', 'print the addresses as one line of JSON'),
  ]
  withNetworkOptions(command)
  for (const option of settings) command.addOption(option)
  return withServerOptions(command).action(run)
}

async function run(flags: HubFlags): Promise<void> {
  const quit = quitSignal()
  // Channels put a large heap to use for speed.
  if (!flags.http) tuneEngine()
  const { startHub } = await import('../hub/hub.ts')
  const hub = await startHub({
    ...flags,
    hubs: flags.hub,
    proxies: flags.proxy,
    quotaBytes: flags.quota,
    relayBytesPerSecond: flags.relayRate,
    gained: (address) => console.error(`The hub can now also be reached at ${address}`),
  })
  const channels = await startServer(flags).catch(async (error) => {
    await hub.stop()
    throw error
  })
  if (flags.json) {
    console.log(JSON.stringify({ addresses: hub.addresses, http: channels?.url ?? null, metrics: hub.metrics }))
  } else {
    const [best, ...others] = hub.addresses
    console.log(`The hub is running. Paste this address into Coterie, in the network settings:\n\n  ${best}\n`)
    if (others.length > 0) console.log(`It also answers at:\n\n  ${others.join('\n  ')}\n`)
    if (!hub.isPublic) console.log('This works only on the local network. If it has a public name, give --announce.\n')
    if (channels) console.log(`Channels are served at ${channels.url}\n`)
    if (hub.metrics) console.log(`Health and metrics are at ${hub.metrics}/healthz and ${hub.metrics}/metrics\n`)
  }
  await quit
  await Promise.all([channels?.close(), hub.stop()])
}
