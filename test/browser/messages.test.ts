import { expect, test } from 'vitest';
import { startShop } from '../support/purchases/world.js';
import { startServe } from '../support/serve.js';
import { initOperator, PASSPHRASE } from '../support/set-up.js';
import { openTab } from './chromium.js';

test("a purchase's card has its URL, and a message is shown line by line and from its top", async () => {
  const policy = () => 'assets.USDC = { per_day = "10", ask_above = "0.001" }';
  const [{ home, server, seller, buy }, { page, look }] = await Promise.all([
    startShop({ policy }),
    openTab(),
  ]);
  await initOperator(home);
  await buy('/report?key=a-secret', { waitSeconds: 0 });
  const typedData = {
    types: { Order: [{ name: 'ids', type: 'uint256[]' }] },
    primaryType: 'Order',
    message: { ids: Array.from({ length: 40 }, (_, index) => index) },
  };
  await server.call('sign_typed_data', { typedData, idempotencyKey: 'order', waitSeconds: 0 });
  await page.goto((await startServe(home)).consoleUrl);
  await page.getByLabel('Passphrase').fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  const [purchase, order] = [0, 1].map((index) => page.getByRole('article').nth(index));

  expect(await purchase.textContent()).toContain(`GET ${seller.url('/report')}`);
  expect(await page.content()).not.toContain('a-secret');
  expect(await order.locator('.message').textContent()).toMatch(/^{\n {2}"primaryType": "Order",\n/);
  await look('messages');

  const dialog = page.getByRole('dialog');
  await expect
    .poll(() =>
      order
        .getByRole('button', { name: 'Approve' })
        .press('Enter')
        .then(() => dialog.isVisible()),
    )
    .toBe(true);
  expect((await dialog.getByRole('heading').boundingBox()).y).toBeGreaterThan(0);
});
