/** Every limit of the messenger, with its unit and its reason. */

export const KIB = 1024
export const MIB = 1024 * KIB
export const SECOND = 1000
export const MINUTE = 60 * SECOND
export const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR

// What people write

/** A text, as UTF-8. It must fit in one entry. */
export const MAX_TEXT_BYTES = 32 * KIB
/** The name of a person or a group, in code points. */
export const MAX_NAME_CHARS = 64
/** A group, with its creator and its open invitations. */
export const MAX_MEMBERS = 10
/** Channels added as chats. Each keeps a connection open. */
export const MAX_CHANNELS = 100
/** One `messages.list` or `messages.search`. */
export const MAX_LISTED_MESSAGES = 10_000
/** The text in which a link is looked for: a long mail with its quotes. */
export const MAX_PASTED_CHARS = 256 * KIB
/** The picture of a person or a group. It must fit in one entry. */
export const MAX_PICTURE_BYTES = 32 * KIB

// Messages

/** The longest timer of disappearing messages: a year. */
export const MAX_TIMER_SECONDS = 366 * 86_400
/** Reactions and edits of one author in one chat that wait for their message: some 60,000 reactions. */
export const MAX_WAITING_BYTES = 16 * MIB
/** What such a row costs beside its content. */
export const WAITING_OVERHEAD_BYTES = 256
/** Versions of one reaction, text or name that are kept, in case the newer ones are retracted. */
export const MAX_UNDOABLE_CHOICES = 16
/** Replies that are reported as changed with the message they quote. Others show the change when next listed. */
export const MAX_REQUOTED = 100
/** The start of a text that a reply quotes, in UTF-16 units. */
export const MAX_QUOTE_CHARS = 300
/** Read marks in one item: one for each author and epoch. */
export const MAX_READ_MARKS = 64
/** Messages that one transaction marks as read, or erases: some milliseconds of work. */
export const READ_PER_SLICE = 500
export const ERASED_PER_SLICE = 200
/** The text that one slice of a long job reads or erases. */
export const SLICE_BYTES = 128 * KIB
/** The longest pause between looks for expired messages. */
export const EXPIRY_CHECK_MS = 10 * SECOND
/** From a deletion until the write-ahead log is emptied. */
export const SCRUB_MS = 500
/** The same from a delivery, which deletes the sender's spare copy. Emptying the log slows the next commits. */
export const LAZY_SCRUB_MS = 30 * SECOND
/** A table of unsent items or drafts is written afresh after a deletion, if that takes only some milliseconds. */
export const MAX_REPACKED_ROWS = 1000
export const MAX_REPACKED_BYTES = MIB
/** The least time between two typing signals of one person in one chat. */
export const TYPING_GAP_MS = 500
/** The hex digits of a tag, after those that it shares with a look-alike's. */
export const MIN_TAG_CHARS = 4

// Search

/** How long work that can pause runs before the event loop turns. */
export const SLICE_MS = 4
/** The same for a search, which someone waits for, and which a busy event loop would otherwise starve. */
export const SEARCH_SLICE_MS = 25
/** From a change of messages to the indexer's next look, so that a burst is over first. */
export const INDEX_MS = 2 * SECOND
/** The indexer waits for a lull this long, but for no more than the second limit. Search is right meanwhile. */
export const INDEX_LULL_MS = 500
export const MAX_INDEX_WAIT_MS = 10 * SECOND
/** Text that waits for a segment to fill, and that every query reads. */
export const MAX_UNINDEXED_BYTES = 512 * KIB
/** The postings of one segment, about a byte each. They are written in one transaction. */
export const MAX_SEGMENT_POSTINGS = 600_000
/** Messages that are read at once: 1 MiB at most. */
export const TEXTS_PER_READ = 32

// Addresses

