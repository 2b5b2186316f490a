import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { on } from '../../support/faults/proxy.js';
import { useBinary } from '../../support/in-process.js';
import { SIGNED } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';
import { actionsOf, startSwapWorld } from '../../support/swap-world.js';
import { ROUTER } from '../../support/tokens.js';
import { approvalOf } from '../../support/world.js';

const untouched = ({ sold }) => ({ sold: sold.units('1000'), bought: 0n, allowance: 0n });

test('one preflight and one digest cover every step, and the result says what moved', async () => {
  const world = await startSwapWorld({ allowance: '50' });
  const { home, sold, bought, address, server } = world;

  const simulated = await world.simulate('trade');
  expect(simulated.preflight).toMatchObject({
    simulationCompleteness: 'complete',
    outflows: [{ kind: 'transfer', asset: sold.address, amount: '200', to: ROUTER }, { kind: 'network_fee' }],
    inflows: [{ asset: bought.address, amount: '99.490049999999999999', certainty: 'minimum' }],
    steps: [
      { action: 'reset' },
      { action: 'approve' },
      { action: 'swap' },
      { action: 'revoke', onlyIfUnpaid: true },
    ],
  });
  const done = await world.finish(await world.execute(simulated));

  expect(done).toMatchObject({ state: 'confirmed', transactionId: done.steps[2].transactionId });
  expect(done.moved).toContainEqual(
    expect.objectContaining({ to: address, amount: '99.989999999999999999' }),
  );
  expect((await server.call('list_transactions')).transactions).toHaveLength(1);
  const { transitions } = await home.json(['replay', done.requestId]);
  expect(transitions.filter(({ type }) => type === 'Signed').map(({ step }) => step)).toEqual([
    'reset',
    'approve',
    'swap',
  ]);
  expect(transitions.at(-1)).toMatchObject({ type: 'Concluded', state: 'confirmed' });
  const { days } = await home.json(['audit', 'spending']);
  expect(days.find(({ asset }) => asset === sold.address)).toMatchObject({ paid: '200', payments: 1 });
  const rows = (await home.run(['audit', 'export', '--format', 'jsonl'])).stdout
    .trim()
    .split('\n')
    .map(JSON.parse);
  expect(rows.flatMap(({ amount }) => amount ?? [])).toEqual(['200']);
  await home.json(['audit', 'reconcile']);
});

test('the native coin is sold in one step, and can be bought', async () => {
  const world = await startSwapWorld();
  const { chain, sold, address } = world;

  const selling = await world.finish(
    await world.send('in', { asset: 'native', amount: '1', forAsset: 'SOLD' }),
  );
  expect(actionsOf(selling)).toEqual(['swap confirmed']);
  expect(await sold.balanceOf(address)).toBe(sold.units('1999.9') - 1n);

  const before = await chain.balance(address);
  const buying = await world.finish(await world.send('out', { forAsset: 'native' }));
  expect(actionsOf(buying)).toEqual(['approve confirmed', 'swap confirmed']);
  expect((await chain.balance(address)) - before + parseEther(buying.totalFeePaid)).toBe(
    parseEther('0.19998') - 1n,
  );
});

test('a stale quote is rebuilt at the new price, and never below the approved minimum', async () => {
  useBinary();
  const world = await startSwapWorld();
  const { router, sold, bought, machine } = world;
  const sent = await world.send('trade');
  await world.server.kill();
  await router.setRate(sold, bought, '0.6');
  machine.setClock(60_000);
  world.server = await world.home.server();

  await world.finish(sent);

  // The old calldata would have left the gain to the router.
  expect((await world.holdings()).bought).toBe(bought.units('119.988') - 1n);
});

test('when the price has gone, the swap is not signed and its allowance is revoked', async () => {
  const world = await startSwapWorld();
  const sent = await world.send('trade');
  await world.router.setRate(world.sold, world.bought, '0.49');

  const ended = await world.finish(sent);

  expect(ended).toMatchObject({
    state: 'failed',
    failureCode: 'swap_price_moved',
    leftoverAllowance: { status: 'revoked', amount: '200', spender: ROUTER },
  });
  expect(actionsOf(ended)).toEqual(['approve confirmed', 'revoke confirmed']);
  expect(await world.holdings()).toEqual(untouched(world));
  expect((await world.send('trade')).requestId).toBe(ended.requestId);
});

test('a price that has gone before the first step signs nothing, and frees the key', async () => {
  const world = await startSwapWorld();
  const simulated = await world.simulate('trade');
  await world.router.setRate(world.sold, world.bought, '0.49');

  expect((await world.server.refusal('execute_transaction', approvalOf(simulated))).code).toBe(
    'swap_price_moved',
  );

  expect(world.proxy.sent()).toEqual([]);
  expect((await world.finish(await world.send('trade'))).state).toBe('confirmed');
});

