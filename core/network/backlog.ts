/**
 * What a connection holds in memory. libp2p's handlers take all that a stream brings into buffers of their own, of
 * 4 MiB each or more, and those cannot be seen or limited. So what a stranger sends counts until its reader says
 * otherwise. What others send is never counted: gossip and circuits have no such reader, and would pile up against
 * the day that their peer becomes a stranger.
 */
import type { Connection, MessageStream, Stream } from '@libp2p/interface'

type Muxed = Stream & { onData(data: { byteLength: number }): void }

/** Private to libp2p. */
interface Internals {
  muxer: EventTarget & { maConn: MessageStream; createStream(options: unknown): Promise<Muxed> }
}

const unread = new WeakMap<Stream, number>()

/** For the readers of streams that carry much. */
export function consumed(stream: Stream, bytes: number): void {
  unread.set(stream, Math.max(0, (unread.get(stream) ?? 0) - bytes))
}

/** A listener would not do: a stream keeps its data for the next handler only while it has none. */
function count(stream: Muxed, isStranger: () => boolean): Muxed {
  if (unread.has(stream)) return stream
  unread.set(stream, 0)
  const take = stream.onData.bind(stream)
  stream.onData = (data): void => {
    if (isStranger()) consumed(stream, -data.byteLength)
    take(data)
  }
  return stream
}

/** Calls `arrived` after each piece of data, of 64 KiB at most. */
export function watchBacklog(connection: Connection, isStranger: () => boolean, arrived: () => void): void {
  const { muxer } = connection as unknown as Internals
  const create = muxer.createStream.bind(muxer)
  muxer.createStream = async (options): Promise<Muxed> => count(await create(options), isStranger)
  muxer.addEventListener('stream', (event) => count((event as CustomEvent<Muxed>).detail, isStranger))
  muxer.maConn.addEventListener('message', arrived)
  for (const stream of connection.streams) count(stream as Muxed, isStranger)
}

/** Bytes that are unread or unsent. */
export function backlogOf(connection: Connection): number {
  return connection.streams.reduce(
    (sum, stream) => sum + (unread.get(stream) ?? 0) + stream.writeBufferLength,
    (connection as unknown as Internals).muxer.maConn.writeBufferLength,
  )
}