/** Addresses taken from one peer or link, so that nobody can aim this node at many hosts. */
export const MAX_ADDRESSES = 8
/** Hubs taken from one peer or link. */
export const MAX_CARD_HUBS = 3
/** One multiaddr as text. A relay address through a DNS name is about 130 characters. */
export const MAX_ADDRESS_CHARS = 200
/** Hubs that a device stays connected to: its own, then those of its contacts. */
export const MAX_HUBS = 24
/** Devices whose addresses are kept on disk. */
export const MAX_REMEMBERED_PEERS = 2048
/** Devices whose addresses, heard by mDNS or from the DHT, are kept in memory. */
export const MAX_RUMOURS = 256
/** DHT nodes kept on disk, as a way in when no hub answers. */
export const MAX_DHT_ENTRANCES = 16

// Connections

/** Connections of a desktop. Past it, those of strangers are closed first. */
export const MAX_CONNECTIONS = 300
/** Connections with one peer: crossed dials and a relayed one. */
export const MAX_CONNECTIONS_PER_PEER = 4
/** New connections a second from one address, which a whole office may share. */
export const MAX_HANDSHAKES_PER_HOST = 50
/** Inbound handshakes under way. */
export const MAX_PENDING_HANDSHAKES = 128
/** Of those, the ones from one address. */
export const MAX_PENDING_HANDSHAKES_PER_ORIGIN = 32
/** One dial of one address, with its handshake. */
export const DIAL_TIMEOUT_MS = 8 * SECOND
/** Dials under way. A dead address takes its whole timeout, so the two below leave room for hubs and lookups. */
export const MAX_DIALS = 512
/** Of those, the ones straight to contacts and members. */
export const MAX_DIRECT_DIALS = 256
/** And the ones through relays, each of which takes a stream of the relay's connection. */
export const MAX_RELAYED_DIALS = 32
/** Idle connections that lookups have left behind. Each costs a ping a minute. */
export const MAX_SPARE_CONNECTIONS = 32
/** Peers that libp2p may hear of before those that are neither connected nor in the routing table are forgotten. */
export const MAX_KNOWN_STRANGERS = 1024
/** Circuits through one connection to a relay. They count toward its streams. */
export const MAX_CIRCUITS_PER_CONNECTION = 100
/** Circuits from one address to one peer, so that a stranger cannot take all that lead there. */
export const MAX_CIRCUITS_TO_ONE_PEER = 16
/** What a desktop relays for one other member, so that a file leaves room on a home line. */
export const MEMBER_RELAY_BYTES_PER_SECOND = 2 * MIB
/** Streams that a peer may hold open on one connection. */
export const MAX_STREAMS = 128
/** Unread bytes that a peer may send on one stream. At 200 ms a round trip, it allows 5 MiB a second. */
export const STREAM_WINDOW_BYTES = MIB
/** Unsent bytes on a sync or gossip stream. A peer that lets more pile up loses the stream. */
export const MAX_UNSENT_BYTES = 16 * MIB
/** Unsent bytes on a connection: a window for each stream. Only a peer that offers wider windows can let more pile up. */
export const MAX_UNSENT_CONNECTION_BYTES = MAX_STREAMS * STREAM_WINDOW_BYTES
/** Unread and unsent bytes of all strangers together. A hub, to which all are strangers, may have 1 GB of memory. */
export const MAX_BACKLOG_BYTES = 128 * MIB
/** Sync streams from devices that no conversation names, such as those that have just opened a link. */
export const MAX_STRANGER_STREAMS = 32
/** Bulk requests under way with one peer. */
export const MAX_REQUESTS_PER_PEER = 16
/** Topic names that one peer may announce, in bytes. gossipsub adds 1 KiB to each, so this is 240 groups. */
export const MAX_TOPIC_BYTES_PER_PEER = 256 * KIB
/** DHT requests sent to one holder and not yet answered. It must be able to buffer this many records. */
export const MAX_DHT_REQUESTS_IN_FLIGHT = 32
/** DHT requests that wait for one slow holder. The queues of all holders share the same bytes. */
export const MAX_DHT_BYTES_WAITING = 32 * MIB
/** DHT streams that one peer may hold open: one for records, the others for lookups. */
export const MAX_DHT_STREAMS = 16
/** Lookups of closer nodes that run at once, and that wait. */
export const MAX_LOOKUPS = 4
export const MAX_LOOKUPS_WAITING = 256
/** Records that came after their reader had stopped waiting, kept for its next try. */
export const MAX_LATE_RECORD_BYTES = 4 * MIB
/** Confirmations of records that are remembered, so that a holder is not sent the same record again. */
export const MAX_CONFIRMATIONS = 16_384
/** Heads that were read, kept so that holders need not send them again. */
export const MAX_KNOWN_HEAD_BYTES = 4 * MIB

