import { expect, test } from 'vitest';
import {
  callsAwaitingFinality,
  callsForOnePayment,
  callsWhileRefused,
  confirmationDelayMs,
  requestsWhilePending,
  startServer,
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

test('a first URL that has stopped does not hide finality for long', async () => {
  const seen = new Map();
  let isStopped = false;
  const stopping = ({ transport }) => ({
    close() {},
    async post(body) {
      const calls = [JSON.parse(body)].flat();
      const reply = await transport.post(JSON.stringify(calls));
      const answers = JSON.parse(reply.body).map((answer, index) => {
        const { method, params } = calls[index];
        if (method !== 'eth_getBlockByNumber') return answer;
        if (!isStopped || !seen.has(params[0])) seen.set(params[0], answer.result);
        return { ...answer, result: seen.get(params[0]) };
      });
      return { ...reply, body: JSON.stringify(answers) };
    },
  });
  const { confirmed, time, open } = await startServer(NETWORKS.ethereum, [
    stopping,
    (chain) => chain.transport,
  ]);
  await confirmed();

  isStopped = true;
  await time.run(NETWORKS.ethereum.finalityMs + 4 * 60_000);

  expect(await open()).toBe(0);
});
