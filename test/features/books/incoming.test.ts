import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEther, toHex } from 'viem';
import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { startCompany } from '../../support/company.js';
import { on, rpcError } from '../../support/faults/proxy.js';
import { deployToken, placeContract, sendAs } from '../../support/tokens.js';

async function startPaidCompany(options) {
  const company = await startCompany(options);
  const { token, address, home } = company;
  const customer = newAddress();
  await token.mint(customer, '1000');
  return {
    ...company,
    customer,
    pays: async (amount) =>
      (await token.sendFrom(customer, 'transfer', address, token.units(amount))).transactionHash,
    amounts: async (...flags) =>
      (await home.json(['incoming', '--from', customer, ...flags])).payments.map(({ amount }) => amount),
  };
}

test('named tokens and coin are listed, fakes and transfers of nothing are not, and nothing is scanned unasked', async () => {
  const { chain, address, customer, pays, agent, home, proxy } = await startPaidCompany();
  await home.json(['payee', 'add', 'Customer', customer]);
  const [server, hash] = [await agent(), await pays('25.5')];
  await pays('0');
  await (await deployToken(chain, 'plain', { symbol: 'USDC' })).mint(address, '999');
  const coin = await sendAs(chain, customer, { to: address, value: parseEther('0.5') });
  // A contract that destroys itself pays with no log and no transaction to the account.
  const unlogged = await sendAs(chain, customer, {
    data: `0x73${address.slice(2)}ff`,
    value: parseEther('0.25'),
  });
  await server.pay({ to: newAddress(), amount: '1', invoice: 'out' });
  expect(proxy.calls.filter(({ method }) => method === 'eth_getLogs')).toEqual([]);

  const { payments, nextCursor } = await server.call('list_incoming', { limit: 3 });
  const { timestamp } = await chain.rpc('eth_getBlockByHash', coin.blockHash, false);
  expect(payments).toMatchObject([
    { amount: '0.25', assetName: 'ETH', foundByBalance: true },
    {
      amount: '0.5',
      from: customer,
      transactionId: coin.transactionHash,
      time: new Date(timestamp * 1000).toISOString(),
    },
    {
      amount: '25.5',
      assetName: 'USDC',
      from: customer,
      payee: 'Customer',
      transactionId: hash,
      finality: 'final',
    },
  ]);
  expect(payments[0]).not.toHaveProperty('from');
  const unsure = await home.json(['incoming', '--transaction-id', unlogged.transactionHash], { exit: 5 });
  expect(unsure).toMatchObject({
    received: false,
    payments: [{ amount: '0.25' }],
    warnings: [expect.stringContaining('in the same block')],
  });
  expect(await server.refusal('list_incoming', { cursor: 'nonsense' })).toMatchObject({
    code: 'invalid_arguments',
  });
  expect((await server.call('list_incoming', { cursor: nextCursor, asset: 'USDC' })).payments).toMatchObject([
    { amount: '1000' },
  ]);
  expect((await server.call('list_incoming', { asset: 'USDC', minAmount: '26' })).payments).toMatchObject([
    { amount: '1000' },
  ]);
});

test("a customer's hash is believed only if it paid this account, and a wait ends for a new payment and not an old one", async () => {
  const { chain, token, customer, pays, agent, home } = await startPaidCompany({
    settings: 'confirmations = 2',
  });
  const [server, hash] = [await agent(), await pays('7')];
  const check = (transactionId) => server.call('list_incoming', { transactionId });
  expect(await check(hash)).toMatchObject({
    transaction: 'mined',
    received: false,
    payments: [{ amount: '7', finality: 'unconfirmed' }],
  });
  const elsewhere = await token.sendFrom(customer, 'transfer', newAddress(), 7_000_000n);
  expect(await check(hash)).toMatchObject({ received: true, payments: [{ finality: 'final' }] });
  expect(await check(elsewhere.transactionHash)).toMatchObject({
    transaction: 'mined',
    received: false,
    payments: [],
  });
  await home.json(['incoming', '--transaction-id', elsewhere.transactionHash], { exit: 1 });
  expect(await home.json(['incoming', '--transaction-id', `0x${'1'.repeat(64)}`], { exit: 5 })).toMatchObject(
    { transaction: 'unknown' },
  );

  const wanted = { asset: 'USDC', from: customer, minAmount: '7' };
  expect(await server.call('list_incoming', { ...wanted, waitSeconds: 0.5 })).toMatchObject({
    received: false,
  });
  expect(
    await server.call('list_incoming', { ...wanted, since: '2020-01-01', waitSeconds: 40 }),
  ).toMatchObject({ received: true });
  await pays('8');
  const waiting = server.call('list_incoming', { ...wanted, waitSeconds: 40 });
  await expect
    .poll(() => Promise.race([waiting, pays('8').then(() => chain.mine())]))
    .toMatchObject({ received: true });
});

