import { beforeEach, expect, test } from 'vitest';
import { useBinary } from '../../support/in-process.js';
import { actionsOf, startSwapWorld } from '../../support/swap-world.js';

beforeEach(useBinary);

const STEP = [
  'before writing Signed',
  'after writing Signed',
  'before sending',
  'after sending',
  'after writing Broadcast',
];

test.for(STEP)('killed %s in each of reset, approve and swap, each is mined once', async (point) => {
  const world = await startSwapWorld({ allowance: '50' });
  const { chain, home, machine, proxy, sold, bought } = world;
  const simulated = await world.simulate('trade');

  for (const sent of [1, 2, 3]) {
    machine.killAt(world.server, point);
    await (sent === 1 ? world.execute(simulated).catch(() => {}) : chain.mine());
    await world.server.closed;
    expect(machine.steps(world.server).at(-1)).toBe(point);
    world.server = await home.server();
    // Only a swap with nothing signed needs its caller again.
    if (sent === 1 && point === STEP[0]) await world.send('trade');
    await world.untilSent(sent);
    await expect.poll(async () => (await world.status(simulated)).waiting.reason).toBe('block');
  }
  machine.killAt(world.server, 'before writing Concluded');
  await chain.mine();
  await world.server.closed;
  world.server = await home.server();

  await expect.poll(() => home.entries().at(-1).event.type).toBe('Concluded');
  const retried = await world.send('trade');
  expect(retried).toMatchObject({ requestId: simulated.requestId, state: 'confirmed', final: true });
  expect(actionsOf(retried)).toEqual(['reset confirmed', 'approve confirmed', 'swap confirmed']);
  expect(new Set(proxy.sent()).size).toBe(3);
  expect(await world.used()).toBe(3);
  expect(await world.holdings()).toEqual({
    sold: sold.units('800'),
    bought: bought.units('99.99') - 1n,
    allowance: 0n,
  });
  await home.json(['journal', 'verify']);
});

test('a swap that is resumed long after its approval lapsed is still carried to its end', async () => {
  const world = await startSwapWorld();
  const sent = await world.send('trade');
  await world.server.kill();
  world.machine.setClock(3_600_000);
  await world.chain.mine();

  world.server = await world.home.server();

  expect(actionsOf(await world.finish(sent))).toEqual(['approve confirmed', 'swap confirmed']);
});
