import './chats.css'
import {
  Archive,
  ChevronLeft,
  ClipboardPaste,
  MessageCircle,
  NotebookPen,
  Radio,
  Settings,
  SquarePen,
  UserPlus,
  Users,
} from 'lucide-react'
import { type ReactNode, useDeferredValue, useState } from 'react'
import { call } from '../app/bridge.ts'
import { commands } from '../app/commands.tsx'
import { openChat, useNavigation } from '../app/navigation.ts'
import { AddChannel } from '../channels/AddChannel.tsx'
import { formatNumber, t } from '../i18n/translate.ts'
import { Connection } from '../network/Connection.tsx'
import { useContacts } from '../people/store.ts'
import { SearchField } from '../search/SearchField.tsx'
import { SearchResults } from '../search/SearchResults.tsx'
import { type Actions, IconButton } from '../ui/Button.tsx'
import { moveFocus } from '../ui/focus.ts'
import { showOverlay } from '../ui/overlays.tsx'
import { anchorAt, showMenu } from '../ui/Popover.tsx'
import { showContacts } from './ChatPicker.tsx'
import { ChatRow } from './ChatRow.tsx'
import { sortChats, useChats } from './store.ts'

/** More than fill a tall window. These are drawn at once, and the rest of a long list when there is time. */
const FIRST_ROWS = 24

/** The ways to start a chat. */
function newChatActions(hasContacts: boolean): Actions {
  return [
    hasContacts && { label: t('chats.toContact'), icon: MessageCircle, run: showContacts },
    { label: t('command.invite'), icon: UserPlus, run: commands.invite },
    { label: t('command.open-link'), icon: ClipboardPaste, run: commands['open-link'] },
    { label: t('command.new-group'), icon: Users, run: commands['new-group'] },
    { label: t('channels.add'), icon: Radio, run: () => showOverlay(<AddChannel />) },
    {
      label: t('chats.noteToSelf'),
      icon: NotebookPen,
      run: async () => openChat((await call('chats.noteToSelf', {})).chat),
    },
  ]
}

function ChatList(): ReactNode {
  const [wantsArchive, showArchive] = useState(false)
  const rows = useDeferredValue(Infinity, FIRST_ROWS)
  const chats = sortChats(useChats().chats)
  const archived = chats.filter((chat) => chat.archived)
  const inArchive = wantsArchive && archived.length > 0
  if (chats.length === 0) return <p className="empty">{t('chats.none')}</p>
  return (
    <>
      {archived.length > 0 && (
        <button
          type="button"
          className="row archive-row"
          aria-pressed={inArchive}
          onClick={() => showArchive(!inArchive)}
        >
          {inArchive ? <ChevronLeft className="mirrored" /> : <Archive />}
          {t('chats.archived')}
          <small>{formatNumber(archived.length)}</small>
        </button>
      )}
      <ul>
        {(inArchive ? archived : chats.filter((chat) => !chat.archived)).slice(0, rows).map((chat) => (
          <ChatRow key={chat.id} chat={chat} />
        ))}
      </ul>
    </>
  )
}

export function Sidebar(): ReactNode {
  const searching = useNavigation((state) => state.query.trim() !== '' || state.within !== undefined)
  const hasContacts = useContacts().length > 0
  return (
    <nav
      className="sidebar"
      aria-label={t('chats.title')}
      onKeyDown={(event) => moveFocus(event, 'input, .sidebar-list button')}
    >
      <div className="bar">
        <h1>{t('chats.title')}</h1>
        <IconButton
          label={t('chats.new')}
          icon={SquarePen}
          aria-haspopup="menu"
          onClick={(event) => showMenu(anchorAt(event.currentTarget), t('chats.new'), newChatActions(hasContacts))}
        />
        <IconButton label={t('command.settings')} icon={Settings} onClick={commands.settings} />
      </div>
      <SearchField />
      <div className="sidebar-list">{searching ? <SearchResults /> : <ChatList />}</div>
      <Connection />
    </nav>
  )
}
