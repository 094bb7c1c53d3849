import { create } from 'zustand'
import type { AppState } from '../../preload/desktop-api.ts'
import { followChats, rememberChats } from '../chats/store.ts'
import { followDrafts, saveDrafts } from '../composer/drafts.ts'
import { followTyping } from '../conversation/typing.ts'
import { setLanguage } from '../i18n/translate.ts'
import { followNetwork } from '../network/store.ts'
import { followPeople, rememberPeople, usePeople } from '../people/store.ts'
import { followPreferences, loadSettings } from '../settings/store.ts'
import { followMessages } from '../timeline/store.ts'
import { call, on } from './bridge.ts'

/** `loaded` is set once the stores hold what the first paint of the workspace needs. */
export const useApp = create<{ app?: AppState; loaded: boolean }>(() => ({ loaded: false }))

/** A page sees one profile open, and is replaced when that closes. */
async function loadProfile(): Promise<void> {
  followPeople()
  followChats()
  followMessages()
  followDrafts()
  followTyping()
  const { me, people, chats } = await call('app.overview', {})
  usePeople.setState({ me: me.id })
  rememberPeople([...people, me])
  rememberChats(chats)
  useApp.setState({ loaded: true })
  followNetwork()
  loadSettings()
}

function apply(app: AppState): void {
  setLanguage(app.language)
  useApp.setState({ app })
}

export async function followApp(): Promise<void> {
  on('app.changed', apply)
  // `beforeunload` would be too late: a call that is made while the page is being torn down may be lost.
  on('desktop.closing', () => {
    saveDrafts()
    call('desktop.close', {})
  })
  followPreferences()
  loadProfile()
  apply(await call('app.state', {}))
}
