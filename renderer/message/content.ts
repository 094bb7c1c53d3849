import type { Message } from '../../core/api/schema/index.ts'
import { useChats } from '../chats/store.ts'
import { isMe } from '../people/store.ts'

/** It is something that a person wrote, rather than a notice or a placeholder. */
export function hasContent({ kind }: Message): boolean {
  return kind === 'text' || kind === 'file'
}

export function canEdit({ chat, author, text, forwarded, order }: Message): boolean {
  const { kind, editableFrom } = useChats.getState().chats[chat] ?? {}
  const hasSameReaders = kind !== 'group' || (editableFrom !== undefined && order >= editableFrom)
  return isMe(author) && text !== undefined && !forwarded && hasSameReaders
}
