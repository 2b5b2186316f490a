import { expect, test } from 'vitest';
import {
  callsAwaitingFinality,
  callsForOnePayment,
  callsWhileRefused,
  confirmationDelayMs,
  requestsWhilePending,
} from '../../bench/support/costs.js';
import { NETWORKS } from '../../bench/support/timed-chain.js';

// These run on simulated time, so the machine's speed decides nothing.

test.each([NETWORKS.ethereum, NETWORKS.base, NETWORKS.arbitrum])(
  'a token payment on $name takes at most 100 calls',
  async (network) => {
    expect(await callsForOnePayment(network, 'USDC')).toBeLessThanOrEqual(100);
  },
);

test('many payments await finality for the price of one', async () => {
  expect(await callsAwaitingFinality(20)).toBeLessThanOrEqual(2 * (await callsAwaitingFinality(1)));
});

test.each(Object.values(NETWORKS))(
  'on $name a caller hears of the block within the next, or a second',
  async (network) => {
    expect(await confirmationDelayMs(network)).toBeLessThanOrEqual(Math.max(network.blockMs, 1000));
  },
);

test("a pending payment keeps within what HyperEVM's public node allows", async () => {
  expect(await requestsWhilePending()).toBeLessThan(100);
});

test('a payment that the node goes on refusing is looked at ever less often', async () => {
  expect(await callsWhileRefused()).toBeLessThan(20);
});
