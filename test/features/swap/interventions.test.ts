import { expect, test } from 'vitest';
import { SIGNED } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';
import { actionsOf, startSwapWorld } from '../../support/swap-world.js';

test('a speed-up answers for the swap, and its key holds across the steps', async () => {
  const world = await startSwapWorld();
  const { requestId } = await world.send('trade');
  const speedUp = () => world.server.call('speed_up_transaction', { requestId, idempotencyKey: 'faster' });

  expect(await speedUp()).toMatchObject({ requestId, state: 'broadcast' });
  await world.chain.mine();
  await world.untilSent(2);
  const { steps } = await speedUp();

  const [approve, swap] = [await world.status(steps[0]), await world.status(steps[1])];
  expect([approve.attempts.length, swap.attempts.length]).toEqual([2, 1]);
  expect(approve.next).toBe(
    `This is only one step. Read the status of request ${requestId} to learn whether that is paid.`,
  );
});

test("the operator decides on a step's higher ceiling under the id of the swap", async () => {
  const world = await startSwapWorld({ policy: 'assets.SOLD = { ask_above = "100" }\nassets.BOUGHT = {}' });
  const { home, server } = world;
  await initOperator(home);
  const { requestId } = await world.send('trade');
  const approve = () => home.json(['requests', 'approve', requestId, '--wait', '0'], { ...SIGNED, exit: 5 });
  await approve();

  await server.call('speed_up_transaction', { requestId, maxFee: '0.5' });
  await home.json(['requests', 'reject', requestId]);
  await server.call('speed_up_transaction', { requestId, maxFee: '0.05' });
  const raised = await approve();

  expect(raised).toMatchObject({ requestId, waiting: { reason: 'block' } });
  expect((await world.status(raised.steps[0])).feeCeiling).toBe('0.05');
});

test("a step's higher ceiling counts towards max_fee together with the other steps", async () => {
  const { send, server } = await startSwapWorld({ policy: 'max_fee = "0.05"' });
  const { requestId } = await send('trade');

  const refusal = await server.refusal('speed_up_transaction', { requestId, maxFee: '0.05' });

  expect(refusal.code).toBe('fee_above_policy');
  await server.call('speed_up_transaction', { requestId, maxFee: '0.04' });
});

test('an abandoned swap goes no further if its step is mined after all', async () => {
  const world = await startSwapWorld();
  const sent = await world.send('trade');

  expect(await world.home.json(['requests', 'abandon', sent.requestId])).toMatchObject({
    requestId: sent.requestId,
    waiting: { reason: 'abandoned' },
  });

  const ended = await world.finish(sent);
  expect([ended.state, ...actionsOf(ended)]).toEqual(['cancelled', 'approve confirmed', 'revoke confirmed']);
});

test('the next swap takes the nonce of an abandoned one', async () => {
  const world = await startSwapWorld();
  const first = await world.send('first');
  await world.home.json(['requests', 'abandon', first.requestId]);

  const second = await world.send('second', { amount: '10' });

  expect(second.state).toBe('broadcast');
  expect((await world.finish(second)).state).toBe('confirmed');
  expect(actionsOf(await world.finish(first))).toEqual(['approve replaced']);
});

test('a cancel that names a step stops the whole swap', async () => {
  const world = await startSwapWorld({ allowance: '50' });
  const sent = await world.send('trade');
  await world.chain.mine();
  await world.untilSent(2);

  const stopped = await world.home.json(['requests', 'cancel', sent.steps[0].requestId]);

  expect(stopped).toMatchObject({ requestId: sent.requestId, provisionalState: 'cancelled' });
  expect(actionsOf(await world.finish(sent))).toEqual(['reset confirmed', 'approve cancelled']);
});

test('a swap that was stopped says so before its steps are final', async () => {
  const world = await startSwapWorld({ settings: 'final_depth = 50' });
  const sent = await world.send('trade');
  expect(sent.provisionalState).toBeUndefined();

  await world.router.setRate(world.sold, world.bought, '0.49');

  await expect
    .poll(() => world.status(sent))
    .toMatchObject({ final: false, provisionalState: 'failed', failureCode: 'swap_price_moved' });
});

test('a swap that reverted says so before its block is final', async () => {
  const world = await startSwapWorld({ settings: 'final_depth = 50' });
  const sent = await world.send('trade', { asset: 'native', amount: '1', forAsset: 'SOLD' });
  await world.chain.rpc('anvil_setCode', world.router.address, '0x60006000fd');

  await world.chain.mine();

  await expect.poll(() => world.status(sent)).toMatchObject({ final: false, provisionalState: 'failed' });
});

test('a swap does not count on the allowance that an earlier one is about to use', async () => {
  const world = await startSwapWorld();
  await world.send('first');
  await world.chain.mine();
  await world.untilSent(2);

  const second = await world.finish(await world.send('second', { amount: '10' }));

  expect(second.state).toBe('confirmed');
  expect(await world.holdings()).toMatchObject({ sold: world.sold.units('790'), allowance: 0n });
});

test('a reset of the chain ends the step in flight with its swap', async () => {
  const world = await startSwapWorld();
  const { requestId } = await world.send('trade');

  await world.home.json(['account', 'sync', '--reset', '--yes']);

  expect(await world.status({ requestId })).toMatchObject({
    failureCode: 'chain_reset',
    steps: [{ state: 'failed', final: true }],
  });
});

test('a swap that a reorg undoes after its account was deleted still ends', async () => {
  const world = await startSwapWorld({ settings: 'final_depth = 4' });
  const { chain, home, router, accountId } = world;
  const sent = await world.send('trade');
  await chain.mine();
  await world.untilSent(2);
  const before = await chain.rpc('evm_snapshot');
  await chain.mine();
  await expect.poll(async () => (await world.status(sent)).state).toBe('confirmed');
  await home.json(['account', 'delete', accountId, '--force', '--yes']);

  await chain.rpc('evm_revert', before);
  await chain.rpc('anvil_setCode', router.address, '0x60006000fd');

  expect(await world.finish(sent)).toMatchObject({
    state: 'failed',
    leftoverAllowance: { status: 'remains', cause: 'account_not_found' },
  });
});