// Records

/** A page or a head in the DHT, with its signature. */
export const MAX_RECORD_BYTES = 64 * KIB
/** How long a node keeps a record after it last received it. */
export const RECORD_LIFE_MS = 30 * DAY
/** Disk that a desktop gives to the records of strangers. */
export const STRANGER_QUOTA_BYTES = 64 * MIB
/** What a record counts toward a quota beside its value: its key, its row and its indexes. */
export const RECORD_OVERHEAD_BYTES = 256
/** A sync frame or a gossip message. Handling one must not block the process for long. */
export const MAX_FRAME_BYTES = 512 * KIB

// Scheduling

/** The first pause after a failure. It doubles with each further one. */
export const FIRST_RETRY_MS = 250
/** The longest pause between retries. */
export const LAST_RETRY_MS = 5 * MINUTE
/** Writes that share one transaction: enough to spread the cost of a sync to disk, few enough not to block. */
export const MAX_WRITES_PER_COMMIT = 256
/** Decrypted pages of a database that are kept at hand. The system caches the rest, and one decrypts in microseconds. */
export const PAGE_CACHE_BYTES = 4 * MIB
/** A database this small has every page checked at each start, in some tens of milliseconds. */
export const MAX_ALWAYS_CHECKED_BYTES = 8 * MIB
/** Parsed keys that are kept at hand. Parsing one costs as much as a signature. */
export const MAX_CACHED_KEYS = 2048
/** The letters that peers have handed over before they were expected, all together. */
export const MAX_EARLY_LETTER_BYTES = 256 * KIB

// Feeds

/** The items of one entry. With its padding, a ratchet step and its header, the entry still fits in a page. */
export const MAX_BATCH_BYTES = 52 * KIB
/** The items of one entry, by count, so that applying an entry does not block. */
export const MAX_BATCH_ITEMS = 256
/** The payload of an entry. */
export const MAX_PAYLOAD_BYTES = 59 * KIB
/** The entries of one page, before padding. */
export const MAX_PAGE_BYTES = 60 * KIB - 16
/** The open tail of a head. A longer one becomes a page. */
export const MAX_TAIL_BYTES = 8 * KIB
/** The entries of one sync frame. */
export const MAX_RUN_BYTES = 128 * KIB
/** The entries of any page, tail or frame, by count: more than fit in `MAX_RUN_BYTES`. */
export const MAX_RUN_ENTRIES = 1024
/** The feeds that one sync frame tells of. Each brings up to ten acknowledgements. */
export const MAX_FEEDS_PER_FRAME = 64
/** Entries of one feed that wait for an earlier one. What does not fit is fetched again. */
export const MAX_EARLY_BYTES_PER_FEED = 256 * KIB
/** The same, over all feeds. */
export const MAX_EARLY_BYTES = 4 * MIB
/** Gossip from one peer that waits for its commit. What does not fit is fetched by sync. */
export const MAX_PENDING_GOSSIP_BYTES = 1 * MIB
/** The same, by count, since tiny messages cost more than their bytes. */
export const MAX_PENDING_GOSSIP = 1024
/** A signal, which is neither stored nor retried. */
export const MAX_SIGNAL_BYTES = 256

