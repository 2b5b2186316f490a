import { expect, test } from 'vitest';
import { signing, startWorld } from './world.js';

test('20 calls at once, from two servers, land once each', async () => {
  const { agent, newAgent, deploy, notes, home } = await startWorld();
  const realm = await deploy();
  const agents = [agent, await newAgent()];
  const asked = Array.from({ length: 20 }, (_, index) => `note ${index}`);

  const results = await Promise.all(
    asked.map(async (note, index) => {
      const call = () => agents[index % 2].call('gno_call', signing(realm, note, { idempotency_key: note }));
      let result = await call();
      while (result.state !== 'confirmed') result = await call();
      return result;
    }),
  );

  expect(new Set(results.map(({ tx_hash }) => tx_hash)).size).toBe(20);
  await expect.poll(async () => (await notes(realm)).sort()).toEqual([...asked].sort());
  expect((await home.run(['journal', 'verify'])).code).toBe(0);
});

test('a call whose broadcast replies are all lost, and its retry, land once', async () => {
  const { agent, relay, deploy, notes } = await startWorld();
  const realm = await deploy();
  let lost = 0;
  relay.broadcasts(async (forward) => {
    await forward();
    lost += 1;
    return 'hang up';
  });

  const call = signing(realm, 'once', { idempotency_key: 'visit' });
  const first = await agent.call('gno_call', call);
  const retry = await agent.call('gno_call', call);

  expect(lost).toBeGreaterThan(0);
  expect(retry).toMatchObject({ state: 'confirmed', deduplicated: true, tx_hash: first.tx_hash });
  await expect.poll(() => notes(realm)).toEqual(['once']);
});

test.each([
  ['before the node has its bytes', false, 'visit'],
  ['after the node has its bytes', true, 'visit'],
  ['after the node has its bytes, with no idempotency key', true, undefined],
])('a call that is killed %s lands once when retried', async (_when, arrives, idempotency_key) => {
  const { agent, newAgent, relay, deploy, notes } = await startWorld();
  const realm = await deploy();
  relay.broadcasts(async (forward) => {
    relay.broadcasts();
    if (arrives) await forward();
    await agent.server.kill();
    return 'hang up';
  });

  const call = signing(realm, 'once', { idempotency_key });
  await expect(agent.call('gno_call', call)).rejects.toThrow(/Connection closed/);
  const restarted = await newAgent();
  const retry = await restarted.call('gno_call', call);
  // Any second copy would be ahead of this in the account's order.
  await restarted.call('gno_call', signing(realm, 'later'));

  expect(retry).toMatchObject({ state: 'confirmed', deduplicated: true });
  await expect.poll(() => notes(realm)).toEqual(['once', 'later']);
});

test("a call whose sequence a stranger takes is reported as replaced, by the stranger's hash", async () => {
  const { agent, relay, deploy, notes, gnokey } = await startWorld();
  const [realm, user] = [await deploy(), await gnokey()];
  let printed = '';
  relay.beforeArrival(async () => {
    printed = await user.fund(user.address, 1);
  });

  const error = await agent.refusal('gno_call', signing(realm, 'too late'));
  await agent.call('gno_call', signing(realm, 'again'));

  const hash = Buffer.from(/TX HASH: +(\S+)/.exec(printed)[1], 'base64').toString('hex');
  expect(error).toMatchObject({ code: 'transaction_replaced', replaced_by: hash, fee_ugnot: 0 });
  await expect.poll(() => notes(realm)).toEqual(['again']);
});
