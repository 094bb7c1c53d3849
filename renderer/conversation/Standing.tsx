import { MonitorCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Chat } from '../../core/api/schema/index.ts'
import { call } from '../app/bridge.ts'
import { deleteAction } from '../chats/actions.ts'
import { partnerOf } from '../chats/store.ts'
import { formatList } from '../i18n/format.ts'
import { t } from '../i18n/translate.ts'
import { blockAction } from '../people/PersonCard.tsx'
import { isSuperseded, nameOf, nameOrYou, personOf } from '../people/store.ts'
import { confirm } from '../ui/ask.tsx'
import { type Action, Button } from '../ui/Button.tsx'

function Note({ text, action, children }: { text: string; action?: Action | false; children?: ReactNode }): ReactNode {
  return (
    <div className="standing">
      <p role="status">{text}</p>
      {(action || children) && (
        <div className="actions">
          {action && <Button onClick={() => action.run()}>{action.label}</Button>}
          {children}
        </div>
      )}
    </div>
  )
}

function Answers({
  no,
  yes,
  labels = [t('groups.decline'), t('groups.accept')],
}: {
  no(): unknown
  yes(): unknown
  labels?: string[]
}): ReactNode {
  return (
    <>
      <Button onClick={no}>{labels[0]}</Button>
      <Button look="primary" onClick={yes}>
        {labels[1]}
      </Button>
    </>
  )
}

function Offer({ chat, offer }: { chat: string; offer: NonNullable<Chat['offer']> }): ReactNode {
  const [name, stay] = [nameOf(offer.creator), t('continue.stay')]
  return (
    <Note text={t('continue.offer', { name, members: formatList(offer.members.map(nameOrYou)) })}>
      <Answers
        labels={[stay, t('continue.follow')]}
        no={() =>
          confirm({
            title: stay,
            body: t('continue.stayBody', { name }),
            action: stay,
            run: () => call('groups.stay', { chat }),
          })
        }
        yes={() => call('groups.follow', { chat })}
      />
    </Note>
  )
}

function reclaimAction(): Action {
  const action = t('reclaim.action')
  const run = (): void =>
    confirm({ title: action, body: t('reclaim.body'), action, run: () => call('profile.reclaim', {}) })
  return { label: action, icon: MonitorCheck, run }
}

/** Says why a chat is not simply open for writing, and offers the way on. */
export function Standing({ chat }: { chat: Chat }): ReactNode {
  const partner = personOf(partnerOf(chat) ?? '')
  const name = nameOf(chat.creator ?? '')
  if (isSuperseded()) return <Note text={t('standing.superseded')} action={reclaimAction()} />
  if (chat.offer) return <Offer chat={chat.id} offer={chat.offer} />
  if (chat.problem) return <Note text={t(`problem.${chat.problem}`)} action={deleteAction(chat)} />
  if (partner.blocked)
    return <Note text={t('standing.blocked', { name: nameOf(partner.id) })} action={blockAction(partner)} />
  if (chat.channel && chat.state === 'ended') return <Note text={t('channels.ended')} action={deleteAction(chat)} />
  switch (chat.state) {
    case 'active':
      if (chat.recovering)
        return <Note text={t(`standing.recovering.${chat.kind === 'direct' ? 'direct' : 'group'}`)} />
      return chat.successor && <Note text={t('standing.successor', { name: nameOf(chat.successor) })} />
    case 'pending':
      return <Note text={chat.kind === 'direct' ? t('standing.linkPending') : t('standing.joining', { name })} />
    case 'invited':
      if (chat.kind === 'direct') {
        return (
          <Note text={t('standing.asked', { name: nameOf(partner.id) })}>
            <Answers
              no={() => call('people.decline', { chat: chat.id })}
              yes={() => call('people.accept', { chat: chat.id })}
            />
          </Note>
        )
      }
      return chat.invitations?.map(({ creator, name: group }) => (
        <Note key={creator} text={t('standing.invited', { name: nameOf(creator), group })}>
          <Answers
            no={() => call('groups.decline', { chat: chat.id, creator })}
            yes={() => call('groups.accept', { chat: chat.id, creator })}
          />
        </Note>
      ))
    default:
      return <Note text={t(`standing.${chat.state}`, { name })} action={deleteAction(chat)} />
  }
}