/** Entries that arrive within this time share one acknowledgement. */
export const ACKNOWLEDGE_MS = 200
/** How long acknowledgements wait to go to those who need them only for pruning. */
export const FORWARD_MS = 2 * SECOND
/** How long a peer has to answer a request for entries, before another is asked. */
export const PULL_TIMEOUT_MS = 3 * SECOND
/** From a send to its record, when a reader is away. */
export const FLUSH_MS = 50
/** From a send to its record, when every reader is connected and will probably acknowledge it first. */
export const LAZY_FLUSH_MS = 750
/** How long quitting waits for records to be stored. */
export const QUIT_MS = 3 * SECOND
/** How often unacknowledged records are put again. */
export const RENEW_MS = DAY
/** The pause after a scan that found something. It doubles after each that finds nothing. */
export const FIRST_SCAN_PAUSE_MS = 2 * SECOND
/** The longest pause between scans. */
export const LAST_SCAN_PAUSE_MS = 15 * MINUTE
/** How long a scan waits for the log before it reads the members' feeds as well. */
export const LOG_FIRST_MS = 300
/** Heads that are fetched at once. */
export const MAX_PARALLEL_HEADS = 48
/** Pages of one feed that are fetched or put at once. */
export const MAX_PARALLEL_PAGES = 8

// Contacts and groups

/** How long a link can be used. */
export const LINK_LIFE_MS = 30 * DAY
/** Links that are open at once. Each is polled. */
export const MAX_OPEN_LINKS = 200
/** The least time between two steps of a ratchet. A step costs 2.3 KiB. */
export const RATCHET_STEP_MS = MINUTE
/** Unanswered invitations from one contact. */
export const MAX_INVITATIONS_PER_CONTACT = 100
/** Groups that one contact invited into, and that were never joined. Each leaves a row, shown or not. */
export const MAX_UNJOINED_GROUPS_PER_CONTACT = 1000
/** The ids of a chat's control items that are remembered, so that one which is sent again is not applied again. */
export const MAX_REMEMBERED_CONTROLS = 4096
/** Items that a contact's device drew from this one, such as a welcome, and has not acknowledged. */
export const MAX_UNACKNOWLEDGED_ANSWERS = 1000
/** The opened links of one person that are remembered. Their device hands one over with each restore. */
export const MAX_OPENED_LINKS_PER_PERSON = 8
/** The last epoch in which a group invites, since a joiner checks every header: 300 years of weekly keys. */
export const MAX_INVITING_EPOCH = 16_384
/** Headers of the log in one item of a welcome. */
export const MAX_HEADERS_PER_ITEM = 256
/** Unfinished feeds of a removed member that the boundary names. An honest member has one or two. */
export const MAX_BOUNDARY_FEEDS = 32
/** Other keys of that member that a departure gives a boundary, and the feeds of each. It must still fit in an item. */
export const MAX_EARLIER_KEYS = 3
export const MAX_EARLIER_FEEDS = 4
/** How long a kick waits for the last entries of a member who is not connected. */
export const BOUNDARY_FETCH_MS = SECOND
/** How long a member waits before opening a feed in a new epoch, since more epochs may be on their way. */
export const OPEN_FEED_MS = 150
/** How long a finished link, or a group that one is no longer in, keeps its records alive for late readers. */
export const LINGER_MS = 30 * DAY
/** How long changes that a message makes to its chat wait, to be announced together. */
export const CHAT_NOTICE_MS = 30
/** The least time between two such announcements, while messages keep coming. */
export const CHAT_NOTICE_GAP_MS = 150
/** One acknowledgement can change the status of a whole backlog, which is then reported in parts. */
export const MAX_MESSAGES_PER_NOTICE = 256

// Renewal and recovery

