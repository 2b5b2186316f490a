import { expect, test } from 'vitest';
import { TEST1 } from '../../support/gno/chain.js';
import { startAgentFaucet, startDripFaucet } from '../../support/gno/faucets.js';
import { startGnoNode } from '../../support/gno/node.js';
import { startGnoWorld } from '../../support/gno/world.js';
import {
  IMPATIENT,
  killedAtBroadcast,
  newKey,
  runOutWait,
  startFunded,
  TESTNET,
} from '../../support/gno/writer.js';
import { useBinary } from '../../support/in-process.js';

const namesOf = async (agent, profile = 'testnet') =>
  (await agent.call('gno_key_list', { profile })).keys.map(({ name }) => name);

test('keys belong to a chain, are never overwritten, and are limited in number', async () => {
  const other = await startGnoNode({ chainId: 'test6' });
  const world = await startGnoWorld({
    env: { GNOMCP_AGENT_MAX_KEYS: '2' },
    profiles: ({ testnet }) => ({
      alias: { 'rpc-url': testnet.url, 'chain-id': 'test5' },
      next: { 'rpc-url': other.url, 'chain-id': 'test6' },
    }),
  });
  const { agent } = world;
  const generating = async (key) => (await agent.refusal('gno_key_generate', { ...TESTNET, key })).code;

  const address = await newKey(world, 'zed');
  expect(await generating('zed')).toBe('key_already_exists');
  expect(await generating('../Zed')).toBe('invalid_key_name');
  await newKey(world);
  expect(await generating('third')).toBe('key_cap_reached');

  expect(await namesOf(agent)).toEqual(['default', 'zed']);
  expect(await agent.call('gno_key_address', { profile: 'alias', key: 'zed' })).toEqual({ address });
  expect(await namesOf(agent, 'next')).toEqual([]);
  expect(await agent.call('gno_key_address', { profile: 'local', key: 'any' })).toEqual({
    address: TEST1.address,
  });
  expect(await agent.refusal('gno_key_generate', { profile: 'local' })).toMatchObject({
    code: 'key_generation_unsupported',
  });
});

test('coins move between keys once, and a key that cannot cover the whole cost is told so', async () => {
  const world = await startFunded();
  const { agent, testnet, address } = world;
  const spare = await newKey(world, 'spare');
  const send = { ...TESTNET, to: 'spare', amount: 30_000, idempotency_key: 'top-up' };
  const sending = async (input) => (await agent.refusal('gno_key_send', { ...TESTNET, ...input })).code;
  expect(await sending({ from: 'spare', to: 'default', amount: 1 })).toBe('insufficient_funds');

  const sent = await agent.call('gno_key_send', send);

  expect(sent).toMatchObject({ from_address: address, to_address: spare, amount_ugnot: 30_000 });
  expect(await agent.call('gno_key_send', send)).toMatchObject({ tx_hash: sent.tx_hash });
  expect(await sending({ from: 'spare', to: 'default', amount: 29_000 })).toBe('insufficient_funds');
  expect(await sending({ to: 'default', amount: 1 })).toBe('same_account');
  expect(await sending({ to: 'spare', amount: 0 })).toBe('invalid_amount');
  expect(testnet.balance(spare)).toBe(30_000n);
});

test('a funded key is deleted only by sweeping or abandoning its funds', async () => {
  const world = await startFunded();
  const { agent, testnet, address } = world;
  const swept = await newKey(world, 'swept', 1_000_000n);
  await newKey(world, 'dust', 5n);
  await newKey(world, 'empty');
  const remove = (input) =>
    agent.attempt('gno_key_delete', { ...TESTNET, ...input }).then(({ data }) => data);

  expect(await remove({ key: 'swept' })).toMatchObject({ code: 'key_has_funds', balance_ugnot: 1_000_000 });
  expect(await remove({ key: 'swept', sweep_to: 'swept' })).toMatchObject({ code: 'invalid_sweep_target' });
  expect(await remove({ key: 'swept', sweep_to: 'default', force: true })).toMatchObject({
    deleted_address: swept,
    swept_ugnot: 980_000,
    swept_to: address,
  });
  expect(await remove({ key: 'dust', sweep_to: 'default' })).toMatchObject({ code: 'insufficient_funds' });
  expect(await remove({ key: 'dust', force: true })).toMatchObject({ abandoned_balance_ugnot: 5 });
  expect(await remove({ key: 'empty' })).toMatchObject({ deleted_key: 'empty' });

  expect([testnet.balance(swept), testnet.balance(address)]).toEqual([0n, 100_980_000n]);
  expect(await namesOf(agent)).toEqual(['default']);
});

