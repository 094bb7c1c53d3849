/** Each everyday step, one at a time, through JSON-RPC and through the library. The slowest comes first. */
import { writeFile } from 'node:fs/promises'
import sharp from 'sharp'
import type { Api, Chat, Message } from '../../core/api/schema/index.ts'
import { openCoterie } from '../../core/index.ts'
import { KIB } from '../../core/limits.ts'
import { LOOPBACK, PASSPHRASE, type Peer } from '../../scripts/processes.ts'
import { befriend, formGroup } from '../../test/support/steps.ts'
import { type Figure, median, type Report } from '../support/figures.ts'
import { chatBecomes, notified, repeated, type Stage, sendMany, text, texts, timed } from '../support/stage.ts'

const ROUNDS = 30
const HISTORY = 2000

interface Scene {
  me: Api
  /** The other member, who sees what is done. */
  other: Peer
  chat: string
  /** Of a text of one's own that the other has, new for each round. */
  id: string
  round: number
  /** Inputs, made before the clock starts. */
  files: { small: string; photo: string; pictures: string[] }
}
type Step = (scene: Scene) => Promise<unknown>

/** Done when the call has returned and the other member shows its effect on a message. */
const shown =
  (act: Step, shows: (message: Message, scene: Scene) => unknown): Step =>
  (scene) =>
    Promise.all([
      notified(scene.other, 'messages.changed', ({ messages }) => messages.some((message) => shows(message, scene))),
      act(scene),
    ])

const shownInChat =
  (act: Step, shows: (chat: Chat, scene: Scene) => boolean): Step =>
  (scene) =>
    Promise.all([chatBecomes(scene.other, scene.chat, (chat) => shows(chat, scene)), act(scene)])

const arrives = (act: Step): Step => shown(act, ({ id, kind }, scene) => id > scene.id && kind !== 'notice')

const STEPS: Record<string, Step> = {
  'a text': arrives(({ me, chat }) => me.call('messages.send', { chat, text: text() })),
  'a text of 32 KiB': arrives(({ me, chat }) => me.call('messages.send', { chat, text: text(32 * KIB) })),
  'a reply with a mention': arrives(({ me, other, chat, id }) =>
    me.call('messages.send', { chat, text: text(), replyTo: id, mentions: [other.id] }),
  ),
  'a forward': arrives(({ me, chat, id }) => me.call('messages.forward', { chat, id, to: chat })),
  'a file of 100 KiB': arrives(({ me, chat, files }) => me.call('files.send', { chat, path: files.small })),
  'a photo of 12 megapixels': arrives(({ me, chat, files }) => me.call('files.send', { chat, path: files.photo })),
  'a reaction': shown(
    ({ me, chat, id }) => me.call('messages.react', { chat, id, emoji: '👍' }),
    ({ id, reactions }, scene) => id === scene.id && reactions,
  ),
  'an edit': shown(
    ({ me, chat, id }) => me.call('messages.edit', { chat, id, text: text() }),
    ({ id, edited }, scene) => id === scene.id && edited,
  ),
  'a deletion for everyone': shown(
    ({ me, chat, id }) => me.call('messages.delete', { chat, id, forEveryone: true }),
    ({ id, kind }, scene) => id === scene.id && kind === 'deleted',
  ),
  'a new timer': shown(
    ({ me, chat, round }) => me.call('chats.setTimer', { chat, seconds: 86_400 + round }),
    ({ kind }) => kind === 'notice',
  ),
  'a new name for the group': shownInChat(
    ({ me, chat, round }) => me.call('groups.rename', { chat, name: `Round ${round}` }),
    ({ name }, { round }) => name === `Round ${round}`,
  ),
  'a new name': ({ me, other, round }) =>
    Promise.all([
      notified(other, 'people.changed', ({ people }) => people.some(({ name }) => name === `Name ${round}`)),
      me.call('profile.update', { name: `Name ${round}` }),
    ]),
  'a new picture': ({ me, other, round, files }) =>
    Promise.all([
      notified(other, 'people.changed', () => true),
      me.call('profile.update', { picture: files.pictures[round] }),
    ]),
  'a new group': ({ me }) => me.call('groups.create', { name: 'New' }),
  'a new link': ({ me }) => me.call('links.create', {}),
  'a draft': ({ me, chat }) => me.call('chats.update', { chat, draft: text() }),
  'a nickname': ({ me, other, round }) => me.call('people.update', { person: other.id, nickname: `Nick ${round}` }),
  'a deletion for oneself': ({ me, chat, id }) => me.call('messages.delete', { chat, id }),
  'the details of a message': ({ me, chat, id }) => me.call('messages.details', { chat, id }),
  'the messages around one': ({ me, chat, id }) => me.call('messages.list', { chat, around: id }),
  'a search': ({ me }) => me.call('messages.search', { query: 'train lake' }),
  'a safety number': ({ me, other }) => me.call('people.safetyNumber', { person: other.id }),
  'the state of the network': ({ me }) => me.call('network.status', {}),
}

function noise(width: number, height: number, mean: number): Promise<Buffer> {
  const create = {
    width,
    height,
    channels: 3,
    background: 'black',
    noise: { type: 'gaussian', mean, sigma: 4 },
  } as const
  return sharp({ create }).jpeg().toBuffer()
}

async function makeFiles(stage: Stage): Promise<Scene['files']> {
  const [small, photo] = [stage.path('small.txt'), stage.path('photo.jpg')]
  await writeFile(small, text(100 * KIB))
  await writeFile(photo, await noise(4000, 3000, 128))
  const picture = async (n: number): Promise<string> => (await noise(256, 256, 100 + n)).toString('base64')
  return { small, photo, pictures: await repeated(ROUNDS, picture) }
}

async function timesOf(stage: Stage, me: Api, files: Scene['files']): Promise<Map<string, number[]>> {
  const other = await stage.peer()
  await befriend(me, other)
  const chat = await formGroup('Everyday', me, [other])
  await sendMany(me, chat, texts(HISTORY))
  const times = new Map<string, number[]>()
  for (const [name, step] of Object.entries(STEPS)) {
    const samples = await repeated(ROUNDS, async (round) => {
      const words = text()
      const there = notified(other, 'messages.changed', ({ messages }) => messages.some(({ text }) => text === words))
      const [{ id }] = await Promise.all([me.call('messages.send', { chat, text: words }), there])
      return timed(() => step({ me, other, chat, id, round, files }))
    })
    times.set(name, samples)
  }
  await other.stop()
  return times
}

export async function measure(stage: Stage, report: Report): Promise<void> {
  await stage.startHubs(2)
  const files = await makeFiles(stage)
  const served = await timesOf(stage, await stage.peer(), files)
  const network = { listen: [LOOPBACK], hubs: stage.hubs, discovery: false }
  const library = await openCoterie({ directory: stage.path('library'), lock: { passphrase: PASSPHRASE }, network })
  const direct = await timesOf(stage, library, files).finally(() => library.close())
  const figures = [...served].map(
    ([name, samples]): Figure => ({
      name,
      unit: 'ms',
      samples,
      beside: { name: 'library', samples: direct.get(name) ?? [] },
    }),
  )
  for (const figure of figures.sort((a, b) => median(b.samples) - median(a.samples))) report(figure)
}
