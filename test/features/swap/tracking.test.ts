import { toHex } from 'viem/utils';
import { expect, onTestFinished, test, vi } from 'vitest';
import { newHome, settingsFrom } from '../../../src/app/product.js';
import { openSession } from '../../../src/app/session.js';
import { LIMITS } from '../../../src/core/limits.js';
import { createConnectToken } from '../../../src/engine/admin/connect-tokens.js';
import { handOverPlan } from '../../../src/engine/flows/open-plan.js';
import { evmPlanner } from '../../../src/features/swap/evm/planner.js';
import { buildSwapTransaction } from '../../../src/features/swap/tools/build.js';
import { invoke } from '../../../src/tools/tool.js';
import { newAddress } from '../../support/chain.js';
import { readLines, writeLines } from '../../support/operator/journal-file.js';
import { startPlanWorld } from '../../support/plan-world.js';
import { ROUTER, sendAs } from '../../support/tokens.js';

const DEEP = 'confirmations = 2\nfinal_depth = 4';

const statuses = ({ transactions }) => transactions.map(({ status }) => status);

/** Leaves a transaction in the pool. Automining must be off. */
const offer = ({ rpc }, from, { to, data }, more) =>
  rpc('eth_sendTransaction', { from, to, data, gas: toHex(500_000), ...more });

function dayLater() {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 25 * 3600_000 });
  onTestFinished(() => vi.useRealTimers());
}

test("a transaction that is not the plan's is refused, and nothing of that call is recorded", async () => {
  const { chain, usd, user, send, library } = await startPlanWorld();
  const { build, track } = await library();
  const old = (await usd.approve(user, ROUTER, '200')).transactionHash;
  await usd.approve(user, ROUTER, '0');
  const [plan, other] = [await build(), await build()];
  const [approve, swap] = plan.transactions;
  const [approved] = await send(approve);

  for (const hash of [
    old,
    (await sendAs(chain, newAddress(), approve)).transactionHash,
    ...(await send(
      other.transactions[1],
      { ...approve, data: usd.encode('approve', ROUTER, 2n ** 256n - 1n) },
      { ...swap, value: '1' },
      { ...swap, to: newAddress() },
    )),
  ]) {
    await expect(track(plan, [approved, hash])).rejects.toMatchObject({
      code: 'plan_mismatch',
      details: { hash },
    });
  }
  const unknown = `0x${'ab'.repeat(32)}`;
  expect(await track(plan, [unknown])).toMatchObject({
    state: 'approved',
    transactions: [{ hash: unknown, status: 'not_found' }],
  });
  expect((await track(plan)).transactions).toEqual([]);
  await expect(track({ request_id: 'nothing' })).rejects.toMatchObject({ code: 'request_not_found' });
  await expect(track(plan, ['0x12'])).rejects.toMatchObject({ code: 'invalid_arguments' });
});

test('a swap is followed through the pool, a speed-up, its confirmations and a reorg', async () => {
  const { chain, user, send, library } = await startPlanWorld({ settings: DEEP });
  const { build, track, getTransactionStatus, cancelTransaction } = await library();
  const plan = await build();
  const requestId = plan.request_id;
  const [approve, swap] = plan.transactions;
  expect(await track(plan, await send(approve), 45)).toMatchObject({
    state: 'approved',
    next: expect.stringContaining('swap 200'),
  });

  await chain.automine(false);
  const nonce = toHex(await chain.count(user));
  const slow = await offer(chain, user, swap, { nonce, gasPrice: toHex(5n * 10n ** 9n) });
  expect(await track(plan, [slow])).toMatchObject({
    state: 'broadcast',
    transactions: [{}, { status: 'pending' }],
  });
  await expect(cancelTransaction({ requestId })).rejects.toMatchObject({ code: 'request_not_pending' });

  const faster = { nonce, gasPrice: toHex(10n ** 10n) };
  const fast = await offer(chain, user, swap, faster);
  await chain.mine();
  const shallow = await track(plan, [fast]);
  expect([shallow.state, ...statuses(shallow)]).toEqual(['broadcast', 'succeeded', 'not_found', 'succeeded']);
  await chain.mine();
  expect(await track(plan)).toMatchObject({ state: 'confirmed', final: false });

  await chain.rpc('anvil_reorg', 2, []);
  const undone = await track(plan);
  expect(undone).toMatchObject({ state: 'broadcast', dest_amount_received: undefined });

  const waiting = track(plan, [await offer(chain, user, swap, faster)], 45);
  await chain.mine(2);
  expect(await waiting).toMatchObject({ state: 'confirmed', final: false });
  await chain.mine(2);
  expect(await getTransactionStatus({ requestId })).toMatchObject({ state: 'confirmed', final: true });
});

