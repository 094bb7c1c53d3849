import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { PASSPHRASE } from './support/launch.ts'
import { befriend, chatOf, expect, formGroup, received, test } from './support/peers.ts'
import { screenOf, shoot } from './support/screen.ts'

const BACKUP_PASSPHRASE = 'a passphrase for the backup'

function saveAs({ app }, filePath) {
  return app.evaluate(({ dialog }, filePath) => {
    dialog.showSaveDialog = async () => ({ canceled: false, filePath })
  }, filePath)
}

test('back up, restore on a second device, then change the passphrase, lock and erase', async ({
  launch,
  peer,
  folder,
}) => {
  const [first, ben] = await Promise.all([launch({ name: 'Ana' }), peer('Ben')])
  const ana = await befriend(first, ben)
  await ben.call('messages.send', { chat: ana, text: 'Before the backup' })
  const path = join(folder(), 'ana.backup')
  const old = screenOf(first)
  await old.open('Ben')
  await expect(old.message('Before the backup')).toBeVisible()
  await old.settings('Your data')
  await shoot(first, 'backup-data')
  await old.button('Back up now').click()
  await old.dialog.getByLabel('Passphrase of the backup').fill(BACKUP_PASSPHRASE)
  await old.dialog.getByLabel('Type it again').fill(BACKUP_PASSPHRASE)
  await saveAs(first, path)
  await old.button('Choose where…').click()
  await expect(first.page.getByText(/Saved in/)).toBeVisible()

  const daily = folder()
  await old.dialog.getByText('Back up daily').click()
  await old.dialog.getByLabel('Passphrase of the backup').fill(BACKUP_PASSPHRASE)
  await old.dialog.getByLabel('Type it again').fill(BACKUP_PASSPHRASE)
  await old.answerPicker(daily)
  await old.button('Choose where…').click()
  await expect(first.page.getByText(/Backed up daily into/)).toBeVisible()
  expect(readdirSync(daily)).toHaveLength(1)
  await old.dismiss()

  const second = await launch()
  const { page, button, dialog, chat, composer, open, send, message, settings, answerPicker } = screenOf(second)
  await answerPicker(path)
  await button('Restore from a backup').click()
  await dialog.getByLabel('Passphrase of the backup').fill('not the one')
  await dialog.getByLabel('New passphrase for this device').fill(PASSPHRASE)
  await dialog.getByLabel('Type it again').fill(PASSPHRASE)
  await button('Restore').click()
  await expect(dialog.getByRole('alert')).toHaveText('That is not the passphrase of this backup.')
  await shoot(second, 'backup-restore')
  await dialog.getByLabel('Passphrase of the backup').fill(BACKUP_PASSPHRASE)
  await button('Restore').click()
  await open('Ben')
  await expect(message('Before the backup')).toBeVisible()
  await send('From the new laptop')
  await received(ben, ana, 'From the new laptop')
  await expect(first.page.getByText(/restored on another device/)).toBeVisible()
  await expect(first.page.getByText('This device has stopped')).toBeVisible()
  await expect(old.composer).toHaveCount(0)
  await shoot(first, 'backup-superseded')

  await composer.fill('A draft')
  await settings('Your data')
  await button('Change the passphrase').click()
  await dialog.getByLabel('Current passphrase').fill(PASSPHRASE)
  await dialog.getByLabel('New passphrase').fill('a different passphrase')
  await dialog.getByLabel('Type it again').fill('a different passphrase')
  await button('Save').click()
  await button('Lock now').click()
  await expect(button('Unlock')).toBeVisible()
  await expect(page.locator('body')).not.toContainText('Ben')
  await page.getByLabel('Passphrase').fill('a different passphrase')
  await button('Unlock').click()
  await expect(chat('Ben')).toContainText('Draft: A draft')
  await settings('Your data')
  await button('Erase this profile').click()
  await button('Erase this profile', page.getByRole('alertdialog')).click()
  await expect(button('Get started')).toBeVisible()
  await expect.poll(() => readdirSync(join(second.data, 'profile'))).toEqual([])
})

