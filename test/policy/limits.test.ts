import { parseEther, parseGwei, toHex } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { clockAhead } from '../support/clock-ahead.js';
import { expectNothingSigned } from '../support/evidence.js';
import { approvalOf, configFor, startWorld } from '../support/world.js';

const HOUR = 3600;
const perTransaction = (amount) => `assets.native = { per_transaction = "${amount}" }`;
const setPolicy = ({ home, chain, url }, policy) => home.configure(configFor(chain.id, url, { policy }));

async function deniedBy({ server, input }, key, fields) {
  const { code, rule } = await server.refusal('simulate_transaction', input(key, fields));
  expect(code).toBe('policy_denied');
  return rule;
}

test('each bound refuses by name and on record, and a payment right at the limit passes', async () => {
  const world = await startWorld();
  const { chain, accountId, recipient } = world;
  const stranger = await world.server.call('create_wallet');
  await chain.fund(stranger.addresses.evm);
  const lists = `accounts = ["${accountId}"]\nrecipients = ["${recipient.toLowerCase()}"]`;
  setPolicy(world, `max_fee = "0.001"\n${lists}\n${perTransaction('0.05')}`);
  const agent = await world.newAgent();

  const rules = [
    await deniedBy(agent, 'amount', { amount: '0.050000000000000001' }),
    await deniedBy(agent, 'recipient', { to: newAddress() }),
    await deniedBy(agent, 'account', { accountId: stranger.accountId }),
  ];
  await expectNothingSigned(world);
  expect((await agent.send('at the limit', { amount: '0.05', waitSeconds: 45 })).state).toBe('confirmed');
  await chain.rpc('anvil_setNextBlockBaseFeePerGas', toHex(parseGwei('100')));
  await chain.mine();
  rules.push(await deniedBy(agent, 'fee', { maxFee: '1' }));

  expect(rules).toEqual(['assets.native.per_transaction', 'recipients', 'accounts', 'max_fee']);
  const denials = world.home.entries().filter(({ event }) => event.verdict?.decision === 'deny');
  expect(denials.map(({ event }) => event.verdict.rule)).toEqual(rules);
});

test('the daily limit holds when payments that each fit are executed at once, on two servers', async () => {
  const world = await startWorld({ policy: 'assets.native = { per_day = "0.03" }' });
  const agents = [world.agent, await world.newAgent()];
  const simulations = await Promise.all([...'abcdef'].map((key) => world.agent.simulate(key)));

  const results = await Promise.all(
    simulations.map((simulated, index) =>
      agents[index % 2].server.attempt('execute_transaction', { ...approvalOf(simulated), waitSeconds: 45 }),
    ),
  );

  expect(results.map(({ value, error }) => value?.state ?? error.rule).sort()).toEqual([
    ...Array(3).fill('assets.native.per_day'),
    ...Array(3).fill('confirmed'),
  ]);
  expect(await world.chain.balance(world.recipient)).toBe(parseEther('0.03'));
  const { chains } = await world.server.call('get_wallet_capabilities');
  expect(chains[0].limits.last24Hours).toMatchObject([{ spent: '0.03', remaining: '0' }]);
});

test('spending counts until 24 hours have passed on both the clock and the chain', async () => {
  const world = await startWorld({ policy: 'assets.native = { per_day = "0.01" }' });
  await world.agent.send('today', { waitSeconds: 45 });
  await world.server.close();
  const agent = await world.newAgent(clockAhead(25 * HOUR));

  async function advanceChain(hours) {
    await world.chain.rpc('evm_increaseTime', hours * HOUR);
    await world.chain.rpc('evm_mine');
  }
  await advanceChain(23.9);
  expect(await deniedBy(agent, 'tomorrow')).toBe('assets.native.per_day');

  await advanceChain(0.2);
  expect((await agent.send('tomorrow', { waitSeconds: 45 })).state).toBe('confirmed');
});

test('a tighter policy applies at a start, and binds every process and what was already simulated', async () => {
  const world = await startWorld({ policy: perTransaction('1') });
  const simulated = await world.agent.simulate('earlier', { amount: '0.5' });
  setPolicy(world, undefined);
  const tighter = { [world.chain.id]: { assets: { native: { per_transaction: '0.1' } } } };

  await world.newAgent({ env: { CRYPTO_MCP_TRANSFER_POLICY: JSON.stringify(tighter) } });

  expect((await world.server.refusal('execute_transaction', approvalOf(simulated))).code).toBe(
    'policy_denied',
  );
  const withNoPolicy = await world.newAgent();
  expect(await deniedBy(withNoPolicy, 'later', { amount: '0.5' })).toBe('assets.native.per_transaction');
  const byHand = ['transfer', 'send', '--yes', '--to', world.recipient, '--amount', '0.5ETH'];
  expect(await world.home.refusal(byHand)).toMatchObject({ code: 'policy_denied', exit: 3 });
  await expectNothingSigned(world);
});

test('a looser policy stops the start until `policy apply` journals it', async () => {
  const world = await startWorld({ policy: perTransaction('0.1') });
  const { home, chain, agent } = world;
  const boundShown = async () =>
    (await home.json(['policy', 'show'])).chains[chain.id].assets.native.perTransaction;
  setPolicy(world, perTransaction('1'));

  expect(await home.refusal(['mcp'])).toMatchObject({
    code: 'policy_looser',
    hint: expect.stringContaining('waybill policy apply'),
    exit: 3,
  });
  expect(await boundShown()).toBe('0.1');

  expect(await home.json(['policy', 'apply'])).toMatchObject({
    changed: true,
    loosened: [`${chain.id}: assets.native.per_transaction`],
  });
  expect(await boundShown()).toBe('1');
  expect((await home.json(['policy', 'apply'])).changed).toBe(false);
  expect(world.events().filter((type) => type === 'PolicyApplied')).toHaveLength(2);
  expect((await agent.send('invoice-17', { amount: '0.5', waitSeconds: 45 })).state).toBe('confirmed');
});

test('once one chain has a policy, a chain without one is off', async () => {
  const world = await startWorld({ top: '[policy."eip155:1"]' });

  expect((await world.server.call('get_wallet_capabilities')).chains).toEqual([]);
  expect(await deniedBy(world.agent, 'invoice-17')).toBe('chains');
  await expectNothingSigned(world);
});
