/** Emoji by their shape, after UTS #51. `\p{RGI_Emoji}` lists them all, and compiling it stalls the page. */
const FLAG = String.raw`\p{Regional_Indicator}{2}`
const STYLED = String.raw`\p{Emoji}(?:\p{Emoji_Modifier}|\uFE0F\u20E3?)`
const PLAIN = String.raw`(?!\p{Regional_Indicator})\p{Emoji_Presentation}[\u{E0020}-\u{E007F}]*`
const PART = `(?:${STYLED}|${PLAIN})`
const ONLY_EMOJI = new RegExp(String.raw`^(?:(?:${FLAG}|${PART}(?:\u200D${PART})*)\s?){1,3}$`, 'u')

/** Up to three emoji and nothing else, which are drawn large. */
export function isOnlyEmoji(text: string): boolean {
  return text.length < 48 && ONLY_EMOJI.test(text)
}
