import { rmSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { formatEther, formatUnits, parseEther, parseUnits } from 'viem';
import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { invoices, startCompany } from '../../support/company.js';
import { on, rpcError } from '../../support/faults/proxy.js';
import { payAsStranger } from '../../support/operator/office.js';
import { sendAs } from '../../support/tokens.js';

const statementOf = async (home, ...flags) => (await home.json(['statement', ...flags])).statements[0];
const told = ({ lines }) =>
  lines.map(({ type, amount, invoice }) =>
    [type, type === 'fee' ? '' : amount, invoice].filter(Boolean).join(' '),
  );

async function moveTo(chain, date) {
  await chain.rpc('evm_setNextBlockTimestamp', Date.parse(date) / 1000);
  await chain.mine();
}

test("every movement and fee is listed, whoever made it, and each asset closes at the chain's balance", async () => {
  const { chain, token, address, agent, home } = await startCompany();
  const [server, to] = [await agent(), newAddress()];
  await server.call('pay', {
    to,
    amount: '12.5',
    asset: 'USDC',
    idempotencyKey: '=INV-1',
    memo: 'Rent, "December"',
    waitSeconds: 25,
  });
  await server.call('pay', { to, amount: '0.5', asset: 'native', idempotencyKey: 'INV-2', waitSeconds: 25 });
  await chain.automine(false);
  const { requestId } = await server.call('pay', {
    to,
    amount: '3',
    asset: 'native',
    idempotencyKey: 'INV-3',
  });
  await server.call('cancel_transaction', { requestId });
  await expect
    .poll(() => chain.mine().then(() => server.call('get_transaction_status', { requestId })))
    .toMatchObject({ state: 'cancelled' });
  await chain.automine(true);
  await payAsStranger(chain, address, to);

  const [coin, usdc] = (await statementOf(home)).assets;
  expect(told(coin)).toEqual([
    'in 10',
    'fee =INV-1',
    'out -0.5 INV-2',
    'fee INV-2',
    'fee INV-3',
    'out -0.000000000000000007',
    'fee',
  ]);
  expect(coin.lines.map(({ note }) => note)).toEqual(
    [
      /^Found by the balance/,
      undefined,
      undefined,
      undefined,
      /is cancelled/,
      /^No request/,
      /^No request/,
    ].map((each) => each && expect.stringMatching(each)),
  );
  expect(coin).toMatchObject({
    opening: '0',
    unexplained: '0',
    closing: formatEther(await chain.balance(address)),
    warnings: [],
  });
  expect(usdc).toMatchObject({
    closing: formatUnits(await token.balanceOf(address), 6),
    lines: [{ amount: '1000' }, { counterparty: to, memo: 'Rent, "December"', balance: '987.5' }],
  });

  const rows = parse((await home.run(['statement', '--format', 'csv'])).stdout, { columns: true });
  const ether = rows.filter(({ assetName }) => assetName === 'ETH');
  expect(ether.reduce((sum, { amount }) => sum + parseEther(amount || '0'), 0n)).toBe(
    await chain.balance(address),
  );
  expect(rows.at(-2)).toMatchObject({ type: 'out', amount: '-12.5', invoice: "'=INV-1" });
});

test('a period has the balances of its own days, and what no movement explains is a line', async () => {
  const { chain, token, address, home, proxy } = await startCompany();
  for (const [date, amount] of [
    ['2040-01-31T23:59:00Z', '1'],
    ['2040-02-01T00:00:00Z', '2'],
    ['2040-02-29T23:59:00Z', '4'],
    ['2040-03-01T00:00:00Z', '8'],
  ]) {
    await moveTo(chain, date);
    await token.mint(address, amount);
  }
  const february = async () =>
    (await statementOf(home, '--from', '2040-02-01', '--to', '2040-02-29')).assets[1];
  expect(await february()).toMatchObject({
    opening: '1001',
    in: '6',
    unexplained: '0',
    closing: '1007',
    warnings: [],
  });
  expect(await home.refusal(['statement', '--from', '2040-03-01', '--to', '2040-02-01'])).toMatchObject({
    code: 'invalid_arguments',
  });

  const hideLog = proxy.use(
    on('eth_getLogs', async (call, next) => ({
      result: (await next(call)).result.filter(({ data }) => BigInt(data) !== parseUnits('4', 6)),
    })),
  );
  expect(told(await february())).toEqual(['in 2', 'unexplained 4']);
  hideLog();

  const head = Number(await chain.rpc('eth_blockNumber'));
  proxy.use((call, next) =>
    /^eth_(getBalance|call)$/.test(call.method) && Number(call.params[1]) < head
      ? rpcError('missing trie node')
      : next(call),
  );
  rmSync(`${home.journalFile}.scans`, { recursive: true });
  const [coin, usdc] = (await statementOf(home, '--from', '2040-02-01', '--to', '2040-02-29')).assets;
  expect(usdc).toMatchObject({
    opening: '1001',
    closing: '1007',
    warnings: Array(2).fill(expect.stringContaining('worked out from the latest')),
  });
  expect([coin.opening, coin.closing, coin.warnings[0]]).toEqual([
    undefined,
    undefined,
    expect.stringContaining('is not known'),
  ]);
});

test("an account's own payments cost a statement no reading of their blocks", async () => {
  const { send, home, proxy } = await startCompany();
  await send(invoices(12));
  proxy.calls.length = 0;
  expect(told((await statementOf(home)).assets[0])).toHaveLength(13);
  expect(
    proxy.calls.filter(({ method, params }) => method === 'eth_getBlockByNumber' && params[1]).length,
  ).toBe(1);
});

test('where the node has lost its state, a payment that was not final at the scan is still listed by itself', async () => {
  const { chain, address, home, proxy } = await startCompany({ settings: 'final_depth = 400' });
  await statementOf(home);
  await home.json([
    'transfer',
    'send',
    '--to',
    newAddress(),
    '--amount',
    '2ETH',
    '--idempotency-key',
    'INV-1',
    '--yes',
  ]);
  await sendAs(chain, newAddress(), { to: address, value: parseEther('3') });
  await chain.mine(200);
  proxy.use((call, next) =>
    /^eth_get(Balance|TransactionCount)$/.test(call.method) && Number(call.params[1]) < 80
      ? rpcError('missing trie node')
      : next(call),
  );
  const { assets, isPeriodOpen } = await statementOf(home, '--to', '2100-01-01');
  expect([told(assets[0]), isPeriodOpen]).toEqual([['in 10', 'out -2 INV-1', 'fee INV-1', 'in 3'], true]);
});
