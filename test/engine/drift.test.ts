import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { describe, expect, test } from 'vitest';
import {
  PAID,
  pruneHistory,
  SEPOLIA,
  spendAs,
  startFaultyWorld,
  startOtherHistory,
} from '../support/faults/world.js';
import { approvalOf, payer } from '../support/world.js';

const SYNC = ['account', 'sync'];

describe('a nonce that the journal cannot explain', () => {
  test('stops the lane until account sync adopts it, and requests for other payments then go on', async () => {
    const { server, agent, chain, home, stranger, pay, land } = await startFaultyWorld();
    const paid = await pay('paid');
    const unsigned = await agent.simulate('unsigned');
    const hash = await stranger(1);
    await chain.mine();

    const drift = { code: 'nonce_drift' };
    expect(await server.refusal('execute_transaction', approvalOf(unsigned))).toMatchObject(drift);
    const shown = { journalCount: 1, chainCount: 2, drifted: true };
    expect(await home.json([...SYNC, '--dry-run'])).toMatchObject({ ...shown, adopted: false });
    expect(await server.refusal('simulate_transaction', agent.input('new'))).toMatchObject(drift);
    expect(await home.json(SYNC)).toMatchObject({
      ...shown,
      transactions: [{ nonce: 1, hash }],
      unseen: 0,
      retiredRequests: [],
    });

    expect(await agent.simulate('paid')).toMatchObject({ ...PAID, requestId: paid.requestId });
    expect(await land(await agent.execute(unsigned))).toMatchObject({ ...PAID, nonce: 2 });
  });

  test('that no node can show retires the keys of unsigned requests, which may have been paid', async () => {
    const { server, agent, chain, home, proxy, stranger } = await startFaultyWorld();
    const unsigned = await agent.simulate('unsigned');
    await stranger(0);
    await chain.mine();
    await pruneHistory(chain, proxy);

    expect(await home.json(SYNC)).toMatchObject({
      transactions: [],
      unseen: 1,
      retiredRequests: [unsigned.requestId],
    });

    const retired = { code: 'idempotency_key_retired' };
    expect(await server.refusal('execute_transaction', approvalOf(unsigned))).toMatchObject(retired);
    expect(await server.refusal('simulate_transaction', agent.input('unsigned'))).toMatchObject(retired);
    expect(await agent.status(unsigned)).toMatchObject({
      state: 'unknown',
      next: expect.stringContaining('Do not pay again'),
    });
    expect((await agent.simulate('new')).preflight.warnings).toContainEqual(
      expect.stringContaining('1 earlier transaction of this account could not be read'),
    );
  });

  test('is all that account sync acts on', async () => {
    const { agent, home, land } = await startFaultyWorld();
    await agent.send('pending');
    const unsigned = await agent.simulate('unsigned');

    expect(await home.json(SYNC)).toMatchObject({ drifted: false, adopted: false, retiredRequests: [] });

    expect(await land(await agent.execute(unsigned))).toMatchObject({ ...PAID, nonce: 1 });
  });
});

describe('an imported key', () => {
  async function usedBeforeAndAfterImport(...flags) {
    const world = await startFaultyWorld();
    const { server, chain, home, recipient } = world;
    const key = generatePrivateKey();
    const owner = privateKeyToAccount(key);
    const spend = (nonce) => spendAs(owner, chain, nonce).then(() => chain.mine());
    await chain.fund(owner.address);
    await spend(0);
    const { accountId } = await home.json(['account', 'import', ...flags], { stdin: key });
    const agent = payer(server, accountId, chain.id, recipient);
    const simulated = await agent.simulate('invoice');
    await spend(1);
    return server.attempt('execute_transaction', approvalOf(simulated));
  }

  test("starts at the chain's count, and drifts after that", async () => {
    expect((await usedBeforeAndAfterImport()).error).toMatchObject({
      code: 'nonce_drift',
      message: expect.stringMatching(/used 2 nonces.*explains 1/),
    });
  });

  test('that is marked shared adopts what others use', async () => {
    expect((await usedBeforeAndAfterImport('--shared')).value).toMatchObject({
      state: 'broadcast',
      nonce: 2,
    });
  });
});

test("nothing is signed while a stranger's transaction is pending", async () => {
  const { server, agent, chain, stranger, land } = await startFaultyWorld();
  const simulated = await agent.simulate('invoice');
  await stranger(0);

  expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject({
    code: 'lane_busy',
  });

  await chain.rpc('anvil_dropAllTransactions');
  expect(await land(await agent.execute(simulated))).toMatchObject({ ...PAID, nonce: 0 });
});

describe('a chain that shows another first block', () => {
  const RESET = { state: 'failed', final: true, failureCode: 'chain_reset' };

  async function afterReset(chainId) {
    const world = await startFaultyWorld({ chainId });
    const { agent, proxy, pay } = world;
    await pay('paid');
    const open = [await agent.send('pending'), await agent.simulate('unsigned')];
    const reborn = await startOtherHistory(world);
    proxy.target = reborn.url;
    return { ...world, open, reborn };
  }

  async function expectNewLane({ agent, address, open, reborn, until, payments }) {
    for (const request of open) await until(request, RESET);
    expect(await reborn.count(address, 'pending')).toBe(0);
    expect(await agent.send('paid', { waitSeconds: 45 })).toMatchObject({ state: 'confirmed', nonce: 0 });
    expect(await agent.send('pending', { waitSeconds: 45 })).toMatchObject({ state: 'confirmed', nonce: 1 });
    expect(await payments(reborn)).toBe(2);
  }

  test('ends open requests on a development chain, resends none, and frees the keys', async () => {
    const world = await afterReset(31337);
    await expectNewLane(world);
    expect(await world.home.json(['audit', 'reconcile'])).toMatchObject({ checked: 2, beforeReset: 2 });
  });

  test('pauses the lane on any other, until the operator confirms the reset', async () => {
    const world = await afterReset(SEPOLIA);
    const { server, agent, home, open, until } = world;

    const mismatch = { code: 'history_mismatch' };
    await until(open[0], { state: 'broadcast', waiting: { reason: 'lane_blocked', cause: mismatch } });
    expect(await server.refusal('simulate_transaction', agent.input('new'))).toMatchObject(mismatch);
    expect(await server.refusal('execute_transaction', approvalOf(open[1]))).toMatchObject(mismatch);
    expect(await home.refusal(SYNC)).toMatchObject(mismatch);
    await home.json([...SYNC, '--reset']);

    await expectNewLane(world);
  });

  test('was only the wrong node if the right one comes back, and then nothing is lost', async () => {
    const { chain, home, proxy, open, until, land } = await afterReset(SEPOLIA);
    await until(open[0], { waiting: { reason: 'lane_blocked' } });

    proxy.target = chain.url;

    expect(await home.refusal([...SYNC, '--reset'])).toMatchObject({ code: 'invalid_arguments' });
    expect(await land(open[0])).toMatchObject({ transactionId: open[0].transactionId });
  });
});

test('a development chain that was rewound to a snapshot pays again after account sync --reset', async () => {
  const { agent, chain, home, pay, until } = await startFaultyWorld();
  const snapshot = await chain.rpc('evm_snapshot');
  await pay('undone');
  await chain.rpc('evm_revert', snapshot);

  await until(await agent.send('stranded'), { waiting: { reason: 'nonce_gap' } });
  await home.json([...SYNC, '--reset']);
  await chain.rpc('anvil_dropAllTransactions');

  expect(await pay('undone')).toMatchObject({ ...PAID, nonce: 0 });
});