test('a swap that reverts in its block is failed, and its allowance is revoked even after a tighter policy', async () => {
  const world = await startSwapWorld();
  const { chain, router, home } = world;
  const sent = await world.send('trade');
  await chain.mine();
  await world.untilSent(2);
  home.configure(world.config('accounts = []'));
  await home.json(['policy', 'apply']);
  await chain.rpc('anvil_setCode', router.address, '0x60006000fd');

  const ended = await world.finish(sent);

  expect(ended).toMatchObject({
    state: 'failed',
    failureCode: 'reverted',
    leftoverAllowance: { status: 'revoked' },
  });
  expect(actionsOf(ended)).toEqual(['approve confirmed', 'swap failed', 'revoke confirmed']);
  expect(await world.holdings()).toEqual(untouched(world));
});

test('an allowance that cannot be revoked is reported as remaining', async () => {
  const world = await startSwapWorld();
  const { chain, home, address, server } = world;
  const sent = await world.send('trade');
  await home.json(['freeze']);
  await chain.mine();
  await expect.poll(async () => (await world.status(sent)).waiting.reason).toBe('frozen');
  await server.call('cancel_transaction', { requestId: sent.requestId });
  await chain.fund(address, '0');
  await home.json(['unfreeze']);

  const ended = await world.finish(sent);

  expect(ended).toMatchObject({
    state: 'cancelled',
    leftoverAllowance: { status: 'remains', cause: 'insufficient_funds' },
  });
  expect(ended.next).toContain('allowance');
});

test('a cancel races the step in flight, and nothing follows it', async () => {
  const world = await startSwapWorld();
  const sent = await world.send('trade');

  await world.server.call('cancel_transaction', { requestId: sent.requestId });

  const ended = await world.finish(sent);
  expect([ended.state, ...actionsOf(ended)]).toEqual(['cancelled', 'approve cancelled']);
  expect(await world.holdings()).toEqual(untouched(world));
});

test('two swaps of one token take turns, so neither overwrites the allowance of the other', async () => {
  const world = await startSwapWorld();
  const [first, second] = [await world.simulate('first'), await world.simulate('second', { amount: '100' })];

  await world.execute(first);
  expect((await world.execute(second)).waiting.reason).toBe('earlier_steps');

  expect((await world.finish(second)).state).toBe('confirmed');
  expect(await world.holdings()).toMatchObject({ sold: world.sold.units('700'), allowance: 0n });
});

test('policy bounds the input, the slippage and what is bought, and the input counts once', async () => {
  const world = await startSwapWorld({
    policy:
      'max_slippage_bps = 100\nassets.SOLD = { per_transaction = "250", per_day = "400" }\nassets.BOUGHT = {}',
  });
  const rule = async (fields) =>
    (await world.server.refusal('simulate_transaction', world.input('no', fields))).rule;

  expect(await rule({ amount: '251' })).toMatch(/per_transaction$/);
  expect(await rule({ slippageBps: 101 })).toBe('max_slippage_bps');
  expect(await rule({ forAsset: 'native' })).toBe('assets');
  for (const key of ['first', 'second'])
    expect((await world.finish(await world.send(key))).state).toBe('confirmed');
  expect(await rule({ amount: '1' })).toMatch(/per_day$/);
});

test("one signature of the operator's covers every step, and replay checks it", async () => {
  const world = await startSwapWorld({
    allowance: '50',
    policy: 'assets.SOLD = { ask_above = "100" }\nassets.BOUGHT = {}',
  });
  const { home } = world;
  await initOperator(home);
  const asked = await world.send('trade');
  expect(asked.waiting.reason).toBe('operator');

  const { stderr } = await home.run(['requests', 'approve', asked.requestId, '--wait', '0'], SIGNED);

  expect(stderr).toMatch(/step 2 +Let 0x6A00\S+ take exactly 200 SOLD/);
  expect(actionsOf(await world.finish(asked))).toEqual([
    'reset confirmed',
    'approve confirmed',
    'swap confirmed',
  ]);
  await home.json(['journal', 'verify']);
});

test('on a node without eth_simulateV1 a swap is partial, and needs the operator', async () => {
  const world = await startSwapWorld();
  await initOperator(world.home);
  world.proxy.use(on('eth_simulateV1', () => ({ error: { code: -32601, message: 'Method not found' } })));

  const asked = await world.send('trade');

  expect(asked).toMatchObject({ approver: 'operator', preflight: { simulationCompleteness: 'partial' } });
  await world.home.run(['requests', 'approve', asked.requestId, '--wait', '0'], SIGNED);
  expect((await world.finish(asked)).state).toBe('confirmed');
});

test('`swap send` swaps, and a repeat with the same key does not', async () => {
  const world = await startSwapWorld();
  await world.server.close();
  await world.chain.automine(true);
  const command = [
    'swap',
    'send',
    '--amount',
    '200SOLD',
    '--for',
    'BOUGHT',
    '--idempotency-key',
    'trade',
    '--yes',
  ];

  const { stdout } = await world.home.run(command);
  expect(stdout).toMatch(/^state +confirmed$/m);
  expect(stdout.match(/^moved.*where the router sent it.*/gm)).toEqual([expect.stringContaining('200 SOLD')]);
  expect(await world.home.json(command)).toMatchObject({ state: 'confirmed', deduplicated: true });

  expect(await world.used()).toBe(2);
});
