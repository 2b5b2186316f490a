import { beforeEach, expect, test } from 'vitest';
import { append, around } from '../support/faults/machine.js';
import { PAID, startCongestedWorld, startFaultyWorld } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';

beforeEach(useBinary);

const PAYMENT = [
  ...append('Simulated'),
  ...append('Signed'),
  ...around('sending'),
  ...append('Broadcast'),
  ...append('Finalized'),
];

test('a payment takes just the steps below, and its signature is synced before it is sent', async () => {
  const { server, machine, pay } = await startFaultyWorld();
  const earlier = machine.steps(server).length;

  await pay('invoice');

  expect(machine.steps(server).slice(earlier)).toEqual(PAYMENT);
});

test.each(PAYMENT)('killed %s, a restart finishes what was signed, and a retry pays once', async (step) => {
  const { server, agent, machine, chain, home, address, newAgent, events, pay, payments, proxy } =
    await startFaultyWorld();
  machine.killAt(server, step);
  const calling = agent.send('invoice').then(() => chain.mine());
  await Promise.allSettled([calling, server.closed]);
  const signed = events().includes('Signed');
  expect(machine.steps(server).at(-1)).toBe(step);
  expect(signed).toBe(PAYMENT.indexOf(step) >= PAYMENT.indexOf('after writing Signed'));

  const restarted = await newAgent();
  if (signed) {
    await expect.poll(() => chain.count(address, 'pending')).toBe(1);
    await chain.mine();
    await expect.poll(events).toContain('Finalized');
  }
  expect(await payments()).toBe(signed ? 1 : 0);

  expect(await pay('invoice', {}, restarted)).toMatchObject({ ...PAID, nonce: 0 });
  expect(await payments()).toBe(1);
  expect(new Set(proxy.sent()).size).toBe(1);
  expect(new Set(home.entries().flatMap(({ request }) => request ?? [])).size).toBe(1);
});

test('a restart syncs a signature that was only written before it sends it', async () => {
  const { server, agent, machine, newAgent } = await startFaultyWorld();
  machine.killAt(server, 'after writing Signed');
  await expect(agent.send('invoice')).rejects.toThrow('Connection closed');

  const restarted = await newAgent();

  await expect.poll(() => machine.steps(restarted.server)).toContain('before sending');
  expect(machine.steps(restarted.server).slice(0, 2)).toEqual(around('syncing what it found'));
});

test('a server that is already running finishes the payment of one that died', async () => {
  const { server, agent, machine, chain, address, newAgent, events, payments } = await startFaultyWorld();
  await newAgent();
  machine.killAt(server, 'after syncing Signed');
  await expect(agent.send('invoice')).rejects.toThrow('Connection closed');

  await expect.poll(() => chain.count(address, 'pending')).toBe(1);
  await chain.mine();

  await expect.poll(events).toContain('Finalized');
  expect(await payments()).toBe(1);
});

test.each(['after writing Resigned', 'after sending'])(
  'a cancel that is killed %s is finished by a restart, and a retry signs nothing more',
  async (step) => {
    const { server, agent, machine, pool, cancel, newAgent, until, payments } = await startCongestedWorld();
    const sent = await agent.send('invoice');
    machine.killAt(server, step);
    await expect(server.call(...cancel(sent))).rejects.toThrow('Connection closed');

    const restarted = await newAgent();
    await expect.poll(() => pool.accepted).toHaveLength(2);
    expect((await restarted.server.call(...cancel(sent))).attempts).toHaveLength(2);
    await pool.mine(pool.accepted[1].hash);

    await until(sent, { state: 'cancelled', final: true }, restarted);
    expect(await payments()).toBe(0);
  },
);

const ONE_CALL = PAYMENT.filter((step) => !step.includes('Simulated'));

test('pay syncs once before it sends', async () => {
  const { server, agent, machine, land, events } = await startFaultyWorld();
  const earlier = machine.steps(server).length;

  const paid = await land(await agent.pay('invoice'));

  expect(machine.steps(server).slice(earlier)).toEqual(ONE_CALL);
  expect(events(paid)).toEqual(['Simulated', 'Approved', 'Signed', 'Broadcast', 'Finalized']);
});

test.each(ONE_CALL.slice(0, 8))('pay, killed %s and repeated, pays once', async (step) => {
  const { server, agent, machine, newAgent, land, payments, proxy } = await startFaultyWorld();
  machine.killAt(server, step);
  await expect(agent.pay('invoice')).rejects.toThrow('Connection closed');

  const restarted = await newAgent();
  await land(await restarted.pay('invoice'), restarted);

  expect(await restarted.pay('invoice')).toMatchObject(PAID);
  expect(await payments()).toBe(1);
  expect(new Set(proxy.sent()).size).toBe(1);
});