test.each([
  ['after', true],
  ['before', false],
])(
  'a sweep that is killed %s the node gets it keeps the key, and a retry finishes it',
  async (_when, arrives) => {
    useBinary();
    const world = await startFunded();
    const { agent, testnet, address, newAgent } = world;
    const old = await newKey(world, 'old', 1_000_000n);
    const input = { ...TESTNET, key: 'old', sweep_to: 'default' };
    await killedAtBroadcast({ agent, node: testnet, arrives }, 'gno_key_delete', input);
    const restarted = await newAgent();
    expect(await namesOf(restarted)).toEqual(['default', 'old']);

    expect(await restarted.call('gno_key_delete', input)).toMatchObject({
      deleted: true,
      swept_ugnot: 980_000,
    });

    expect([testnet.sentBy(old).length, testnet.balance(address)]).toEqual([1, 100_980_000n]);
    expect(await namesOf(restarted)).toEqual(['default']);
  },
);

test('coins that arrive during a sweep are not lost with the key', async () => {
  const world = await startFunded();
  const { agent, testnet, address } = world;
  const old = await newKey(world, 'old', 1_000_000n);
  const input = { ...TESTNET, key: 'old', sweep_to: 'default' };
  testnet.once('broadcast_tx_sync', (answer) => {
    testnet.fund(old, 500_000n);
    return answer();
  });

  expect(await agent.refusal('gno_key_delete', input)).toMatchObject({
    code: 'key_has_funds',
    balance_ugnot: 500_000,
  });
  expect(await agent.call('gno_key_delete', input)).toMatchObject({ deleted: true });

  expect([testnet.balance(old), testnet.balance(address)]).toEqual([0n, 101_460_000n]);
});

/** A funded key, so that an old balance cannot pass for a grant. */
async function startWithFaucet(start, { pays = true, ...options } = {}) {
  const grant = (address, amount) =>
    pays ? world.testnet.fund(address, amount) : world.testnet.executed.at(-1).hash;
  const faucet = await start({ chainId: 'test5', grant, amount: 1_000_000n });
  const world = await startFunded({
    profiles: { testnet: { 'faucet-service-url': faucet.url } },
    ...options,
  });
  return { ...world, faucet };
}

test('a grant is confirmed on chain, a retry does not ask again, and a cooldown has its own code', async () => {
  const { agent, testnet, address, faucet } = await startWithFaucet(startAgentFaucet);
  const input = { ...TESTNET, idempotency_key: 'grant' };

  const granted = await agent.call('gno_faucet_fund', input);

  expect(granted).toMatchObject({
    state: 'confirmed',
    address,
    amount_ugnot: 1_000_000,
    tx_hash: testnet.executed.at(-1).hash,
  });
  expect(await agent.call('gno_faucet_fund', input)).toEqual({ ...granted, deduplicated: true });
  expect(faucet.requests.filter(({ path }) => path === '/fund')).toHaveLength(1);
  expect(await agent.refusal('gno_faucet_fund', TESTNET)).toMatchObject({
    code: 'faucet_rate_limited',
    retry_after_seconds: 86_400,
  });
});

test.each([
  ["gnomcp's faucet", startAgentFaucet],
  ["gno.land's faucet", startDripFaucet],
])('a grant from %s is seen even when its reply is lost', async (_which, start) => {
  const { agent, address, faucet } = await startWithFaucet(start);
  faucet.losesReplies = true;

  expect(await agent.call('gno_faucet_fund', TESTNET)).toMatchObject({
    state: 'confirmed',
    amount_ugnot: 1_000_000,
  });
  expect(faucet.grants).toEqual([address]);
});

test('neither an old balance nor a faucet that names an old transfer counts as a grant', async () => {
  useBinary();
  const { agent, faucet } = await startWithFaucet(startAgentFaucet, { pays: false, ...IMPATIENT });
  const call = agent.call('gno_faucet_fund', TESTNET);
  await expect.poll(() => faucet.grants).toHaveLength(1);

  runOutWait(agent);

  expect(await call).toMatchObject({ state: 'broadcast', next: expect.stringContaining('NOT FUNDED') });
});

test('a faucet that needs a person is given as a link, and is not dialled', async () => {
  const faucet = await startDripFaucet({});
  const { agent, address } = await startFunded({ profiles: { testnet: { 'faucet-url': faucet.url } } });

  expect(await agent.call('gno_faucet_fund', TESTNET)).toMatchObject({
    state: 'manual',
    address,
    faucet_url: faucet.url,
  });
  expect(faucet.requests).toEqual([]);
});