test('a scan fits a small limit on ranges, goes on where it was, follows a deep reorg, and outlasts a damaged cache', async () => {
  const { chain, pays, amounts, proxy, home } = await startPaidCompany({ settings: 'final_depth = 1000' });
  const widths = [];
  proxy.use(
    on('eth_getLogs', (call, next) => {
      const [{ fromBlock, toBlock }] = call.params;
      if (toBlock - fromBlock >= 50) return rpcError('range too wide');
      widths.push(toBlock - fromBlock + 1);
      return next(call);
    }),
  );
  await pays('1');
  await chain.mine(200);
  expect(await amounts()).toEqual(['1']);

  const before = await chain.rpc('evm_snapshot');
  await pays('2');
  await chain.mine(100);
  widths.length = 0;
  expect(await amounts()).toEqual(['2', '1']);
  // Both directions of the new blocks, and of the 16 that are never stored.
  expect(widths.reduce((sum, width) => sum + width)).toBe(2 * (101 + 16));

  await chain.rpc('evm_revert', before);
  await pays('3');
  await chain.mine(120);
  expect(await amounts()).toEqual(['3', '1']);

  const folder = `${home.journalFile}.scans`;
  for (const name of readdirSync(folder)) writeFileSync(join(folder, name), 'damaged');
  expect(await amounts()).toEqual(['3', '1']);
});

test('on a node with no old state, coin that came between two scans is one sum, and what is unseen is said', async () => {
  const { chain, address, customer, proxy, home, configWith } = await startPaidCompany();
  let oldest = 0;
  const isState = /^eth_(getBalance|getTransactionCount|call)$/;
  proxy.use((call, next) =>
    isState.test(call.method) && Number(call.params[1]) < oldest ? rpcError('missing trie node') : next(call),
  );
  async function age() {
    await chain.mine(140);
    oldest = Number(await chain.rpc('eth_blockNumber')) - 128;
  }
  const coin = () => home.json(['incoming', '--asset', 'ETH']);
  await age();
  expect(await coin()).toMatchObject({ payments: [], warnings: [expect.stringContaining('has no state')] });

  for (const ether of ['1', '2'])
    await sendAs(chain, customer, { to: address, value: toHex(parseEther(ether)) });
  await age();
  expect((await coin()).payments).toMatchObject([
    { amount: '3', foundByBalance: true, after: expect.any(String) },
  ]);
  const waited = (...flags) =>
    home.json(['incoming', '--asset', 'ETH', '--since', '2020-01-01', '--wait', '2', ...flags], {
      exit: flags.length > 0 ? 5 : 0,
    });
  expect([(await waited()).received, (await waited('--min-amount', '3')).received]).toEqual([true, false]);

  // What has been shown keeps its id, also once its state is gone and another token is named.
  await sendAs(chain, customer, { to: address, value: toHex(parseEther('4')) });
  const { payments } = await coin();
  await age();
  home.configure(configWith({ settings: `tokens = { OTHER = "${(await deployToken(chain)).address}" }` }));
  expect(payments.map(({ amount }) => amount)).toEqual(['4', '3']);
  expect((await coin()).payments).toEqual(payments);
});

test("what the account's own call brings back is marked, and ends no wait", async () => {
  const till = newAddress();
  const { chain, home } = await startCompany({ policy: `contracts = ["${till}"]` });
  await placeContract(chain, 'Till', till);
  const since = new Date(
    (Number((await chain.rpc('eth_getBlockByNumber', 'latest', false)).timestamp) + 100) * 1000,
  );
  await chain.rpc('evm_setNextBlockTimestamp', since / 1000);
  const { transactionId } = await home.json(['contract', 'call', till, 'buy()', '--amount', '1ETH', '--yes']);
  expect(
    await home.json(['incoming', '--since', since.toISOString(), '--wait', '0.2'], { exit: 5 }),
  ).toMatchObject({
    payments: [{ amount: '0.5', transactionId, ownTransaction: true }],
  });
});

test('a scan that a provider cuts short again and again keeps what it has read', async () => {
  const { chain, address, customer, proxy, home } = await startPaidCompany();
  for (let payment = 0; payment < 12; payment++) {
    await sendAs(chain, customer, { to: address, value: 1 });
    await chain.mine(9);
  }
  let left = 0;
  proxy.use(on('eth_getBalance', (call, next) => (left-- > 0 ? next(call) : { result: 'nonsense' })));
  const codes = [];
  while (codes.at(-1) !== 0 && codes.length < 10) {
    left = 30;
    codes.push((await home.run(['incoming', '--from', customer])).code);
  }
  expect([codes[0], codes.at(-1)]).toEqual([1, 0]);
  left = Infinity;
  expect((await home.json(['incoming', '--from', customer])).payments).toHaveLength(12);
});
