import type { Connection, Libp2p, MultiaddrConnection } from '@libp2p/interface'
import {
  MAX_BACKLOG_BYTES,
  MAX_KNOWN_STRANGERS,
  MAX_PENDING_HANDSHAKES_PER_ORIGIN,
  MAX_SPARE_CONNECTIONS,
  MINUTE,
} from '../limits.ts'
import { backlogOf, watchBacklog } from './backlog.ts'
import type { Context } from './context.ts'
import { drop } from './frames.ts'
import type { PeerId } from './network.ts'
import type { Node } from './node.ts'
import { originOf } from './origin.ts'

const TIDY_EVERY_MS = MINUTE
/** Pieces of data between two looks at the backlog: 32 MiB at most. */
const PIECES_PER_WEIGHING = 512

/** Keeps strangers from using up a node. libp2p alone would turn everyone away once one of them had filled it. */
export class Crowd {
  readonly #context: Context
  readonly #maxConnections: number
  readonly #needs: (peer: PeerId) => boolean
  readonly #handshakes = new Set<{ origin: number; socket: MultiaddrConnection }>()
  #newcomers = 0
  #pieces = 0

  constructor(context: Context, maxConnections: number, needs: (peer: PeerId) => boolean) {
    this.#context = context
    this.#maxConnections = maxConnections
    this.#needs = needs
  }

  /** Whether an inbound connection may start its handshake. */
  admits(socket: MultiaddrConnection): boolean {
    const origin = originOf(socket.remoteAddr)
    let pending = 0
    for (const other of this.#handshakes) {
      if (other.socket.status !== 'open') this.#handshakes.delete(other)
      else if (other.origin === origin) pending++
    }
    if (pending >= MAX_PENDING_HANDSHAKES_PER_ORIGIN) return false
    this.#handshakes.add({ origin, socket })
    return true
  }

  shookHands(socket: MultiaddrConnection): void {
    for (const each of this.#handshakes) if (each.socket.remoteAddr === socket.remoteAddr) this.#handshakes.delete(each)
  }

  watch(node: Node): void {
    node.addEventListener('connection:open', ({ detail }) => {
      const peer = String(detail.remotePeer)
      const isStranger = (): boolean => !this.#needs(peer)
      watchBacklog(detail, isStranger, () => ++this.#pieces % PIECES_PER_WEIGHING === 0 && this.#shed(node))
      this.#makeRoom(node)
    })
    node.addEventListener('peer:discovery', () => {
      if (++this.#newcomers > MAX_KNOWN_STRANGERS) this.#context.within('forget', 0, () => this.#forget(node))
    })
    this.#context.within('tidy', TIDY_EVERY_MS, () => {
      const idle = (connection: Connection): boolean =>
        connection.direction === 'outbound' && !connection.streams.length
      const spare = this.#strangers(node).filter(idle)
      for (const connection of spare.slice(0, -MAX_SPARE_CONNECTIONS)) drop(connection)
      // Crossed dials leave a second connection, which the side that dialled it closes.
      for (const connection of node.getConnections().filter(idle)) {
        const twins = node.getConnections(connection.remotePeer)
        if (twins.some(({ direct, streams }) => direct && streams.length > 0)) drop(connection)
      }
      return TIDY_EVERY_MS
    })
  }

  #strangers(node: Libp2p): Connection[] {
    return node.getConnections().filter(({ remotePeer }) => !this.#needs(String(remotePeer)))
  }

  /** The origin with the most connections loses its newest. */
  #makeRoom(node: Libp2p): void {
    if (node.getConnections().length <= this.#maxConnections) return
    const origins = Map.groupBy(this.#strangers(node), ({ remoteAddr }) => originOf(remoteAddr))
    const [largest = []] = [...origins.values()].sort((a, b) => b.length - a.length)
    const newest = largest.toSorted((a, b) => a.timeline.open - b.timeline.open).at(-1)
    if (newest) drop(newest)
  }

  /** While the backlog is too large, the origin with the most of it loses its fullest connection. */
  #shed(node: Libp2p): void {
    const sum = (loads: { bytes: number }[]): number => loads.reduce((total, { bytes }) => total + bytes, 0)
    const loads = this.#strangers(node).map((connection) => ({ connection, bytes: backlogOf(connection) }))
    let excess = sum(loads) - MAX_BACKLOG_BYTES
    if (excess <= 0) return
    loads.sort((a, b) => a.bytes - b.bytes)
    const origins = [...Map.groupBy(loads, ({ connection }) => originOf(connection.remoteAddr)).values()]
    while (excess > 0) {
      const fullest = origins.reduce((most, next) => (sum(next) > sum(most) ? next : most)).pop()
      if (!fullest) return
      excess -= fullest.bytes
      drop(fullest.connection)
    }
  }

  /** libp2p's peer store has no bound of its own. */
  async #forget(node: Node): Promise<undefined> {
    this.#newcomers = 0
    for (const { id } of await node.peerStore.all()) {
      const inUse = node.getConnections(id).length > 0 || (await node.services.dht.routingTable.find(id))
      if (!inUse) await node.peerStore.delete(id)
    }
  }
}
