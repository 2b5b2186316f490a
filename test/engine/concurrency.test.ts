import { parseEther } from 'viem/utils';
import { beforeEach, expect, test } from 'vitest';
import { useBinary } from '../support/in-process.js';
import { startWorld } from '../support/world.js';

beforeEach(useBinary);

test('three servers make 30 payments each from one account at once, and all 90 land once', async () => {
  const world = await startWorld();
  const agents = [world.agent, await world.newAgent(), await world.newAgent()];

  const results = await Promise.all(
    agents.flatMap((agent, server) =>
      Array.from({ length: 30 }, (_, index) => agent.send(`invoice-${server}-${index}`, { waitSeconds: 45 })),
    ),
  );

  expect(results.map(({ state, waiting }) => waiting?.reason ?? state)).toEqual(Array(90).fill('confirmed'));
  expect(results.map(({ nonce }) => nonce).sort((a, b) => a - b)).toEqual([...Array(90).keys()]);
  expect(await world.chain.balance(world.recipient)).toBe(parseEther('0.9'));
  expect(await world.chain.count(world.address, 'pending')).toBe(90);
  expect(await world.home.json(['journal', 'verify'])).toMatchObject({ ok: true, requests: 90 });
});
