import { create } from 'zustand'
import type { Chat } from '../../core/api/schema/index.ts'
import { on } from '../app/bridge.ts'
import { isMe, isSuperseded, personOf } from '../people/store.ts'

export const useChats = create<{ chats: Record<string, Chat> }>(() => ({ chats: {} }))

export function rememberChats(changed: Chat[]): void {
  const byId = Object.fromEntries(changed.map((chat) => [chat.id, chat]))
  useChats.setState(({ chats }) => ({ chats: { ...chats, ...byId } }))
}

export function followChats(): void {
  on('chats.changed', ({ chats }) => rememberChats(chats))
  on('chats.removed', ({ ids }) =>
    useChats.setState(({ chats }) => ({
      chats: Object.fromEntries(Object.entries(chats).filter(([id]) => !ids.includes(id))),
    })),
  )
}

/** The pinned ones first, then the most recently active. */
export function sortChats(chats: Record<string, Chat>): Chat[] {
  return Object.values(chats).sort((a, b) => Number(b.pinned ?? 0) - Number(a.pinned ?? 0) || b.activeAt - a.activeAt)
}

/** The other person of a 1:1 chat. */
export function partnerOf(chat: Chat): string | undefined {
  return chat.kind === 'direct' ? chat.members.find(({ id }) => !isMe(id))?.id : undefined
}

export function isNoteToSelf(chat: Chat): boolean {
  return chat.kind === 'direct' && chat.state === 'active' && !partnerOf(chat)
}

/** One may write to a contact before the link is answered, and to a group only once one is in it. */
export function canWrite(chat: Chat): boolean {
  const partner = partnerOf(chat)
  if (isSuperseded() || chat.problem || (partner && personOf(partner).blocked)) return false
  return chat.state === 'active' || (chat.state === 'pending' && chat.kind === 'direct')
}
