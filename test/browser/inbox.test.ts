import { expect, test } from 'vitest';
import { startDesk } from '../support/console.js';
import { PASSPHRASE, SIGNED } from '../support/operator/office.js';
import { openTab } from './chromium.js';

/** An inbox of like payments. The page's clock stands still until `settle`, so no step races a timer. */
async function openInbox(count) {
  const [desk, { page, look }] = await Promise.all([startDesk(), openTab()]);
  const requests = [];
  for (let index = 0; index < count; index++)
    requests.push(await desk.guest.send(`invoice-${index}`, { amount: '0.5', memo: `Order ${index}` }));
  await page.clock.install();
  await page.goto(desk.served.consoleUrl);
  await page.getByLabel('Passphrase').fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  const card = (index) => page.getByRole('article').filter({ hasText: `invoice-${index}` });
  await page.locator('h1:focus', { hasText: 'Inbox' }).waitFor();
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 60_000);
  const settle = () => page.clock.runFor(2000);
  await settle();
  const button = (name, index) => card(index).getByRole('button', { name });
  const dialog = page.getByRole('dialog');
  return {
    ...desk,
    page,
    look,
    requests,
    card,
    button,
    dialog,
    settle,
    /** Clicks where a button is now, without Playwright's wait for it to be ready. Tells whether a dialog opened. */
    async opens(name, index, options) {
      const { x, y, width, height } = await button(name, index).boundingBox();
      expect(y + height / 2).toBeLessThan(page.viewportSize().height);
      await page.mouse.move(x + width / 2, y + height / 2);
      await page.mouse.down(options);
      await page.mouse.up(options);
      return dialog.isVisible();
    },
    async back() {
      await page.keyboard.press('Escape');
      await page.locator('dialog').waitFor({ state: 'detached' });
    },
    async rejectElsewhere(index) {
      await desk.home.json(['requests', 'reject', requests[index].requestId, '--reason', 'No'], SIGNED);
      await card(index).waitFor({ state: 'detached' });
    },
  };
}

test('a card takes no click just after it has arrived or moved, whatever moved it', async () => {
  const { page, guest, card, opens, back, dialog, settle, rejectElsewhere } = await openInbox(2);
  await page.setViewportSize({ width: 1180, height: 2000 });
  await settle();
  async function expectHeld(name, index) {
    expect(await opens(name, index)).toBe(false);
    await settle();
    expect(await opens(name, index)).toBe(true);
    expect(await dialog.textContent()).toContain(`invoice-${index}`);
    await back();
  }

  await rejectElsewhere(0);
  await expectHeld('Approve', 1);

  // For another amount, or the first card would grow by a warning of the repeat.
  await guest.send('invoice-2', { amount: '0.6' });
  await card(2).waitFor();
  // A card that stayed where it was is not held up by arrivals.
  expect(await opens('Reject', 1)).toBe(true);
  await back();
  await expectHeld('Reject', 2);

  await card(1).getByText('Particulars').click();
  await expectHeld('Reject', 2);

  expect(await opens('Reject', 2, { clickCount: 2 })).toBe(false);
});

test('scrolling holds no card, but a page that scrolls because its last card left does', async () => {
  const { page, opens, back, rejectElsewhere } = await openInbox(4);
  await page.evaluate(() => scrollTo(0, document.documentElement.scrollHeight));
  expect(await opens('Reject', 3)).toBe(true);
  await back();

  await rejectElsewhere(3);

  expect(await opens('Reject', 2)).toBe(false);
});

test('neither a dialog nor the focus passes to another request when its own leaves', async () => {
  const { page, guest, requests, button, dialog, back, rejectElsewhere } = await openInbox(4);
  const heading = page.locator('h1:focus');

  await button('Approve', 3).focus();
  await rejectElsewhere(3);
  expect(await heading.count()).toBe(1);

  await button('Approve', 0).press('Enter');
  await rejectElsewhere(0);
  expect(await dialog.textContent()).toContain('invoice-0');
  await page.getByLabel('Passphrase').fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  await dialog.getByRole('alert').waitFor();
  await back();
  expect(await heading.count()).toBe(1);

  await button('Reject', 2).press('Enter');
  await page.keyboard.press('Enter');
  await page.getByText('Rejected:').waitFor();
  const states = await Promise.all(requests.map(async (each) => (await guest.status(each, 0)).state));
  expect(states).toEqual(['rejected', 'simulated', 'rejected', 'rejected']);
});

test('the second click of a double click does not answer the dialog that the first opened', async () => {
  const { page, guest, requests, button, dialog } = await openInbox(1);
  await button('Reject', 0).click();
  await dialog.getByRole('button', { name: 'Reject' }).hover();

  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await page.getByLabel('Reason').fill('Read first');
  await page.keyboard.press('Enter');
  await page.getByText('Rejected:').waitFor();
  expect(await guest.status(requests[0])).toMatchObject({ reason: 'Read first' });
});

test('both dialogs show who asked, the account, the key and the memo, and say what was only simulated', async () => {
  const { guest, address, button, dialog, back, look } = await openInbox(1);
  await guest.simulate('invoice-1', { amount: '0.5', memo: 'Order 1' });

  for (const name of ['Approve', 'Reject'])
    for (const index of [0, 1]) {
      await button(name, index).press('Enter');
      const text = await dialog.textContent();
      for (const shown of ['bookkeeper', address, `invoice-${index}`, `Order ${index}`])
        expect(text).toContain(shown);
      expect(text.includes('only simulated')).toBe(index === 1);
      if (index === 1) await look(`${name.toLowerCase()}-simulated`);
      await back();
    }
});
