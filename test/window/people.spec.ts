import { befriend, chatOf, expect, formGroup, reaches, test } from './support/peers.ts'
import { drawPicture, screenOf, shoot } from './support/screen.ts'

test('people and groups', async ({ launch, peer, folder }) => {
  const [ana, ben, mara, cyrillic] = await Promise.all([
    launch({ name: 'Ana' }),
    peer('Ben'),
    peer('Mara'),
    peer('\u041cara'),
  ])
  const [me] = await Promise.all([ben, mara, cyrillic].map((guest) => befriend(ana, guest)))
  const { page, button, dialog, details, timeline, composer, ...ui } = screenOf(ana)
  const anaAtBen = async () => (await ben.call('people.list', {})).find(({ id }) => id === me)
  const picture = await drawPicture(ana, folder())
  await ui.resize(1200, 760)
  let chat = ''

  await test.step('a new group invites the chosen contacts, and an invitation can be withdrawn', async () => {
    await button('New chat').click()
    await ui.choose('New group')
    await page.getByLabel('Group name').fill('Choir')
    await expect(dialog.getByRole('checkbox')).toHaveCount(3)
    for (const box of await dialog.getByRole('checkbox').all()) await box.check()
    await button('Create group').click()
    await expect(timeline).toContainText('You created the group')
    chat = (await ana.call('chats.list', {})).find(({ kind }) => kind === 'group').id
    await ui.send('Who is in?')
    for (const member of [mara, cyrillic]) {
      await reaches(member, chat, 'invited')
      await member.call('groups.accept', { chat })
    }
    await button('Details').click()
    await button('Withdraw the invitation of Ben').click()
    await expect(details.getByRole('heading', { name: '3 members' })).toBeVisible()
    await expect(details).not.toContainText('Ben')
  })

  await test.step('editing is offered only for what was written since the last join', async () => {
    await composer.press('ArrowUp')
    await expect(composer).toHaveValue('')
    await ui.send('Welcome')
    for (const [text, offered] of [
      ['Who is in?', false],
      ['Welcome', true],
    ] as const) {
      await ui.message(text).locator('time').click({ button: 'right' })
      await expect(page.getByRole('menuitem', { name: 'Copy text' })).toBeVisible()
      await expect(page.getByRole('menuitem', { name: 'Edit' })).toBeVisible({ visible: offered })
      await ui.dismiss()
    }
  })

  await test.step('names that look alike are told apart', async () => {
    await expect(details.locator('.tag')).toHaveCount(2)
    expect(new Set(await details.locator('.tag').allTextContents()).size).toBe(2)
    await expect(timeline.getByText(/ara #\w+.* joined/)).toHaveCount(2)
  })

  await test.step('the creator renames the group, gives it a picture, and ends it', async () => {
    await button('Rename group').click()
    await page.getByLabel('Group name').fill('Night choir')
    await button('Save').click()
    await expect(timeline).toContainText('You renamed the group to “Night choir”')
    await details.locator('input[type=file]').setInputFiles(picture)
    await expect(ui.chat('Night choir').locator('img')).toHaveJSProperty('naturalWidth', 256)
    await expect.poll(async () => (await chatOf(mara, chat)).picture).toBeDefined()
    await button('End group').click()
    await button('End group', dialog).click()
    await expect(page.getByText('This group has ended')).toBeVisible()
    await expect(composer).toBeHidden()
  })

  await test.step('an invitation names its sender and can be declined; a member can leave', async () => {
    const declined = await ben.call('groups.create', { name: 'Chess' })
    await ben.call('groups.invite', { ...declined, person: me })
    await ui.open('Chess')
    await expect(page.getByText('Ben invited you to “Chess”')).toBeVisible()
    await button('Decline').click()
    await expect.poll(async () => (await chatOf(ben, declined.chat)).invited ?? []).toEqual([])
    await formGroup('Poker', ben, [ana])
    await ui.open('Poker')
    await button('Details').click()
    await expect(button('Add people')).toBeHidden()
    await button('Leave group').click()
    await button('Leave group', dialog).click()
    await expect(page.getByText('You left this group')).toBeVisible()
  })

  await test.step('invitations to two branches of a group are both shown', async () => {
    await befriend(ben, mara)
    const split = await formGroup('Darts', ben, [mara])
    await mara.call('groups.continue', { chat: split })
    await ben.call('groups.invite', { chat: split, person: me })
    await ui.open('Darts')
    await mara.call('groups.invite', { chat: split, person: me })
    await expect(button('Accept')).toHaveCount(2)
    await shoot(ana, 'two-invitations')
    await button('Accept').last().click()
    await expect.poll(() => chatOf(ana, split)).toMatchObject({ state: 'active', creator: mara.id })
  })

  await test.step("one's own name and picture reach contacts", async () => {
    await ui.settings('Profile')
    await page.getByLabel('Your name').fill('Ana Lu')
    await button('Save').click()
    await dialog.locator('input[type=file]').setInputFiles(picture)
    await expect(dialog.locator('img')).toBeVisible()
    await expect.poll(anaAtBen).toMatchObject({ name: 'Ana Lu', picture: expect.any(String) })
    await button('Change picture').click()
    await ui.choose('Remove picture')
    await expect.poll(anaAtBen).not.toHaveProperty('picture')
    await ui.dismiss()
  })

  await test.step('the dialog of a link closes once the link is used', async () => {
    await button('New chat').click()
    await ui.choose('Invite someone')
    const link = await dialog.getByRole('textbox', { name: 'Link' }).inputValue()
    await ben.call('links.open', { link })
    await expect(dialog).toBeHidden()
  })

  await test.step('a safety number, the verified mark and a nickname', async () => {
    await ui.open('Ben')
    await button('Details').click()
    await button('Safety number').click()
    const { number } = await ben.call('people.safetyNumber', { person: me })
    await expect(dialog).toContainText(number.match(/\d{5}/g).join(' '))
    await page.getByRole('switch', { name: 'The numbers match' }).click()
    await ui.dismiss()
    await expect(ui.chat('Ben').getByRole('img', { name: 'Verified' })).toBeVisible()
    await button('Nickname').click()
    await dialog.getByRole('textbox').fill('Benji')
    await button('Save').click()
    await expect(page.getByRole('heading', { level: 2, name: 'Benji' })).toBeVisible()
  })

  await test.step('blocking takes the composer away until it is undone', async () => {
    await button('Block').click()
    await button('Block', dialog).click()
    await expect(page.getByText('You blocked Benji')).toBeVisible()
    await expect(composer).toBeHidden()
    await ui.settings('Privacy')
    await button('Unblock', dialog).click()
    await ui.dismiss()
    await expect(composer).toBeVisible()
  })
})