test('a revert is a failure only once it is final, and sending it again opens a successor', async () => {
  const { chain, usd, gold, router, send, library } = await startPlanWorld({ settings: DEEP });
  const { build, track, replay, verifyJournal } = await library();
  const plan = await build();
  await router.setRate(usd, gold, '0.4');
  const hashes = await send(...plan.transactions);
  expect(await track(plan, hashes)).toMatchObject({
    state: 'broadcast',
    transactions: [{ status: 'succeeded' }, { status: 'reverted', final: false }],
  });
  await chain.mine(3);
  expect(await track(plan)).toMatchObject({
    state: 'failed',
    final: true,
    next: expect.stringContaining('still stands'),
  });

  await router.setRate(usd, gold, '0.5');
  const again = [...hashes, ...(await send(plan.transactions[1]))];
  await chain.mine(3);
  const [successor, twin] = await Promise.all([track(plan, again), track(plan, again)]);
  expect(successor).toMatchObject({ state: 'confirmed', final: true, resumes: plan.request_id });
  expect([twin, await track(plan), await track(successor, again)]).toEqual([successor, successor, successor]);

  const duplicate = await track(plan, await send(plan.transactions[1]));
  expect([duplicate.state, ...statuses(duplicate)]).toEqual([
    'confirmed',
    'succeeded',
    'succeeded',
    'reverted',
  ]);
  expect(await replay(plan.request_id)).toMatchObject({ state: 'failed', failureCode: 'reverted' });
  expect(await verifyJournal()).toMatchObject({ requests: 2 });
});

test('while a second sending of a reverted swap is in the pool, nobody is told to build a new plan', async () => {
  const { chain, usd, gold, router, user, send, library } = await startPlanWorld();
  const { build, track } = await library();
  const plan = await build();
  await router.setRate(usd, gold, '0.4');
  const hashes = await send(...plan.transactions);
  await router.setRate(usd, gold, '0.5');
  await chain.automine(false);
  const { next } = await track(plan, [...hashes, await offer(chain, user, plan.transactions[1])]);
  expect(next).toContain('do not swap again');
  await chain.mine();
  expect(await track(plan)).toMatchObject({ state: 'confirmed', resumes: plan.request_id });
});

test('a plan that is sent after it has expired, or was cancelled, is still followed', async () => {
  const { send, library } = await startPlanWorld();
  const { build, track, getTransactionStatus, cancelTransaction } = await library();
  const [forgotten, cancelled] = [await build(), await build()];
  expect(await cancelTransaction({ requestId: cancelled.request_id })).toMatchObject({
    state: 'cancelled',
    next: expect.stringContaining('can still be mined'),
  });
  dayLater();
  expect(await getTransactionStatus({ requestId: forgotten.request_id })).toMatchObject({ state: 'expired' });

  for (const plan of [forgotten, cancelled]) {
    expect(await track(plan, await send(...plan.transactions))).toMatchObject({
      state: 'confirmed',
      resumes: plan.request_id,
    });
  }
});

test('a swap that stays in the pool for a day ends as unknown, never as failed', async () => {
  const { chain, user, send, library } = await startPlanWorld();
  const { build, track, getTransactionStatus } = await library();
  const plan = await build();
  await send(plan.transactions[0]);
  await chain.automine(false);
  await track(plan, [await offer(chain, user, plan.transactions[1])]);
  dayLater();
  expect(await getTransactionStatus({ requestId: plan.request_id })).toMatchObject({ state: 'unknown' });
  await chain.mine();
  expect(await track(plan)).toMatchObject({ state: 'confirmed', resumes: plan.request_id });
});

test('a plan that was made with a chosen node is not looked up on a public one', () => {
  const { planChains } = settingsFrom({}, {}).swap;
  const planner = evmPlanner(planChains, {}, ({ chainId }) => `driver of ${chainId}`);
  const plan = (publicNode) => ({ chain: 'eip155:1', call: { publicNode } });
  expect(planner.driverFor(plan(true))).toBe('driver of 1');
  expect(() => planner.driverFor(plan(false))).toThrow('a public one is not told');
});

