import { expect, test } from 'vitest';
import { TEST1 } from '../../support/gno/chain.js';
import { BOX, box } from '../../support/gno/realms.js';
import { startGnoWorld } from '../../support/gno/world.js';
import {
  BUMP,
  bumps,
  eventTypes,
  lastRequest,
  neverArrives,
  newKey,
  pending,
  setNote,
  startFunded,
  TESTNET,
} from '../../support/gno/writer.js';

const PASSPHRASE = { stdin: 'a long enough passphrase\n' };
const policy = (rules) => ({ config: `[policy."gno:dev"]\n${rules}\n` });
const paying = (ugnot, idempotency_key) => ({ ...BUMP, send: `${ugnot}ugnot`, idempotency_key });

test('policy bounds the coins, deposits and recipients of Gno writes, and turns off chains that it leaves out', async () => {
  const world = await startFunded(
    policy(`recipients = ["${BOX}"]\nassets.native = { per_transaction = "1", per_day = "1.5" }`),
  );
  const { agent, dev } = world;
  dev.place(`${BOX}2`, box);
  const denied = { code: 'policy_denied' };

  expect(await agent.refusal('gno_call', paying(1_000_001))).toMatchObject(denied);
  expect(await agent.refusal('gno_call', setNote('x'.repeat(11_000)))).toMatchObject(denied);
  expect(await agent.refusal('gno_call', { ...paying(1), realm: `${BOX}2` })).toMatchObject(denied);
  expect(await agent.call('gno_call', { ...paying(1_000_001), simulate: true })).toMatchObject({
    policy: { decision: 'deny' },
  });
  await agent.call('gno_call', paying(800_000));
  expect(await agent.refusal('gno_call', paying(800_000))).toMatchObject(denied);
  expect(await agent.refusal('gno_call', { ...BUMP, ...TESTNET })).toMatchObject(denied);
  expect(dev.sentBy(TEST1.address)).toHaveLength(1);
});

test('a fee above the policy is refused', async () => {
  const { agent, dev } = await startGnoWorld(policy('max_fee = "0.05"'));
  await agent.call('gno_call', BUMP);
  dev.gasPrice = 100n;

  expect(await agent.refusal('gno_call', BUMP)).toMatchObject({ code: 'policy_denied' });
  expect(bumps(dev)).toBe(1);
});

test("a write above the threshold waits for the operator's word", async () => {
  const { agent, dev, home } = await startGnoWorld(policy('assets.native = { ask_above = "1" }'));
  await home.json(['operator', 'init'], PASSPHRASE);

  const wanted = await agent.call('gno_call', paying(2_000_000, 'wanted'));
  const unwanted = await agent.call('gno_call', paying(3_000_000, 'unwanted'));
  expect(wanted).toMatchObject({
    state: 'simulated',
    tx_hash: '',
    next: expect.stringContaining(`requests approve ${wanted.request_id}`),
  });
  expect(dev.asked('broadcast_tx_sync')).toEqual([]);

  await home.json(['requests', 'approve', wanted.request_id, '--yes'], PASSPHRASE);
  await home.json(['requests', 'reject', unwanted.request_id]);

  expect(await agent.call('gno_call', paying(2_000_000, 'wanted'))).toMatchObject({ state: 'confirmed' });
  expect(await agent.refusal('gno_call', paying(3_000_000, 'unwanted'))).toMatchObject({
    code: 'request_rejected',
  });
  expect(bumps(dev)).toBe(1);
});

test('a frozen home signs nothing until it is unfrozen', async () => {
  const { agent, dev, home } = await startGnoWorld();
  await agent.call('gno_call', BUMP);
  await home.json(['freeze']);

  expect(await agent.refusal('gno_call', BUMP)).toMatchObject({ code: 'frozen' });
  expect(eventTypes(home).filter((type) => type === 'Signed')).toHaveLength(1);

  await home.json(['unfreeze']);
  expect(await agent.call('gno_call', BUMP)).toMatchObject({ state: 'confirmed' });
  expect(bumps(dev)).toBe(2);
});

test('a cancel wins over a write that the node has not got, and loses to one in its pool', async () => {
  const { agent, dev, home } = await startGnoWorld();
  const lost = neverArrives(dev);
  const first = agent.refusal('gno_call', { ...BUMP, idempotency_key: 'lost' });
  await lost;
  await home.run(['requests', 'cancel', lastRequest(home)]);
  expect(await first).toMatchObject({ code: 'request_cancelled', tx_hash: dev.executed.at(-1).hash });

  dev.pause();
  const second = agent.call('gno_call', { ...BUMP, idempotency_key: 'pooled' });
  await pending(dev);
  await home.run(['requests', 'cancel', lastRequest(home)]);
  dev.resume();

  expect(await second).toMatchObject({ state: 'confirmed' });
  expect(bumps(dev)).toBe(1);
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ ok: true, checked: 2 });
});

test('Gno writes are replayed, exported, searched and reconciled like any other', async () => {
  const world = await startFunded();
  const { agent, testnet, home, address } = world;
  const spare = await newKey(world, 'spare');
  const call = await agent.call('gno_call', { ...paying(1500, 'tip'), ...TESTNET });
  const sent = await agent.call('gno_key_send', { ...TESTNET, to: 'spare', amount: 500_000 });
  await agent.call('gno_key_delete', { ...TESTNET, key: 'spare', sweep_to: 'default' });
  await agent.server.close();

  const [story, exported, found, verified, reconciled] = await Promise.all([
    home.json(['replay', call.request_id]),
    home.run(['audit', 'export', '--format', 'jsonl']),
    home.run(['gno', 'audit', 'grep', 'gno_call']),
    home.json(['journal', 'verify']),
    home.json(['audit', 'reconcile']),
  ]);

  expect(story).toMatchObject({ state: 'confirmed', chain: 'gno:test5', transactionId: call.tx_hash });
  expect(
    exported.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    {
      type: 'gno_call',
      from: address,
      to: BOX,
      amount: '0.0015',
      feePaid: '0.02',
      transactionId: call.tx_hash,
    },
    { type: 'gno_send', from: address, to: spare, amount: '0.5', transactionId: sent.tx_hash },
    { type: 'gno_sweep', from: spare, to: address, amount: '0.48' },
  ]);
  expect(found.stdout).toContain(call.tx_hash);
  expect(found.stdout).not.toContain(sent.tx_hash);
  expect(verified).toMatchObject({ ok: true });
  expect(reconciled).toMatchObject({ ok: true, checked: 3 });
  const journal = JSON.stringify(home.entries());
  for (const { params } of testnet.asked('broadcast_tx_sync')) expect(journal).not.toContain(params.tx);
});
