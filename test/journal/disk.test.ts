import { readFileSync } from 'node:fs';
import { beforeEach, describe, expect, test } from 'vitest';
import { PAID, startFaultyWorld } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';
import { approvalOf } from '../support/world.js';

beforeEach(useBinary);

const RETRY = { code: 'outcome_unknown', hint: expect.stringContaining('same idempotency key') };

describe.each([
  ['the disk is full', 'full'],
  ['a sync fails', 'sync'],
])('when %s', (_, fault) => {
  test('nothing is sent, the error says to retry with the same key, and that retry pays once', async () => {
    const { server, agent, machine, home, proxy, pay, payments } = await startFaultyWorld();
    const simulated = await agent.simulate('invoice');
    const journal = readFileSync(home.journalFile, 'utf8');
    machine.breakDisk(fault);

    const refusals = [
      await server.refusal('execute_transaction', approvalOf(simulated)),
      await server.refusal('execute_transaction', approvalOf(simulated)),
      await server.refusal('simulate_transaction', agent.input('another invoice')),
    ];

    const { requestId } = simulated;
    expect(refusals).toMatchObject([{ ...RETRY, requestId }, { ...RETRY, requestId }, RETRY]);
    expect(await agent.status(simulated)).toMatchObject({ state: 'simulated' });
    expect(proxy.sent()).toEqual([]);
    expect(readFileSync(home.journalFile, 'utf8')).toBe(journal);
    machine.mendDisk();
    expect(await pay('invoice')).toMatchObject({ ...PAID, requestId, nonce: 0 });
    expect(await payments()).toBe(1);
    expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, transactions: 1 });
  });

  test('just after the send, the caller is not told that it failed, and a retry pays nothing more', async () => {
    const { server, agent, machine, proxy, pay, payments } = await startFaultyWorld();
    const simulated = await agent.simulate('invoice');
    machine.breakDisk(fault, 'Broadcast');

    const refusal = await server.refusal('execute_transaction', approvalOf(simulated));

    expect(refusal).toMatchObject({
      ...RETRY,
      requestId: simulated.requestId,
      message: expect.stringContaining('may have been sent'),
    });
    machine.mendDisk();
    expect(await pay('invoice')).toMatchObject(PAID);
    expect(new Set(proxy.sent()).size).toBe(1);
    expect(await payments()).toBe(1);
  });

  test('as the payment is mined, it is not called confirmed until that is on disk', async () => {
    const { agent, machine, chain, until } = await startFaultyWorld();
    const sent = await agent.send('invoice');
    machine.breakDisk(fault);

    await chain.mine();

    await until(sent, { state: 'broadcast', waiting: { reason: 'lane_blocked', cause: RETRY } });
    machine.mendDisk();
    await until(sent, PAID);
  });
});

test('a script is told by exit code 5 that the outcome is unknown, and its retry pays once', async () => {
  const { home, machine, recipient, land, payments } = await startFaultyWorld();
  const send = [
    'transfer',
    'send',
    '--to',
    recipient,
    '--amount',
    '0.01native',
    '--idempotency-key',
    'invoice',
  ];
  machine.breakDisk('full', 'Signed');

  const { requestId, ...refusal } = await home.refusal([...send, '--yes']);

  expect(refusal).toMatchObject({ ...RETRY, exit: 5 });
  machine.mendDisk();
  expect(await home.json([...send, '--yes', '--wait', '0'], { exit: 5 })).toMatchObject({
    requestId,
    nonce: 0,
  });
  await land({ requestId });
  expect(await payments()).toBe(1);
});

test("a process that cannot sync a dead one's signature does not send it, and says to retry", async () => {
  const { server, agent, machine, proxy, newAgent, pay, payments } = await startFaultyWorld();
  const other = await newAgent();
  const simulated = await agent.simulate('invoice');
  await other.status(simulated);
  machine.breakDisk('sync', 'what it found');
  machine.killAt(server, 'after writing Signed');
  await expect(agent.execute(simulated)).rejects.toThrow('Connection closed');

  const refusal = await other.server.refusal('execute_transaction', approvalOf(simulated));

  expect(proxy.sent()).toEqual([]);
  expect(refusal).toMatchObject(RETRY);
  machine.mendDisk();
  expect(await pay('invoice', {}, other)).toMatchObject(PAID);
  expect(await payments()).toBe(1);
});