test("a plan for the address of one of the home's accounts leaves that account's lane alone", async () => {
  const { chain, usd, library } = await startPlanWorld({ settings: 'confirmations = 1' });
  const waybill = await library();
  const { accountId, addresses } = await waybill.createWallet({ label: 'payer' });
  await chain.fund(addresses.evm);
  await usd.mint(addresses.evm, '200');
  const { request_id: requestId } = await waybill.build({ user_address: addresses.evm });
  const { preflight } = await waybill.getTransactionStatus({ requestId });
  const approval = ({ simulationId, intentDigest }) => ({ simulationId, intentDigest });
  expect(await waybill.executeTransaction(approval(preflight))).toMatchObject({ state: 'approved' });
  expect(await chain.count(addresses.evm, 'pending')).toBe(0);

  const operation = { type: 'transfer', asset: 'native', to: newAddress(), amount: '1' };
  const payment = await waybill.simulateTransaction({
    accountId,
    chain: chain.id,
    operation,
    idempotencyKey: 'rent',
  });
  expect(await waybill.executeTransaction({ ...approval(payment.preflight), waitSeconds: 45 })).toMatchObject(
    {
      state: 'confirmed',
      nonce: 0,
    },
  );
  await expect(waybill.track({ request_id: payment.requestId })).rejects.toMatchObject({
    code: 'request_not_found',
  });
});

test('past the limit on open plans, the oldest of whoever has most gives way', async () => {
  const { home, order } = await startPlanWorld();
  const session = await openSession(
    newHome(home.env, () => {}),
    { kind: 'library' },
    'adopt',
    {
      ephemeral: true,
    },
  );
  onTestFinished(session.close);
  const { engine, actor } = session;
  const { token } = await createConnectToken(engine, actor, { name: 'modest', readOnly: false });
  const theirs = await invoke(buildSwapTransaction, { ...session, token }, order());
  const { request_id } = await invoke(buildSwapTransaction, session, order());
  const first = () => engine.read((state) => state.request(request_id));
  const { intent } = await first();

  await Promise.all(Array.from({ length: LIMITS.openPlans - 2 }, () => handOverPlan(engine, actor, intent)));
  expect((await first()).state).toBe('approved');
  await handOverPlan(engine, actor, intent);
  expect((await first()).state).toBe('expired');
  expect(await engine.read((state) => state.request(theirs.request_id).state)).toBe('approved');
  expect(await engine.read((state) => state.open.size)).toBe(LIMITS.openPlans);
});

test('a journal that is damaged where a plan was handed over can be repaired', async () => {
  const { home, library } = await startPlanWorld();
  const { build, close } = await library();
  const { request_id } = await build();
  await close();
  const lines = readLines(home.journalFile);
  expect(JSON.parse(lines.at(-1)).event.type).toBe('HandedOver');
  writeLines(home.journalFile, lines.with(-1, lines.at(-1).slice(0, 60)));

  expect(await home.json(['journal', 'repair', '--yes'])).toMatchObject({ repaired: true, linesLost: 1 });

  const events = home.entries().filter(({ request }) => request === request_id);
  expect(events.map(({ event }) => event.type)).toEqual(['Simulated', 'Approved', 'Refused']);
});

test('a plan whose handing over was lost in a crash is still followed', async () => {
  const { home, library, send } = await startPlanWorld();
  const first = await library();
  const plan = await first.build();
  await first.close();
  writeLines(home.journalFile, readLines(home.journalFile).slice(0, -1));

  const { track } = await library();

  expect(await track(plan, await send(...plan.transactions))).toMatchObject({
    state: 'confirmed',
    resumes: plan.request_id,
  });
});

test('a server follows a plan to finality, although nobody asks about it', async () => {
  const { chain, home, library, send } = await startPlanWorld({ settings: DEEP });
  const { build, track } = await library();
  const plan = await build();
  expect(await track(plan, await send(...plan.transactions))).toMatchObject({ final: false });
  await chain.mine(4);

  await home.server();

  await expect.poll(() => home.entries().at(-1).event.sent?.at(-1).stage).toBe('final');
});
