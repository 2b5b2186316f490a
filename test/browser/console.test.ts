import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getAddress, parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { startDesk } from '../support/console.js';
import { makeHome } from '../support/home.js';
import { PASSPHRASE, payAsStranger, SIGNED } from '../support/operator/office.js';
import { startServe } from '../support/serve.js';
import { startCore } from '../support/services/core.js';
import { startTokenWorld } from '../support/token-world.js';
import { connectToken } from '../support/tokens-connect.js';
import { openTab } from './chromium.js';

const HOSTILE = '<img src=x onerror=alert(1)><script>alert(2)</script>';

test('an operator decides in the browser what an agent proposes', async () => {
  const [desk, { page, look, asked, complaints }] = await Promise.all([
    startDesk({ flags: ['--budget', '0.05ETH'], client: 'accounts-agent' }),
    openTab(),
  ]);
  const { chain, served, guest, recipient, home } = desk;
  const see = (text) => page.getByText(text).first().waitFor();
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const go = (name) => page.getByRole('navigation').getByRole('link', { name }).click();
  const dialog = page.getByRole('dialog');
  const cards = page.getByRole('article');
  const type = async (text) => {
    await page.keyboard.insertText(text);
    await page.keyboard.press('Enter');
  };

  // A connect token is no passphrase.
  await page.goto(served.consoleUrl);
  await page.locator('[type=password]:focus').waitFor();
  await type(desk.token);
  await see('That is not the passphrase');
  await look('sign-in');
  await type(PASSPHRASE);
  await see('Nothing waits for you');

  // The request arrives without a reload.
  const proposed = await guest.server.call('tx_propose', {
    to: recipient,
    value_wei: `${parseEther('0.75')}`,
    idempotency_key: 'invoice-2041',
  });
  const first = await guest.status(proposed);
  await cards.waitFor();
  for (const shown of ['bookkeeper', '0.75 ETH', 'New recipient', 'Fee, at most', first.policy.rule])
    expect(await cards.textContent()).toContain(shown);
  expect(await cards.locator('.flow .address').textContent()).toBe(recipient);
  expect(await cards.textContent()).toMatch(/(24 h 0|23 h 5\d) min left/);
  expect(await page.title()).toBe('(1) Inbox · Waybill');

  // By keyboard as far as the passphrase, then a double click.
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  expect(await dialog.textContent()).toContain(first.preflight.intentDigest);
  await look('approve');
  await page.keyboard.insertText(PASSPHRASE);
  await button('Sign and approve').dblclick();
  await page.getByRole('link', { name: 'Follow it' }).click();
  await page
    .getByRole('img', { name: /simulated, then approved, then signed, then broadcast, then confirmed/ })
    .waitFor();
  await see('Finalized');
  await look('request');
  expect(asked.filter((url) => url.endsWith('/approve'))).toHaveLength(1);
  expect(await desk.received()).toBe(parseEther('0.75'));
  expect(await chain.count(desk.address)).toBe(1);

  expect(await guest.server.call('request_status', { id: proposed.requestId })).toMatchObject({
    state: 'approved',
  });

  // A known recipient, one that only looks like it, and hostile words.
  await go('Inbox');
  await guest.send('invoice-2042', { amount: '1.2', memo: 'Hosting for January' });
  await see('Paid 1 time before');
  const twin = getAddress(`${recipient.slice(0, 6)}${'0'.repeat(32)}${recipient.slice(-4)}`.toLowerCase());
  const forged = await guest.send('invoice-2043', {
    amount: '1.2',
    to: twin,
    memo: 'Our address has changed',
  });
  await see('This is not the address that you know');
  await look('inbox');
  await guest.send(HOSTILE, { amount: '0.2', memo: HOSTILE });
  await see(HOSTILE);
  expect(await page.locator('main img, main script').count()).toBe(0);

  await button('Reject', cards.nth(1)).click();
  await type('Not our supplier');
  await see('Rejected: 1.2 ETH');
  expect(await guest.status(forged)).toMatchObject({ state: 'rejected', reason: 'Not our supplier' });

  // Calldata cannot be approved without a word that it is understood.
  const contract = `0x${'c0'.repeat(20)}`;
  await chain.rpc('anvil_setCode', contract, '0x00');
  await chain.mine();
  const call = await guest.server.call('tx_propose', { to: contract, data: '0xdeadbeef' });
  await button('Approve', cards.filter({ hasText: '0xdeadbeef' })).click();
  await type(PASSPHRASE);
  await look('approve-call');
  expect(asked.filter((url) => url.endsWith('/approve'))).toHaveLength(1);
  await dialog.getByRole('checkbox').check();
  await button('Sign and approve').click();
  await expect.poll(async () => (await guest.status(call)).state).toBe('confirmed');

  await guest.send('coffee', { amount: '0.02', waitSeconds: 25 });
  await go('History');
  const rows = page.locator('.rows li');
  await expect.poll(() => rows.count()).toBe(6);
  await look('history');
  await page.getByLabel('State').selectOption('rejected');
  await expect.poll(() => rows.allTextContents()).toEqual([expect.stringContaining(twin)]);

  await go('Spending');
  await see('Daily limit, 5 ETH');
  expect(await page.locator('.meter').last().textContent()).toContain('of 5 in network fees');
  expect(await page.locator('.meter').first().textContent()).toMatch(/^0\.77\d* of 5 ETH/);
  await look('spending');

  await button('Freeze').click();
  await type('Month end');
  await see('Frozen: nothing new is signed.');
  await button('Unfreeze').click();
  await type(PASSPHRASE);
  await see('Unfrozen.');

  await payAsStranger(chain, desk.address, recipient);
  await desk.agent.send('after-a-stranger').catch((error) => expect(error.message).toContain('nonce_drift'));
  await go('Accounts');
  await see('Drifted');
  await see(/^9\.2\d* ETH$/);
  await look('accounts');

  await go('Tokens');
  await see('of 0.05 ETH in 24 hours');
  await look('tokens');
  await button('Revoke').click();
  await button('Revoke', dialog).click();
  await see('Revoked bookkeeper.');
  await expect(served.connect(desk.token)).rejects.toMatchObject({ code: 401 });

  await go('Journal');
  await button('Verify now').click();
  await see('The journal is sound.');
  await look('journal');
  const acts = home.entries().filter(({ actor }) => actor.kind === 'console');
  expect(acts.map(({ event }) => event.type)).toEqual(
    expect.arrayContaining(['Approved', 'Rejected', 'Frozen', 'Unfrozen', 'TokenRevoked']),
  );

  await button('Sign out').click();
  await see("Operator's console");
  expect(asked.filter((url) => !url.startsWith(`${served.origin}/console`))).toEqual([]);
  expect(complaints.filter((text) => !/status of 40[13]/.test(text))).toEqual([]);
});

