import { expect, test } from 'vitest';
import { Spending } from '../../src/policy/spending.js';
import { newAddress, startChain } from '../support/chain.js';
import { startCompany } from '../support/company.js';
import { faultyMachine, HOUR } from '../support/faults/machine.js';
import { useBinary } from '../support/in-process.js';
import { SIGNED } from '../support/operator/office.js';
import { initOperator } from '../support/set-up.js';
import { deployToken } from '../support/tokens.js';
import { configFor } from '../support/world.js';

const DAY = 24 * HOUR;
let keys = 0;
const payment = (amount, more) => ({
  to: newAddress(),
  amount,
  asset: 'USDC',
  idempotencyKey: `key-${keys++}`,
  waitSeconds: 25,
  ...more,
});

test('a limit on dollars holds across chains, tokens and accounts, counts what came before it, and only the operator lifts it', async () => {
  const { home, configWith, address, accountId, chain } = await startCompany();
  const other = await startChain({ chainId: 1337 });
  const [dai, euro] = [await deployToken(other, 'plain', { decimals: 18 }), await deployToken(other)];
  const second = await home.json(['account', 'create']);
  await other.fund(second.addresses.evm);
  for (const token of [dai, euro]) await token.mint(second.addresses.evm, '1000');
  const configure = (dollars) =>
    home.configure(
      `${configWith()}${configFor(other.id, other.url, { settings: `tokens = { DAI = "${dai.address}", EURC = "${euro.address}" }` })}${dollars}`,
    );
  const [here, there] = [
    { accountId, chain: chain.id },
    { accountId: second.accountId, chain: other.id },
  ];
  configure('');
  await (await home.server()).call('pay', payment('60', here));
  await initOperator(home);

  configure('[policy.dollars]\nper_day = "100"');
  const server = await home.server();
  expect(await server.refusal('pay', payment('40.01', { ...there, asset: 'DAI' }))).toMatchObject({
    rule: 'dollars.per_day',
    message: expect.stringContaining('40.01 dollars on top of 60 dollars already spent'),
  });
  expect(await server.call('pay', payment('40', { ...there, asset: 'DAI' }))).toMatchObject({
    state: 'confirmed',
  });
  expect(await server.call('pay', payment('500', { ...there, asset: 'EURC' }))).toMatchObject({
    state: 'confirmed',
  });
  expect(await server.refusal('pay', payment('0.01', here))).toMatchObject({ rule: 'dollars.per_day' });
  expect((await server.call('get_wallet_capabilities')).dollars.usage).toEqual([
    { period: '24 hours', limit: '100', spent: '100', remaining: '0' },
  ]);

  configure('[policy.dollars]\nper_day = "100"\ntokens = ["EURC"]');
  await home.json(['policy', 'apply']);
  configure('[policy.dollars]\nper_week = "100"');
  expect(await home.refusal(['transfer', 'simulate', '--to', address, '--amount', '1ETH'])).toMatchObject({
    code: 'policy_looser',
  });
  expect((await home.json(['policy', 'apply'], SIGNED)).loosened).toEqual([
    'dollars: per_day',
    'dollars: tokens',
  ]);
  await home.json(['journal', 'verify']);
});

test('a week and a month roll on after the day has', async () => {
  useBinary();
  const machine = faultyMachine();
  const { home, chain } = await startCompany({
    env: machine.env,
    policy: 'assets.USDC = { per_day = "10", per_week = "15", per_month = "22" }',
  });
  const server = await home.server();
  let offset = 0;
  async function skip(days) {
    offset += days * DAY;
    machine.setClock(offset);
    await chain.rpc('evm_increaseTime', (days * DAY) / 1000);
    await chain.mine();
  }
  const ruleFor = async (amount) => (await server.attempt('pay', payment(amount))).error?.rule;
  expect([await ruleFor('10'), await ruleFor('1')]).toEqual([undefined, 'assets.USDC.per_day']);
  await skip(2);
  expect([await ruleFor('6'), await ruleFor('5')]).toEqual(['assets.USDC.per_week', undefined]);
  await skip(6);
  expect([await ruleFor('8'), await ruleFor('7')]).toEqual(['assets.USDC.per_month', undefined]);
  expect((await server.call('get_wallet_capabilities')).chains[0].limits.longerPeriods).toMatchObject([
    { period: '7 days', spent: '12' },
    { period: '30 days', spent: '22', remaining: '0' },
  ]);
  await skip(23);
  expect(await ruleFor('10')).toBeUndefined();
  await home.json(['journal', 'verify']);
});

test.for([
  'policy = assets.USDC = { ask_above = "100", ask_above_per_payee = "100" }',
  'top = [policy.dollars]\nask_above_per_payee = "100"',
])('a payment that is split, one by one or in a payout, still needs the operator (%s)', async (setting) => {
  const [, where, text] = /^(\w+) = (.*)$/s.exec(setting);
  const { home, agent } = await startCompany({ [where]: text });
  await initOperator(home);
  const [server, to] = [await agent(), newAddress()];
  const states = [];
  for (const amount of ['49', '51', '1'])
    states.push((await server.call('pay', payment(amount, { to, waitSeconds: 0 }))).waiting);
  expect(states.map((each) => each === 'operator')).toEqual([false, false, true]);
  expect(await server.call('pay', payment('100'))).toMatchObject({ state: 'confirmed' });

  const { policy } = await server.call('simulate_payout', {
    asset: 'USDC',
    rows: ['a', 'b'].map((invoice) => ({ to, amount: '1', invoice })),
  });
  expect(policy).toMatchObject({ decision: 'ask', rule: expect.stringContaining('ask_above_per_payee') });
});

test('the tallies of recipients who are no longer paid are dropped', () => {
  const spending = new Spending();
  for (let index = 0; index < 5000; index++) {
    const spend = { chain: 'eip155:1', address: `to ${index}`, asset: 'native', amount: 1n };
    spending.prune(spend, index * DAY);
    spending.count(spend, index * DAY);
  }
  expect(spending.tallies.size).toBeLessThanOrEqual(1024);
  expect(spending.spent({ chain: 'eip155:1', address: 'to 4999', asset: 'native' }, 4999 * DAY)).toBe(1n);
});
