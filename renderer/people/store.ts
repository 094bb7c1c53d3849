import { create } from 'zustand'
import { CHANNEL_HOLDER } from '../../core/api/schema/holder.ts'
import type { Person } from '../../core/api/schema/index.ts'
import { on } from '../app/bridge.ts'
import { withoutDirectionControls } from '../i18n/bidi.ts'
import { t } from '../i18n/translate.ts'

/** A component that shows names calls this, so that it is drawn again when one changes. */
export const usePeople = create<{ me: string; people: Record<string, Person> }>(() => ({ me: '', people: {} }))

export function rememberPeople(changed: Person[]): void {
  const byId = Object.fromEntries(changed.map((person) => [person.id, person]))
  usePeople.setState(({ people }) => ({ people: { ...people, ...byId } }))
}

export function followPeople(): void {
  on('people.changed', ({ people }) => rememberPeople(people))
}

export function isMe(id: string | undefined): boolean {
  return id === usePeople.getState().me
}

export function isSuperseded(): boolean {
  return personOf(usePeople.getState().me).superseded === true
}

export function personOf(id: string): Person {
  return usePeople.getState().people[id] ?? { id, name: id === CHANNEL_HOLDER ? t('channels.holder') : '' }
}

/** The nickname or the name, with a tag where someone else's looks the same. */
export function displayName({ name, nickname, tag }: Person): string {
  const shown = withoutDirectionControls(nickname ?? name) || t('people.unknown')
  return tag ? `${shown} #${tag}` : shown
}

export function nameOf(id: string): string {
  return displayName(personOf(id))
}

export function nameOrYou(id: string): string {
  return isMe(id) ? t('people.you') : nameOf(id)
}

/** The contacts that can be invited, by name. */
export function useContacts(): Person[] {
  return Object.values(usePeople().people)
    .filter((person) => person.contact && person.name && !person.blocked && !isMe(person.id))
    .sort((a, b) => displayName(a).localeCompare(displayName(b)))
}
