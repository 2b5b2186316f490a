import { expect, test } from 'vitest';
import { startGnoNode } from '../../support/gno/node.js';
import { BOX, box } from '../../support/gno/realms.js';
import { startGnoWorld } from '../../support/gno/world.js';
import {
  BUMP,
  bumps,
  eventTypes,
  lastRequest,
  pending,
  setNote,
  startFunded,
  TESTNET,
} from '../../support/gno/writer.js';

const KEYED = { ...BUMP, idempotency_key: 'bump-1' };

function reset(node) {
  node.reset();
  node.place(BOX, box);
}

test('nothing is signed for a node that reports another chain id, or for one that is gone', async () => {
  const { agent, testnet, home } = await startFunded();
  testnet.chainId = 'gnoland1';

  const mismatch = await agent.refusal('gno_call', { ...BUMP, ...TESTNET });
  await testnet.stop();
  const gone = await agent.refusal('gno_call', { ...BUMP, ...TESTNET });

  expect(mismatch).toMatchObject({ code: 'chain_id_mismatch', declared: 'test5', reported: 'gnoland1' });
  expect(gone).toMatchObject({ code: 'chain_unreachable', hint: expect.stringContaining('profile add') });
  expect(eventTypes(home)).not.toContain('Signed');
});

test('a reset of a development chain ends the open write, which is never resent, and frees its key', async () => {
  const { agent, dev } = await startGnoWorld();
  dev.pause();
  const call = agent.refusal('gno_call', KEYED);
  await pending(dev);

  reset(dev);
  dev.resume();

  expect(await call).toMatchObject({ code: 'chain_reset', request_id: expect.any(String) });
  expect([bumps(dev), dev.pool]).toEqual([0, []]);
  expect(await agent.call('gno_call', KEYED)).toMatchObject({ state: 'confirmed', deduplicated: false });

  reset(dev);
  expect(await agent.call('gno_call', KEYED)).toMatchObject({ state: 'confirmed', deduplicated: false });
  expect(bumps(dev)).toBe(1);
});

test('a write that gnodev replays on a reload keeps its key, and one that sets off a reload goes on', async () => {
  const { agent, dev } = await startGnoWorld();
  const { request_id, tx_hash } = await agent.call('gno_call', KEYED);

  dev.reload();
  expect(await agent.call('gno_call', KEYED)).toMatchObject({ request_id, deduplicated: true });
  expect(await agent.refusal('gno_call', { ...setNote('other'), idempotency_key: 'bump-1' })).toMatchObject({
    code: 'idempotency_conflict',
    request_id,
  });
  expect(bumps(dev)).toBe(1);

  // It loads a package as a simulation first names it.
  const usual = dev.intercept;
  dev.intercept = ({ params }, answer) => {
    if (params.path !== '.app/simulate') return answer();
    dev.intercept = usual;
    dev.reload();
    return answer();
  };
  expect(await agent.call('gno_call', BUMP)).toMatchObject({ state: 'confirmed', deduplicated: false });
  expect([bumps(dev), dev.intercept]).toEqual([2, usual]);

  // This one is included, and replayed before its block is seen.
  const unseen = { ...BUMP, idempotency_key: 'bump-3' };
  dev.once('broadcast_tx_sync', (answer) => {
    const reply = answer();
    dev.mine();
    dev.reload();
    return reply;
  });
  expect(await agent.refusal('gno_call', unseen)).toMatchObject({
    code: 'chain_reset',
    hint: expect.stringContaining('same idempotency_key'),
  });
  expect(await agent.refusal('gno_call', unseen)).toMatchObject({ code: 'idempotency_conflict' });
  expect(bumps(dev)).toBe(3);

  // This one is lost, though the genesis holds an earlier write with the same bytes.
  const lost = { ...BUMP, idempotency_key: 'bump-4' };
  dev.skip(2);
  dev.once('broadcast_tx_sync', (answer) => {
    const reply = answer();
    dev.reload();
    return reply;
  });
  expect(await agent.refusal('gno_call', lost)).toMatchObject({ code: 'chain_reset', tx_hash });
  expect(await agent.call('gno_call', lost)).toMatchObject({ state: 'confirmed', deduplicated: false });
  expect(bumps(dev)).toBe(4);
});

test('a call whose twin is made and replayed while it waits for the node does not make the write again', async () => {
  const { agent, newAgent, dev } = await startGnoWorld();
  await agent.call('gno_call', BUMP);
  // So that no pass of its own is still asking the node.
  await agent.server.close();
  const [one, other] = await Promise.all([newAgent(), newAgent()]);
  let twin = null;
  // Its look at the first block shows the reload, so it simulates again on the new chain.
  dev.once('block', async (answer) => {
    twin = await one.call('gno_call', KEYED);
    dev.reload();
    return answer();
  });

  expect(await other.refusal('gno_call', KEYED)).toMatchObject({ code: 'history_mismatch' });

  expect(await other.call('gno_call', KEYED)).toMatchObject({
    request_id: twin.request_id,
    deduplicated: true,
  });
  expect(bumps(dev)).toBe(2);
});

test('a second development node is taken for a reset only once the first has stopped', async () => {
  const other = await startGnoNode();
  other.place(BOX, box);
  const { agent, dev } = await startGnoWorld({
    profiles: { other: { 'rpc-url': other.url, 'chain-id': 'dev' } },
  });
  await agent.call('gno_call', { ...KEYED, profile: 'local' });

  for (const write of [BUMP, KEYED]) {
    expect(await agent.refusal('gno_call', { ...write, profile: 'other' })).toMatchObject({
      code: 'history_mismatch',
    });
  }
  expect(await agent.call('gno_call', { ...KEYED, profile: 'local' })).toMatchObject({ deduplicated: true });
  await dev.stop();

  expect(await agent.call('gno_call', { ...KEYED, profile: 'other' })).toMatchObject({ deduplicated: false });
  expect([bumps(dev), bumps(other)]).toEqual([1, 1]);
});

test('a reset of a testnet stops the key until the operator confirms it', async () => {
  const { agent, testnet, address, home } = await startFunded();
  await agent.call('gno_call', { ...KEYED, ...TESTNET });
  const { accountId } = await home.json(['requests', 'show', lastRequest(home)]);
  reset(testnet);
  testnet.fund(address);

  const stopped = await agent.refusal('gno_call', { ...BUMP, ...TESTNET });
  await home.json(['account', 'sync', accountId, '--chain', 'gno:test5', '--reset', '--yes']);

  expect(stopped).toMatchObject({ code: 'history_mismatch', hint: expect.stringContaining('account sync') });
  expect(await agent.call('gno_call', { ...KEYED, ...TESTNET })).toMatchObject({
    state: 'confirmed',
    deduplicated: false,
  });
  expect(bumps(testnet)).toBe(1);
});
