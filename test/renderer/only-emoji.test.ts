import emoji from 'emojibase-data/en/data.json' with { type: 'json' }
import { expect, test } from 'vitest'
import { isOnlyEmoji } from '../../renderer/message/only-emoji.ts'

test('every emoji that Unicode recommends counts as one', () => {
  const all = emoji
    .flatMap((each) => [each, ...(each.skins ?? [])])
    .map((each) => each.emoji)
    .filter((each) => /^\p{RGI_Emoji}$/v.test(each))
  expect(all.length).toBeGreaterThan(3000)
  expect(all.filter((each) => !isOnlyEmoji(each) || !isOnlyEmoji(`🙂 ${each}🙂`))).toEqual([])
  expect(all.filter((each) => isOnlyEmoji(`🙂🙂🙂${each}`) && !/^\p{Emoji_Modifier}/u.test(each))).toEqual([])
})

test.each(['', ' ', '1', '123', '#', '©', 'ok 🙂', '🙂.', '\u200d', '🇩'])('%j is not only emoji', (text) => {
  expect(isOnlyEmoji(text)).toBe(false)
})
