import { expect, test } from 'vitest';
import { sha256, twinOf, unbase64 } from '../../support/gno/amino.js';
import { TEST1 } from '../../support/gno/chain.js';
import { startGnoWorld } from '../../support/gno/world.js';
import {
  BUMP,
  bumps,
  eventTypes,
  IMPATIENT,
  killedAtBroadcast,
  pending,
  runOutWait,
  setNote,
  startFunded,
  TESTNET,
  USER,
} from '../../support/gno/writer.js';
import { useBinary } from '../../support/in-process.js';

const KEYED = { ...BUMP, idempotency_key: 'bump-1' };
const bytesSent = (node) => new Set(node.asked('broadcast_tx_sync').map(({ params }) => params.tx));

test('a key names one write, and without a key a repeat is meant', async () => {
  const { agent, dev, home } = await startGnoWorld();

  const first = await agent.call('gno_call', KEYED);
  const again = await agent.call('gno_call', KEYED);
  const changed = await agent.refusal('gno_call', { ...KEYED, ...setNote('other') });

  expect(again).toEqual({ ...first, deduplicated: true });
  expect(changed).toMatchObject({ code: 'idempotency_conflict', request_id: first.request_id });
  expect(bumps(dev)).toBe(1);

  for (const _ of Array(3)) expect(await agent.call('gno_call', BUMP)).toMatchObject({ deduplicated: false });
  expect(bumps(dev)).toBe(4);
  expect(eventTypes(home).filter((type) => type === 'Signed')).toHaveLength(4);
});

test('20 calls at once from two processes land once each, though each is asked of both', async () => {
  const { agent, newAgent, testnet, address } = await startFunded();
  const agents = [agent, await newAgent()];
  const ask = (index) =>
    Promise.all(
      agents.map((each) => each.call('gno_call', { ...BUMP, ...TESTNET, idempotency_key: `bump-${index}` })),
    );

  const pairs = await Promise.all(Array.from({ length: 20 }, (_, index) => ask(index)));

  for (const [one, other] of pairs) expect(other).toMatchObject({ state: 'confirmed', tx_hash: one.tx_hash });
  expect(new Set(pairs.map(([{ result }]) => result)).size).toBe(20);
  expect([bumps(testnet), testnet.sequence(address), bytesSent(testnet).size]).toEqual([20, 20, 20]);
});

test.each([
  ['its reply is lost', (node) => node.loseReply('broadcast_tx_sync')],
  ['it never reaches the node', (node) => node.once('broadcast_tx_sync', () => 'hang up')],
  [
    'the node accepts it and then drops it',
    (node) =>
      node.once('broadcast_tx_sync', (answer) => {
        const reply = answer();
        node.drop();
        return reply;
      }),
  ],
])('a write lands once when %s', async (_what, trouble) => {
  const { agent, dev } = await startGnoWorld();
  const troubled = trouble(dev);

  const result = await agent.call('gno_call', BUMP);

  await troubled;
  expect(result).toMatchObject({ state: 'confirmed', tx_hash: dev.executed.at(-1).hash });
  expect([bumps(dev), bytesSent(dev).size]).toEqual([1, 1]);
});

test.each([
  ['with a key, after the node got it', KEYED, true],
  ['with no key, after the node got it', BUMP, true],
  ['with no key, before the node got it', BUMP, false],
])('a write lands once when the server is killed and asked again: %s', async (_when, input, arrives) => {
  useBinary();
  const { agent, newAgent, dev } = await startGnoWorld();
  await killedAtBroadcast({ agent, node: dev, arrives }, 'gno_call', input);

  const result = await (await newAgent()).call('gno_call', input);

  expect(result).toMatchObject({ state: 'confirmed', deduplicated: true, tx_hash: dev.executed.at(-1).hash });
  expect([bumps(dev), bytesSent(dev).size]).toEqual([1, 1]);
});

test('when the wait runs out the caller gets the hash, and asking again goes on waiting', async () => {
  useBinary();
  const { agent, dev } = await startGnoWorld(IMPATIENT);
  dev.pause();
  const call = agent.call('gno_call', BUMP);
  await pending(dev);
  runOutWait(agent);

  const unfinished = await call;
  dev.mine();

  const { hash } = dev.executed.at(-1);
  expect(unfinished).toMatchObject({ tx_hash: hash, height: 0, next: expect.stringContaining('NOT DONE') });
  expect(await agent.call('gno_call', BUMP)).toMatchObject({
    state: 'confirmed',
    tx_hash: hash,
    deduplicated: true,
  });
  expect(bumps(dev)).toBe(1);
});

test('the same signature landing in another encoding counts as the write', async () => {
  const { agent, dev } = await startGnoWorld();
  dev.pause();
  const call = agent.call('gno_call', KEYED);
  await pending(dev);
  const twin = twinOf(dev.pool[0]);

  dev.mine([twin]);

  expect(await call).toMatchObject({
    state: 'confirmed',
    tx_hash: sha256(twin).toString('hex'),
    fee_ugnot: 20_000,
    result: expect.stringContaining('(1 int)'),
  });
  expect(bumps(dev)).toBe(1);
});

test("a stranger's transaction at our sequence ends the write, and the next one goes through", async () => {
  const { agent, dev } = await startGnoWorld();
  dev.pause();
  const call = agent.refusal('gno_call', KEYED);
  await pending(dev);

  const hash = dev.fund(USER.address, 1n, TEST1);
  dev.resume();

  expect(await call).toMatchObject({ code: 'transaction_replaced', replaced_by: hash, fee_ugnot: 0 });
  expect(bumps(dev)).toBe(0);
  dev.fund(USER.address, 1n, TEST1);
  expect(await agent.call('gno_call', BUMP)).toMatchObject({ state: 'confirmed' });
});

test('a transaction that a block includes and cannot charge is not called failed, since it can still land', async () => {
  const { agent, testnet, address, home } = await startFunded();
  testnet.once('broadcast_tx_sync', (answer, { params }) => {
    const reply = answer();
    testnet.ledger.accounts[address].coins.ugnot = 0n;
    testnet.mine([unbase64(params.tx)]);
    return reply;
  });
  const call = agent.call('gno_call', { ...KEYED, ...TESTNET });
  await expect.poll(() => JSON.stringify(home.entries())).toContain('"unfunded"');
  expect([...testnet.results.values()].at(-1).tx_result.GasWanted).toBe('0');

  testnet.fund(address);

  expect(await call).toMatchObject({ state: 'confirmed', tx_hash: testnet.executed.at(-1).hash });
  expect([bumps(testnet), bytesSent(testnet).size]).toEqual([1, 1]);
});

test('a fee that the node finds too low is raised within its ceiling', async () => {
  const { agent, dev } = await startGnoWorld();
  dev.once('broadcast_tx_sync', (answer) => {
    dev.gasPrice = 3n;
    return answer();
  });

  const { state, fee_ugnot } = await agent.call('gno_call', BUMP);

  expect([state, bumps(dev)]).toEqual(['confirmed', 1]);
  expect(fee_ugnot).toBeLessThanOrEqual(40_000);
});
