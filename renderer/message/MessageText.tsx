import { type MouseEvent, type ReactNode, useState } from 'react'
import { call } from '../app/bridge.ts'
import { t } from '../i18n/translate.ts'
import { isMe, personOf } from '../people/store.ts'
import { parseMarkup, type Span } from './markup.ts'

/** A longer text is folded, so that a few of them neither fill the window nor slow it. */
const FOLD_CHARS = 2500

function browse(event: MouseEvent<HTMLAnchorElement>): void {
  event.preventDefault()
  call('desktop.browse', { url: event.currentTarget.href })
}

function draw(span: Span, key: number): ReactNode {
  switch (span.kind) {
    case 'text':
      return span.text
    case 'bold':
      return <strong key={key}>{span.spans.map(draw)}</strong>
    case 'italic':
      return <em key={key}>{span.spans.map(draw)}</em>
    case 'code':
    case 'block':
      return (
        <code key={key} dir="ltr" data-block={span.kind === 'block'}>
          {span.text}
        </code>
      )
    case 'link':
      return (
        <a key={key} dir="ltr" href={span.href} title={span.href} draggable={false} onClick={browse}>
          {span.text}
        </a>
      )
    case 'mention':
      return (
        <bdi key={key} className="mention" data-me={isMe(span.person)}>
          {span.text}
        </bdi>
      )
  }
}

export function MessageText({ text, mentions = [] }: { text: string; mentions?: string[] }): ReactNode {
  const [unfolded, unfold] = useState(false)
  const folded = !unfolded && text.length > FOLD_CHARS
  const spans = parseMarkup(folded ? text.slice(0, FOLD_CHARS).toWellFormed() : text, mentions.map(personOf))
  // An address that the fold has cut leads elsewhere.
  if (folded && spans.at(-1)?.kind === 'link') spans.pop()
  return (
    <p className="message-text" dir="auto">
      {spans.map(draw)}
      {folded && (
        <>
          {'… '}
          <button type="button" className="text-button" onClick={() => unfold(true)}>
            {t('message.readMore')}
          </button>
        </>
      )}
    </p>
  )
}
