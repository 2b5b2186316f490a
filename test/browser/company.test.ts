import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { amountsOf, invoices, startCompany } from '../support/company.js';
import { PASSPHRASE, SIGNED } from '../support/operator/office.js';
import { startServe } from '../support/serve.js';
import { initOperator } from '../support/set-up.js';
import { deployPuller } from '../support/tokens.js';
import { openTab } from './chromium.js';

test('a finance lead approves a payout from one card, finds its rows, sees money in, and downloads the statement', async () => {
  const [{ home, chain, token, agent, held }, { page, look, complaints }] = await Promise.all([
    startCompany({
      policy: 'assets.USDC = { per_day = "500", per_month = "900", ask_above = "8" }',
      top: '[policy.dollars]\nper_week = "700"',
    }),
    openTab(),
  ]);
  await initOperator(home);
  const [server, rows] = [await agent(), invoices(12)];
  await home.json(['payee', 'add', 'Office rent', rows[1].to], SIGNED);
  await server.pay(rows[0]);
  await server.execute(
    await server.call('simulate_payout', {
      asset: 'USDC',
      rows: rows.map((row) => ({ ...row, memo: `<b>${row.invoice}</b> for December` })),
    }),
    0,
  );
  const call = {
    type: 'contract_call',
    to: (await deployPuller(chain)).address,
    function: 'pull(address,address,uint256)',
    args: [token.address, rows[1].to, '0'],
  };
  await server.execute(
    await server.call('simulate_transaction', { operation: call, idempotencyKey: 'pull' }),
    0,
  );

  await page.goto((await startServe(home)).consoleUrl);
  await page.getByLabel('Passphrase').fill(PASSPHRASE);
  await page.keyboard.press('Enter');
  const [payout, contract] = [0, 1].map((index) => page.getByRole('article').nth(index));
  await payout.getByText('12 rows: 1 paid before, 11 to pay.').waitFor();
  expect(await payout.locator('strong').allTextContents()).toEqual(['77 USDC']);
  expect(await contract.locator('.call').textContent()).toContain(
    `pull(address,address,uint256)"${token.address}" "${rows[1].to}" Office rent"0"`,
  );
  await payout.getByText('Show the rows').click();
  await payout.getByRole('row', { name: /INV-2.*Office rent.*2 USDC/ }).waitFor();
  await look('payout');

  const dialog = page.getByRole('dialog');
  await expect
    .poll(() =>
      payout
        .getByRole('button', { name: 'Approve' })
        .press('Enter')
        .then(() => dialog.isVisible()),
    )
    .toBe(true);
  await dialog.getByLabel('Passphrase').fill(PASSPHRASE);
  await look('payout-dialog');
  await page.keyboard.press('Enter');
  await expect.poll(() => held(rows)).toEqual(amountsOf(rows));

  await page.getByRole('link', { name: 'History' }).click();
  const found = () => page.locator('.rows > li').allInnerTexts();
  await page.getByLabel('Search').fill('inv-1');
  await expect
    .poll(async () => (await found()).map((text) => /Key (INV-\d+)/.exec(text)?.[1] ?? 'payout').sort())
    .toEqual(['INV-1', 'INV-10', 'INV-11', 'INV-12', 'payout']);
  expect((await found())[0]).toMatch(/Key INV-1\D/);
  await page.getByLabel('Search').fill(rows[1].to.replace(/^0x.{4}|.{4}/g, '$& '));
  await expect.poll(async () => (await found())[0]).toContain('Memo <b>INV-2</b> for December');
  await page.getByLabel('Search').fill('7 USDC');
  await page.getByLabel('State').selectOption('confirmed');
  await page.reload();
  await expect.poll(async () => (await found())[0]).toContain('Key INV-7');
  expect([await page.getByLabel('Search').inputValue(), await page.getByLabel('State').inputValue()]).toEqual(
    ['7 USDC', 'confirmed'],
  );
  await look('history-search');

  await chain.automine(false);
  const { requestId } = await server.call('pay', {
    to: newAddress(),
    amount: '6',
    asset: 'USDC',
    idempotencyKey: 'withdrawn',
  });
  await server.call('cancel_transaction', { requestId });
  await expect
    .poll(() => chain.mine().then(() => server.call('get_transaction_status', { requestId })))
    .toMatchObject({ state: 'cancelled' });
  await page.getByRole('link', { name: 'Spending' }).click();
  await page.getByText('84 of 500 USDC in 24 hours').waitFor();
  await page.getByText('84 of 700 dollars in 7 days').waitFor();
  await page
    .getByRole('listitem')
    .filter({ hasText: /^6 was signed and ended unpaid/ })
    .getByRole('link', { name: 'cancelled' })
    .waitFor();
  await look('spending-explained');

  await page.getByRole('link', { name: 'Accounts' }).click();
  await page.getByText('922 USDC').waitFor();
  await page
    .getByRole('region', { name: 'Money in' })
    .getByRole('row', { name: /1000 USDC/ })
    .waitFor();
  await look('books');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'Download statement' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toBe(
    `\ufeff${(await home.run(['statement', '--format', 'csv'])).stdout}`,
  );
  expect(complaints).toEqual([]);
});