test('hand a group over, meet a member, follow a continuation, continue it, and export it', async ({
  launch,
  peer,
  folder,
}) => {
  const [desktop, ben, cem, dia] = await Promise.all([launch({ name: 'Ana' }), peer('Ben'), peer('Cem'), peer('Dia')])
  const [ana] = await Promise.all([befriend(desktop, ben), befriend(desktop, cem), befriend(ben, dia)])
  const chat = await formGroup('Choir', desktop, [ben, cem])
  const { page, button, dialog, details, timeline, composer, open, send, act, dismiss } = screenOf(desktop)
  await open('Choir')
  await send('Ben takes it from here')
  // The edit starts now, since the menu no longer offers it once the group has changed hands.
  await act('Ben takes it', 'Edit')
  await button('Details').click()
  await button('Renew keys').click()
  await expect.poll(async () => (await chatOf(ben, chat)).epoch).toBe(5)
  await button('Hand over the group').click()
  await shoot(desktop, 'backup-hand-over')
  await button('Hand over').click()
  await expect.poll(async () => (await chatOf(desktop, chat)).creator).toBe(ben.id)

  await ben.call('groups.invite', { chat, person: dia.id })
  await expect.poll(async () => (await dia.call('chats.list', {})).length).toBe(2)
  const [{ id: hers }] = (await dia.call('chats.list', {})).filter(({ kind }) => kind === 'group')
  await dia.call('groups.accept', { chat: hers })
  await expect(details.getByRole('heading', { name: '4 members' })).toBeVisible()
  await composer.fill('Ben takes it from now on')
  await composer.press('Enter')
  await expect(page.getByText('so it cannot be edited. Send a new one.')).toBeVisible()
  await expect(composer).toHaveValue('Ben takes it from now on')
  await shoot(desktop, 'backup-edit-refused')
  await button('Cancel editing').click()

  await details.getByText('Dia').click()
  await button('Ask for a 1:1 chat').click()
  await expect.poll(async () => (await chatOf(dia, ana))?.state).toBe('invited')
  await dia.call('people.accept', { chat: ana })
  await expect(page.getByRole('heading', { level: 2, name: 'Dia' })).toBeVisible()
  await send('Hello Dia')
  await received(dia, ana, 'Hello Dia')

  await open('Choir')
  await ben.stop()
  await cem.call('groups.continue', { chat })
  await cem.call('messages.send', { chat, text: 'Ben is gone, so I carry on' })
  await expect(page.getByText(/Cem.* has continued this group/)).toBeVisible()
  await shoot(desktop, 'backup-offer')
  await button('Stay behind').click()
  await shoot(desktop, 'backup-stay')
  await button('Cancel').click()
  await button('Follow').click()
  await expect(timeline).toContainText('Ben is gone, so I carry on')
  if (!(await details.isVisible())) await button('Details').click()
  await button('Continue as creator').click()
  await button('Continue the group').click()
  await expect.poll(async () => (await chatOf(cem, chat)).offer?.creator).toBe(ana)
  await shoot(desktop, 'backup-continued')

  const path = join(folder(), 'choir.html')
  await saveAs(desktop, path)
  await button('Export chat').click()
  await button('Choose where…', dialog).click()
  await expect(page.getByText(/Saved in/)).toBeVisible()
  expect(readFileSync(path, 'utf8')).toContain('Ben takes it from here')
  await dismiss()
})

test('Escape closes a dialog in the moment before it has the focus back', async ({ launch }) => {
  const { page, dialog, settings, button } = screenOf(await launch({ name: 'Ana' }))
  await settings('Your data')
  await button('Back up now').click()
  const target = await button('Cancel', dialog).evaluate(async (cancel: HTMLElement) => {
    cancel.focus()
    cancel.click()
    while (cancel.isConnected) await Promise.resolve()
    const { activeElement } = document
    activeElement.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape', bubbles: true }))
    return activeElement.tagName
  })
  expect(target).toBe('BODY')
  await expect(page.locator('.backdrop')).toHaveCount(0)
})
