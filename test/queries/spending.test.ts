import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatEther, parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { clockAhead } from '../support/clock-ahead.js';
import { FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { limits, startOffice } from '../support/operator/office.js';

const { entry } = FIXTURE;
const recipientOf = (key) => entry(key).event.intent.operation.to;

test('spending sums by day and recipient, and counts only the fee of what was cancelled or reverted', async () => {
  const fees = ['paid', 'approved', 'cancelled', 'reverted']
    .map((key) => BigInt(entry(key, 'Finalized').event.inclusion.feePaid))
    .reduce((sum, fee) => sum + fee);

  const { days } = await fixtureHome().json(['audit', 'spending', '--chain', 'eip155:31337']);

  expect(days).toMatchObject([
    {
      day: entry('paid').time.slice(0, 10),
      asset: 'native',
      paid: '1.510000000000000001',
      pending: '0.04',
      fees: formatEther(fees),
      perDay: '5',
      recipients: [
        { to: recipientOf('paid'), paid: '0.010000000000000001', pending: '0.04', payments: 2 },
        { to: recipientOf('approved'), paid: '1.5', pending: '0', payments: 1 },
      ],
    },
  ]);
});

test("the export's columns add up to the spending, whatever was refused, cancelled or is pending", async () => {
  const home = fixtureHome();
  const { days } = await home.json(['audit', 'spending']);
  const { requests } = await home.json(['audit', 'export']);
  const total = (rows, column) => rows.reduce((sum, row) => sum + parseEther(row[column] ?? '0'), 0n);

  expect(['amount', 'pending', 'feePaid'].map((column) => total(requests, column))).toEqual(
    ['paid', 'pending', 'fees'].map((column) => total(days, column)),
  );
  expect(total(requests, 'requested')).toBeGreaterThan(0n);
});

test('spending can be narrowed to what one operator approved', async () => {
  const { days } = await fixtureHome().json(['audit', 'spending', '--actor', 'treasurer']);

  expect(days).toMatchObject([{ paid: '1.5', payments: 1 }]);
});

test('over two days, spending and the export account for every wei that left the account', async () => {
  const { home, chain, server, address, pay, newAgent } = await startOffice();
  await pay('today', { amount: '0.03' });
  await server.close();
  const seconds = 25 * 60 * 60;
  await chain.rpc('evm_increaseTime', seconds);
  await chain.mine();
  await (await newAgent(clockAhead(seconds))).send('tomorrow', { amount: '0.05', waitSeconds: 25 });

  const { days, last24Hours } = await home.json(['audit', 'spending'], clockAhead(seconds));

  expect(days).toMatchObject([{ paid: '0.03' }, { paid: '0.05' }]);
  expect(last24Hours).toMatchObject([{ address, spent: '0.05', perDay: '5', remaining: '4.95' }]);
  const { requests } = await home.json(['audit', 'export']);
  const total = (amounts) => amounts.reduce((sum, amount) => sum + parseEther(amount), 0n);
  const left = parseEther('10') - (await chain.balance(address));
  expect(total(days.flatMap(({ paid, fees }) => [paid, fees]))).toBe(left);
  expect(total(requests.flatMap(({ amount, feePaid }) => [amount, feePaid]))).toBe(left);
});

test.for([
  ['the policy in force', limits(), []],
  ['a higher bound', limits({ perTransaction: '3' }), ['denied: deny -> ask']],
  ['a lower ask_above', limits({ askAbove: '0.025' }), ['expired: allow -> ask', 'pending: allow -> ask']],
  // What it would have denied leaves room for the later, smaller payments.
  ['a lower daily limit', limits({ perDay: '1' }), ['approved: ask -> deny']],
])('policy check lists what %s would have decided otherwise', async ([_what, policy, expected]) => {
  const home = fixtureHome();
  const proposed = `[policy."eip155:31337"]\n${policy}\n[policy."eip155:1337"]\n${limits()}`;
  writeFileSync(join(home.root, 'proposed.toml'), proposed);

  const { differences, ...tally } = await home.json(['policy', 'check', '--file', 'proposed.toml']);

  expect(
    differences.map(
      ({ idempotencyKey, was, would }) => `${idempotencyKey}: ${was.decision} -> ${would.decision}`,
    ),
  ).toEqual(expected);
  expect(tally).toEqual({ requests: 11, changed: expected.length });
});