/** How often the keys of a chat that has seen use are renewed. */
export const RENEW_KEYS_MS = 7 * DAY
/** How long after a start renewal waits, so that it builds on what happened meanwhile. */
export const RENEWAL_START_MS = 10 * MINUTE
/** How long the second entry of a renewal waits for more members to announce their fresh keys. */
export const RENEWAL_GATHER_MS = 2 * SECOND
/** The least time between two renewals that members ask for. Each adds two entries to the log, for good. */
export const RENEWAL_REQUEST_MS = HOUR
/** How long a restored creator gives the hubs to connect before asking them for the log. */
export const RECOVERY_START_MS = 3 * SECOND
/** How long a group may stay unrecovered before its members are asked again. It grows fourfold, up to a day. */
export const FIRST_RECOVERY_PAUSE_MS = MINUTE
/** How often one session is told of all shared groups, until the count starts anew: daily at the latest. */
export const MAX_RECOVERY_ANSWERS = 20
/** Creators of one group that one member may point a restored device to. There is another after each hand-over. */
export const MAX_REFERRALS = 4
/** From a new contact, or a hub's connection, until the list of contacts in the DHT is brought up to date. */
export const CONTACT_LIST_MS = 2 * SECOND
/** The newest contacts that this list holds. They fit in one record. */
export const MAX_LISTED_CONTACTS = 1500
/** Epochs that a continuation skips, so that it sorts after those which a returning creator still opens. */
export const CONTINUATION_GAP = 100
/** How long a member who is away is waited for: in a group that was continued, and for what a lost device missed. */
export const MOVED_LINGER_MS = 366 * DAY

// Backups

/** A frame of a backup is closed at this many rows, or bytes, so that neither side blocks or grows. */
export const BACKUP_FRAME_ROWS = 1000
export const BACKUP_FRAME_BYTES = 512 * KIB
/** A frame that a backup may hold: the above in three-byte characters, and one more row. */
export const MAX_BACKUP_FRAME_BYTES = 8 * MIB
/** A file that the page of an exported chat holds. A browser does not open a page with a much larger one. */
export const MAX_EMBEDDED_FILE_BYTES = 100 * MIB
/** Daily backups that stay in their folder. */
export const DAILY_BACKUPS_KEPT = 3

// Files

/** One file. */
export const MAX_FILE_BYTES = 2048 * MIB
/** A file that travels with its message, and so arrives while its sender is away. */
export const MAX_INLINE_FILE_BYTES = MIB
/** A picture, which is held in memory while its location is removed. A 200-megapixel photo has about half. */
export const MAX_PHOTO_BYTES = 128 * MIB
/** A side of a picture, as its sender states it. */
export const MAX_PICTURE_PIXELS = 2 ** 31
/** The name of a file, before it is made safe. File systems allow 255. */
export const MAX_FILE_NAME_CHARS = 1024
/** The longer side of a preview: about the size of a picture in a bubble. */
export const PREVIEW_PIXELS = 480
/** The JPEG quality of a preview, in percent. */
export const PREVIEW_QUALITY = 70
/** A preview. One of pure noise has about half. */
export const MAX_PREVIEW_BYTES = 256 * KIB
/** A part of what travels with a message. It nearly fills an entry. */
export const PARCEL_PART_BYTES = 51 * KIB
/** What is encrypted and checked at once. The hashes of the largest file take as much as one chunk. */
export const FILE_CHUNK_BYTES = 256 * KIB
/** One request for a stretch of a file: the least, which is for slow lines, and the most. */
export const MIN_RANGE_BYTES = 8 * KIB
export const MAX_RANGE_BYTES = MAX_FRAME_BYTES
/** Such requests under way for one file, so that the line is busy while the next is being made. */
export const RANGES_IN_FLIGHT = 4
/** How long a file may queue on the line, and so how long chat may wait behind it. */
export const FILE_QUEUE_MS = 50
/** Files that are fetched at once. Further ones wait their turn. */
export const MAX_PARALLEL_FETCHES = 3
/** How often a fetch syncs to disk and reports its progress. */
export const FILE_PROGRESS_MS = 200

// JSON-RPC

/** One line. The longest honest one is a pasted mail, with every character escaped. */
export const MAX_REQUEST_BYTES = 2 * MIB
/** Requests that are under way at once. Further ones are read when these have been answered. */
export const MAX_PENDING_REQUESTS = 1024
