/**
 * One write for one message. Left alone, libp2p writes a Noise frame and its length separately, and yamux
 * answers every frame with a window update. Each packet wakes the other process.
 */
import { noise } from '@chainsafe/libp2p-noise'
import { yamux } from '@chainsafe/libp2p-yamux'
import { StreamState } from '@chainsafe/libp2p-yamux/stream'
import type {
  ConnectionEncrypter,
  MessageStream,
  SecureConnectionOptions,
  SecuredConnection,
  StreamMuxerFactory,
} from '@libp2p/interface'
import type { AbstractMessageStream } from '@libp2p/utils'
import { MAX_STREAMS, MAX_UNSENT_CONNECTION_BYTES, STREAM_WINDOW_BYTES } from '../limits.ts'

/** Private to yamux. */
interface Muxer {
  _newStream(...args: unknown[]): {
    state: StreamState
    recvWindow: number
    recvWindowCapacity: number
    sendWindowUpdate(): void
  }
}

/** Private to Noise. */
interface Decrypter {
  decrypt(frame: { subarray(): Uint8Array }): unknown
}

function joinWrites(socket: MessageStream): MessageStream {
  const stream = socket as AbstractMessageStream
  const send = stream.sendData.bind(stream)
  stream.sendData = (data) => {
    const joined = data.subarray()
    data.consume(joined.length)
    data.append(joined)
    return send(data)
  }
  return socket
}

/** Noise would copy a frame that came in two reads once to make room for the plaintext, and again to decrypt it. */
function joinReads<Secured extends SecuredConnection>(secured: Secured): Secured {
  const stream = secured.connection as unknown as Decrypter
  const decrypt = stream.decrypt.bind(stream)
  stream.decrypt = (frame) => decrypt(frame.subarray())
  return secured
}

export function encrypter(components: Parameters<ReturnType<typeof noise>>[0]): ConnectionEncrypter {
  const library = noise()(components)
  for (const side of ['secureInbound', 'secureOutbound'] as const) {
    const secure = library[side].bind(library)
    library[side] = (socket: MessageStream, options?: SecureConnectionOptions) =>
      secure(joinWrites(socket), options).then(joinReads)
  }
  return library
}

function gatherWindowUpdates(muxer: Muxer): void {
  const open = muxer._newStream.bind(muxer)
  muxer._newStream = (...args) => {
    const stream = open(...args)
    // Its first update tells the sender so. yamux would start at 256 KiB, and seldom widen that on a fast line.
    stream.recvWindow = STREAM_WINDOW_BYTES
    const update = stream.sendWindowUpdate.bind(stream)
    stream.sendWindowUpdate = (): void => {
      // yamux does not look whether the connection has ended meanwhile, and would throw where nothing catches it.
      if (stream.state === StreamState.Finished) return
      // In any other state the update also opens the stream, or accepts it.
      const isOpen = stream.state === StreamState.Established
      if (!isOpen || stream.recvWindow - stream.recvWindowCapacity >= STREAM_WINDOW_BYTES / 2) update()
    }
    return stream
  }
}

/** yamux hands on all that a peer's windows allow, even when the peer has stopped reading. */
function limitUnsent(connection: AbstractMessageStream): void {
  connection.maxWriteBufferLength = MAX_UNSENT_CONNECTION_BYTES
  // Or all that waits would move to the socket at its next drain, where nothing counts it.
  connection.maxMessageSize = STREAM_WINDOW_BYTES
}

export function multiplexer(): StreamMuxerFactory {
  const library = yamux({
    enableKeepAlive: false,
    maxInboundStreams: MAX_STREAMS,
    // By default, an eleventh stream that comes right behind the handshake ends the connection.
    maxEarlyStreams: MAX_STREAMS,
    streamOptions: { maxStreamWindowSize: STREAM_WINDOW_BYTES },
  })()
  const create = library.createStreamMuxer.bind(library)
  library.createStreamMuxer = (connection) => {
    limitUnsent(connection as AbstractMessageStream)
    const muxer = create(connection)
    gatherWindowUpdates(muxer as unknown as Muxer)
    return muxer
  }
  return library
}
