import { Forward, Timer } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Message } from '../../core/api/schema/index.ts'
import { openChat } from '../app/navigation.ts'
import { ClaimedHeading, ClaimedText } from '../channels/ChannelMessage.tsx'
import { Attachment } from '../files/Attachment.tsx'
import { formatMoment, formatTime } from '../i18n/format.ts'
import { t } from '../i18n/translate.ts'
import { hueOf } from '../people/Avatar.tsx'
import { PersonName } from '../people/PersonName.tsx'
import { isMe, nameOrYou } from '../people/store.ts'
import { hasContent } from './content.ts'
import { MessageText } from './MessageText.tsx'
import { isOnlyEmoji } from './only-emoji.ts'
import { Quote } from './Quote.tsx'
import { StatusMark } from './StatusMark.tsx'
import { summarize, summarizeText } from './summary.ts'

function Replied({ chat, to }: { chat: string; to: NonNullable<Message['replyTo']> }): ReactNode {
  if (!to.author) return <Quote text={t('message.quoteMissing')} />
  return (
    <button type="button" className="quote-button" title={t('message.toQuoted')} onClick={() => openChat(chat, to.id)}>
      <Quote author={to.author} text={to.text ? summarizeText(to.text) : t('message.deleted')} />
    </button>
  )
}

function Facts({ message }: { message: Message }): ReactNode {
  return (
    <span className="message-facts">
      {message.edited && hasContent(message) && <span>{t('message.edited')}</span>}
      {message.expiresAt && (
        <Timer role="img" aria-label={t('message.disappears', { time: formatMoment(message.expiresAt) })} />
      )}
      <time>{formatTime(message.sentAt)}</time>
      <StatusMark message={message} />
    </span>
  )
}

function lookOf(message: Message): 'placeholder' | 'emoji' | undefined {
  if (!hasContent(message)) return 'placeholder'
  const { text = '', file, replyTo, forwarded } = message
  return !file && !replyTo && !forwarded && isOnlyEmoji(text) ? 'emoji' : undefined
}

export function Bubble({ message, named }: { message: Message; named: boolean }): ReactNode {
  const { author, text, file, replyTo, claims } = message
  return (
    <div className="bubble" data-look={lookOf(message)}>
      {named && !isMe(author) ? (
        <span className="message-author" style={hueOf(author)}>
          <PersonName id={author} />
        </span>
      ) : (
        <span className="visually-hidden">{nameOrYou(author)}</span>
      )}
      {message.forwarded && hasContent(message) && (
        <span className="message-forwarded">
          <Forward className="mirrored" /> {t('message.forwarded')}
        </span>
      )}
      {replyTo && hasContent(message) && <Replied chat={message.chat} to={replyTo} />}
      {claims && <ClaimedHeading claims={claims} />}
      {file && <Attachment message={message} file={file} />}
      <div className="message-body">
        {claims ? (
          <ClaimedText text={text} claims={claims} />
        ) : hasContent(message) ? (
          text && <MessageText text={text} mentions={message.mentions} />
        ) : (
          <p>{summarize(message)}</p>
        )}
        <Facts message={message} />
      </div>
    </div>
  )
}