test('a home with no operator stays shut, and another origin cannot frame the page', async () => {
  const [served, { page }] = await Promise.all([startServe(makeHome()), openTab()]);
  await page.goto(served.consoleUrl);
  await page.getByLabel('Passphrase').fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  expect(await page.getByRole('alert').textContent()).toContain('waybill operator init');

  // The browser is handed this page without any connection. It may reach loopback, so only our headers stop it.
  const elsewhere = `http://localhost:${served.port}/elsewhere`;
  await page.context().grantPermissions(['local-network-access']);
  await page.route(elsewhere, (route) =>
    route.fulfill({ contentType: 'text/html', body: `<iframe src="${served.consoleUrl}"></iframe>` }),
  );
  const [framed] = await Promise.all([page.waitForEvent('requestfailed'), page.goto(elsewhere)]);
  expect([framed.url(), framed.failure().errorText]).toEqual([
    served.consoleUrl,
    'net::ERR_BLOCKED_BY_RESPONSE',
  ]);
});

test('a card shows a token by address, an action without a fee, and why policy would deny it', async () => {
  const policy = 'assets.CASH = { per_day = "250", ask_above = "1" }';
  const [world, core, { page, look }] = await Promise.all([
    startTokenWorld({ policy: () => policy }),
    startCore(),
    openTab(),
  ]);
  const { home } = world;
  const file = join(home.root, 'core.token');
  writeFileSync(file, core.token, { mode: 0o600 });
  home.configure(`${world.configWith(policy)}\n[core]\nurl = "${core.url}"\ntoken_file = "${file}"\n`);
  await home.json(['operator', 'init'], SIGNED);
  const [served, { token }] = await Promise.all([startServe(home), connectToken(home, 'helper', [], SIGNED)]);
  const agent = await served.connect(token);
  await world.execute(await world.simulate(world.pay('250')), 0);
  const { requestId } = await agent.call('cluster_join', { group: 'team' });

  await page.goto(served.consoleUrl);
  await page.getByLabel('Passphrase').fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  const [payment, action] = [0, 1].map((index) => page.getByRole('article').nth(index));
  expect(await payment.textContent()).toContain('Leaves250 CASH');
  expect(await payment.textContent()).not.toMatch(/Arrives|gets/);
  expect(await payment.textContent()).toContain(`The token is ${getAddress(world.token.address)}`);
  expect(await action.textContent()).not.toMatch(/Fee|Chain|From/);
  await look('token-and-action');

  // A small payment takes the room that the held one needs.
  const approve = payment.getByRole('button', { name: 'Approve' });
  expect(await approve.isEnabled()).toBe(true);
  await world.send(world.pay('1'));
  await payment.getByText('first loosen the rule').waitFor();
  expect(await payment.textContent()).toContain('250 on top of 1 already spent is above the limit of 250');
  expect(await approve.isEnabled()).toBe(false);
  expect(await payment.getByRole('button', { name: 'Reject' }).isEnabled()).toBe(true);
  await look('would-deny');

  await action.getByRole('button', { name: 'Approve' }).click();
  await page.getByLabel('Passphrase').fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  await page.getByRole('link', { name: 'Follow it' }).click();
  await expect.poll(() => core.queue.length).toBe(1);
  core.decide({ state: 'approved', result: { joined: 'team' } });
  await page.getByRole('img', { name: /then confirmed$/ }).waitFor();
  await page.getByText('{"joined":"team"}').first().waitFor();
  await look('action');
  expect(await agent.call('request_status', { id: requestId })).toMatchObject({ state: 'approved' });
});
