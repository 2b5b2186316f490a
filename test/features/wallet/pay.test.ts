import { getAddress, parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { on } from '../../support/faults/proxy.js';
import { PAID, SEPOLIA, startFaultyWorld } from '../../support/faults/world.js';
import { SIGNED, startOffice } from '../../support/operator/office.js';
import { startTokenWorld, WITHOUT_SIMULATION } from '../../support/token-world.js';
import { deployToken } from '../../support/tokens.js';
import { startWorld } from '../../support/world.js';

const WAIT = { waitSeconds: 25 };
const sizeOf = (result) => JSON.stringify(result).length;

const inCash = ({ server, recipient }, amount, fields) =>
  server.call('pay', { to: recipient, amount, asset: 'CASH', idempotencyKey: amount, ...WAIT, ...fields });

test('one call pays, and however it is repeated it gives the same short result', async () => {
  const { agent, chain, recipient, home } = await startWorld();

  const [paid, ...repeats] = await Promise.all([1, 2, 3, 4].map(() => agent.pay('invoice', WAIT)));

  expect(paid).toEqual({
    requestId: expect.any(String),
    ...PAID,
    amount: '0.01',
    asset: 'ETH',
    to: recipient,
    chain: chain.id,
    fee: expect.stringMatching(/^0\.\d+ ETH$/),
    transactionId: expect.stringMatching(/^0x\w{64}$/),
    next: 'It is paid. Do not pay again.',
  });
  expect([...repeats, await agent.pay('invoice')]).toEqual([paid, paid, paid, paid]);
  expect(await agent.send('invoice')).toMatchObject({ requestId: paid.requestId });
  expect(await agent.pay('invoice', { asset: paid.asset })).toEqual(paid);
  expect(await chain.balance(recipient)).toBe(parseEther('0.01'));
  expect(await home.json(['journal', 'verify'])).toMatchObject({ requests: 1, transactions: 1 });
  await expect(agent.pay('invoice', { amount: '0.02' })).rejects.toThrow('idempotency_conflict');
});

test('it runs the payment on the node once, and a pending one is polled by repeating the call', async () => {
  const { agent, proxy, chain } = await startFaultyWorld();

  const pending = await agent.pay('invoice');

  expect(proxy.calls.filter(({ method }) => method === 'eth_estimateGas')).toHaveLength(1);
  expect(pending).toMatchObject({
    state: 'broadcast',
    waiting: 'block',
    fee: expect.stringMatching(/^at most/),
  });
  expect(pending.next).toMatch(/^Repeat this call/);
  await chain.mine();
  expect(await agent.pay('invoice', WAIT)).toMatchObject({ ...PAID, transactionId: pending.transactionId });
});

test('a repeat under another key and a look-alike address stop it, until the preflight is executed', async () => {
  const { agent, chain, recipient, address } = await startWorld();
  await agent.pay('invoice', WAIT);
  const alike = getAddress(
    `${recipient.slice(0, 6)}${newAddress().slice(6, -4)}${recipient.slice(-4)}`.toLowerCase(),
  );

  const repeat = await agent.pay('the same invoice', WAIT);
  const poisoned = await agent.pay('another', { to: alike, ...WAIT });

  expect(repeat.preflight.warnings).toEqual([expect.stringContaining('same invoice under another key')]);
  expect(poisoned.preflight.warnings).toEqual([expect.stringContaining('begins and ends like')]);
  expect(poisoned).toMatchObject({
    state: 'simulated',
    next: expect.stringContaining('execute_transaction'),
  });
  expect(await agent.pay('another', { to: alike, ...WAIT })).toEqual(poisoned);
  expect(await chain.count(address, 'pending')).toBe(1);
  await agent.execute(repeat, 25);
  expect(await agent.pay('the same invoice')).toMatchObject(PAID);
});

test('a request that was left unsigned stops if the same payment has been made since', async () => {
  const { agent, chain, recipient } = await startWorld();
  await agent.simulate('first');
  await agent.send('second', WAIT);

  const stopped = await agent.pay('first', WAIT);

  expect(stopped.preflight.warnings).toEqual([expect.stringContaining('same invoice under another key')]);
  expect(await chain.balance(recipient)).toBe(parseEther('0.01'));
});

test.each([
  ['expired', 5, () => {}],
  ['cancelled', 900, ({ server }, requestId) => server.call('cancel_transaction', { requestId })],
])(
  'a poll does not revive a stopped payment that is %s, even during the poll',
  async (state, seconds, end) => {
    const world = await startFaultyWorld({ top: `[approval]\nexpiry_seconds = ${seconds}` });
    const { agent, server, proxy, events } = world;
    const twin = await agent.simulate('twin');
    const stopped = await agent.pay('invoice');
    const { requestId } = stopped;
    // The reason for stopping goes away.
    await server.call('cancel_transaction', { requestId: twin.requestId });
    const ended = expect.poll(() => events(stopped)).toHaveLength(2);
    const asked = proxy.calls.length;
    const lift = proxy.use((call, next) => ended.then(() => next(call)));

    const during = agent.pay('invoice');
    await expect.poll(() => proxy.calls.length > asked || events(stopped).length > 1).toBe(true);
    await end(world, requestId);
    await ended;

    expect(await during).toMatchObject({ requestId, state });
    lift();
    expect(await agent.pay('invoice')).toEqual(await during);
    expect(proxy.sent()).toEqual([]);
  },
);

test('a token is paid in one call, with or without eth_simulateV1, unless it keeps a part', async () => {
  const world = await startTokenWorld({ kind: 'taxed' });
  expect(await inCash(world, '5')).toMatchObject({ ...PAID, amount: '5', asset: 'CASH' });
  const lift = world.proxy.use(WITHOUT_SIMULATION);
  expect(await inCash(world, '6')).toMatchObject(PAID);
  lift();

  await world.token.send('setTax', 100n);
  const taxed = await inCash(world, '7');

  expect(taxed).toMatchObject({
    state: 'simulated',
    preflight: { warnings: [expect.stringContaining('keeps a part')] },
  });
  expect(await world.token.read('balanceOf', world.recipient)).toBe(11_000_000n);
});

test('a token that has no name is run again with the gas that is signed', async () => {
  const world = await startTokenWorld({ prepare: async (chain) => ({ other: await deployToken(chain) }) });
  await world.other.mint(world.address, '10');
  const limits = [];
  world.proxy.use(
    on('eth_simulateV1', (call, next) => {
      limits.push(
        call.params[0].blockStateCalls[0].calls.find(({ data }) => data.startsWith('0xa9059cbb')).gas,
      );
      return next(call);
    }),
  );

  const paid = await inCash(world, '5', { asset: world.other.address });

  expect(paid).toMatchObject({ ...PAID, asset: world.other.address });
  expect(limits.at(-1)).toBe((await world.chain.rpc('eth_getTransactionByHash', paid.transactionId)).gas);
});

test('policy denies it or leaves it to the operator, for whom a repeat waits', async () => {
  const { agent, home, received, events } = await startOffice();
  await expect(agent.pay('large', { amount: '3' })).rejects.toThrow('policy_denied');

  const asked = await agent.pay('invoice', { amount: '0.5' });
  expect(asked).toMatchObject({ state: 'simulated', waiting: 'operator' });
  expect(asked.preflight).toBeUndefined();
  expect(sizeOf(asked)).toBeLessThan(900);
  const waiting = agent.pay('invoice', { amount: '0.5', ...WAIT });
  await home.json(['requests', 'approve', asked.requestId], SIGNED);

  expect(await waiting).toMatchObject(PAID);
  expect(events(asked).slice(0, 4)).toEqual(['Simulated', 'OperatorAsked', 'Approved', 'Signed']);
  expect(await received()).toBe(parseEther('0.5'));
});

test('polling does not revive a payment that was rejected or cancelled', async () => {
  const { agent, home, received } = await startOffice();
  const [rejected, cancelled] = [
    await agent.pay('a', { amount: '0.5' }),
    await agent.pay('b', { amount: '0.6' }),
  ];
  await home.json(['requests', 'reject', rejected.requestId]);
  await home.json(['requests', 'cancel', cancelled.requestId]);

  await expect(agent.pay('a', { amount: '0.5' })).rejects.toThrow('request_rejected');
  expect(await agent.pay('b', { amount: '0.6' })).toMatchObject({
    requestId: cancelled.requestId,
    state: 'cancelled',
    next: expect.stringContaining('simulate_transaction'),
  });
  expect((await agent.simulate('b', { amount: '0.6' })).requestId).not.toBe(cancelled.requestId);
  expect(await received()).toBe(0n);
});

test('a frozen home signs nothing, and the same call pays once it is unfrozen', async () => {
  const { agent, home, chain, address } = await startWorld();
  await home.json(['freeze']);
  await expect(agent.pay('invoice')).rejects.toThrow('"frozen"');
  expect(await chain.count(address, 'pending')).toBe(0);

  await home.json(['unfreeze']);

  expect(await agent.pay('invoice', WAIT)).toMatchObject(PAID);
});

test('"all" leaves no dust, and a repeat sends nothing that has arrived since', async () => {
  const { agent, chain, address, recipient, home } = await startWorld();

  const swept = await agent.pay('sweep', { amount: 'all', ...WAIT });

  expect(await chain.balance(address)).toBe(0n);
  expect(await chain.balance(recipient)).toBe(parseEther(swept.amount));
  expect(parseEther(swept.amount) + parseEther(swept.fee.split(' ')[0])).toBe(parseEther('10'));
  await expect(agent.pay('again', { amount: 'all' })).rejects.toThrow('nothing to send');
  await chain.fund(address, '1');
  expect(await agent.pay('sweep', { amount: 'ALL' })).toEqual(swept);
  expect((await home.run(['requests', 'list'])).stdout).toContain(`${swept.amount} ETH`);
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ discrepancies: [] });
});

