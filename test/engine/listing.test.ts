import { expect, test } from 'vitest';
import { MINUTE } from '../support/faults/machine.js';
import { startFaultyWorld } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';
import { payer } from '../support/world.js';

const keysOf = ({ transactions }) => transactions.map(({ idempotencyKey }) => idempotencyKey);

test('list_transactions filters by state, account, chain and time, newest first', async () => {
  useBinary();
  const { server, agent, chain, home, machine, accountId, recipient, pay } = await startFaultyWorld();
  await pay('paid');
  await agent.simulate('expired');
  machine.setClock(10 * MINUTE);
  const pending = await agent.send('pending');
  const second = await server.call('create_wallet', { label: 'second' });
  await chain.rpc('anvil_setBalance', second.addresses.evm, '0xffffffffffffffff');
  await payer(server, second.accountId, chain.id, recipient).simulate('unsigned');
  const list = async (filter) => keysOf(await server.call('list_transactions', filter));

  expect(await list({})).toEqual(['unsigned', 'pending', 'expired', 'paid']);
  expect(await list({ open: true })).toEqual(['unsigned', 'pending']);
  expect(await list({ open: false })).toEqual(['expired', 'paid']);
  expect(await list({ state: 'confirmed', chain: chain.id })).toEqual(['paid']);
  expect(await list({ chain: 'eip155:1' })).toEqual([]);
  expect(await list({ accountId: second.accountId })).toEqual(['unsigned']);
  expect(await list({ since: pending.createdAt })).toEqual(['unsigned', 'pending']);
  expect(await list({ until: pending.createdAt })).toEqual(['expired', 'paid']);
  expect(
    (await home.json(['requests', 'list', '--open', '--account', accountId])).transactions,
  ).toMatchObject([
    { requestId: pending.requestId, state: 'broadcast', transactionId: pending.transactionId },
  ]);
});

test('its pages hold each request once, though new ones arrive in between', async () => {
  const { server, agent } = await startFaultyWorld();
  for (const key of ['a', 'b', 'c', 'd', 'e', 'f']) await agent.simulate(key);

  async function pagesFrom(cursor) {
    const page = await server.call('list_transactions', { limit: 2, cursor });
    await agent.simulate(`newer than ${cursor}`);
    return [keysOf(page).join(''), ...(page.nextCursor ? await pagesFrom(page.nextCursor) : [])];
  }

  expect(await pagesFrom(undefined)).toEqual(['fe', 'dc', 'ba']);
  for (const input of [{ cursor: 'next' }, { limit: 0 }, { since: 'yesterday' }, { state: 'paid' }])
    expect(await server.refusal('list_transactions', input)).toMatchObject({ code: 'invalid_arguments' });
});

test.each([
  ['for a block', () => {}],
  ['for finality', (world, last) => world.land(last)],
])('watching 30 requests that wait %s takes no more node calls than watching one', async (_, moveOn) => {
  const world = await startFaultyWorld({ settings: 'final_depth = 50\nbump_after_blocks = 50' });
  const { agent, proxy, afterSomePasses } = world;

  /** Every pass begins by asking for the chain id. */
  async function mostCallsInAPass(count) {
    const sent = await Promise.all(
      Array.from({ length: count }, (_, index) => agent.send(`${count} ${index}`)),
    );
    const last = sent.reduce((one, other) => (one.nonce > other.nonce ? one : other));
    await moveOn(world, last);
    await afterSomePasses(last);
    const since = performance.now();
    const starts = (after) =>
      proxy.calls.flatMap(({ method, at }, index) => (method === 'eth_chainId' && at > after ? [index] : []));
    // Long enough to include a pass that asks whether the node still holds what was sent.
    await expect.poll(() => starts(since + 2000).length).toBeGreaterThan(1);
    return Math.max(...starts(since).map((start, index, all) => start - (all[index - 1] ?? start)));
  }

  const [few, many] = [await mostCallsInAPass(1), await mostCallsInAPass(29)];

  expect(many).toBeLessThanOrEqual(few);
});