test('"all" of a token is its whole balance, under the same limits, in the CLI too', async () => {
  const world = await startTokenWorld({ policy: () => 'assets.CASH = { per_transaction = "1000" }' });
  const send = ['transfer', 'send', '--to', world.recipient, '--amount', 'all', '--yes'];
  expect((await world.home.refusal(send)).message).toContain('--asset');

  await world.home.json([...send, '--asset', 'CASH']);

  expect(await world.token.read('balanceOf', world.address)).toBe(0n);
  await world.token.mint(world.address, '1001');
  await expect(inCash(world, 'all')).rejects.toThrow('policy_denied');
});

test('statuses and lists have a brief form', async () => {
  const { agent, server, recipient } = await startWorld();
  const paid = await agent.pay('invoice', WAIT);
  const { requestId } = paid;

  expect(await server.call('get_transaction_status', { requestId, brief: true })).toEqual(paid);
  expect((await server.call('list_transactions', { brief: true })).transactions).toEqual([
    { requestId, state: 'confirmed', amount: '0.01', asset: 'ETH', to: recipient, idempotencyKey: 'invoice' },
  ]);
});

test('the default server steers to pay, and --tools wallet, which lacks it, never names it', async () => {
  const { server, home } = await startWorld();
  const nine = await home.server({ args: ['mcp', '--tools', 'wallet'] });

  expect(server.client.getInstructions()).toMatch(/call pay .*brief: true/);

  expect((await server.call('get_balance')).next).toBe('To pay, call pay.');
  expect(nine.client.getInstructions()).not.toContain('call pay');
  expect((await nine.call('get_balance')).next).toBe('To pay, call simulate_transaction.');
});

test('a preflight on a real chain says when there is no policy', async () => {
  const warningsWith = async (options) =>
    (await (await startWorld(options)).agent.simulate('invoice')).preflight.warnings;

  expect(await warningsWith({ chainId: SEPOLIA })).toEqual([expect.stringContaining('may spend everything')]);
  expect(await warningsWith({ chainId: SEPOLIA, policy: 'assets.native = { per_day = "1" }' })).toEqual([]);
  expect(await warningsWith({})).toEqual([]);
  expect((await (await startWorld({ chainId: SEPOLIA })).agent.pay('invoice')).warning).toMatch(/^No policy/);
});
