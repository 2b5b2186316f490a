import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { filesUnder } from '../support/evidence.js';
import { bareMachine, FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { configFor } from '../support/world.js';

const { entry, entries } = FIXTURE;
const replay = (...args) => bareMachine().json(['replay', ...args, '--file', FIXTURE.journalFile]);

test("replay tells a request's story: who did what and when, the verdict and the receipt", async () => {
  const { request } = entry('approved');
  const own = entries.filter((each) => each.request === request);
  const { inclusion } = own.at(-1).event;

  const { transitions, ...story } = await replay(request);

  expect(story).toMatchObject({ state: 'confirmed', approvedBy: 'treasurer', memo: 'rent' });
  expect(transitions).toMatchObject(own.map(({ seq, time }) => ({ seq, time })));
  expect(transitions.map(({ actor, type, state }) => `${actor} ${type} ${state}`)).toEqual([
    'mcp:test-agent Simulated simulated',
    'mcp:test-agent OperatorAsked simulated',
    'cli:tester Approved approved',
    'engine Signed signed',
    'engine Broadcast broadcast',
    'engine Finalized confirmed',
  ]);
  const { stdout } = await fixtureHome().run(['replay', request]);
  expect(stdout).toContain('policy: ask (assets.native.ask_above)');
  expect(stdout).toContain('signed by operator treasurer');
  expect(stdout).toContain(`${inclusion.hash} in block 3, succeeded, fee 0.000037081340625`);
});

test('the story holds every attempt, and none of their signed bytes', async () => {
  const story = await replay(entry('cancelled').request);

  expect(story.attempts.map(({ purpose }) => purpose)).toEqual(['original', 'bump', 'cancel']);
  expect(story).toMatchObject({ cancellation: 'won', transactionId: story.attempts[2].transactionId });
  expect(JSON.stringify(story)).not.toContain(entry('cancelled', 'Signed').event.attempt.sealed);
});

test('--at shows all state as it stood at a line or a time', async () => {
  const { seq, time, request } = entry('approved', 'OperatorAsked');

  const then = await replay('--at', `${seq}`);

  expect(then).toMatchObject({
    seq,
    frozen: false,
    operators: { treasurer: expect.any(String) },
    policy: { chains: { 'eip155:31337': { assets: { native: { perDay: '5' } } } } },
    accounts: [{ label: 'payer' }, { label: '=cmd()' }],
    lanes: [{ nextNonce: 1 }],
    last24Hours: [{ spent: '0.010000000000000001' }],
    requests: [{ state: 'confirmed' }, { requestId: request, state: 'simulated' }],
  });
  expect(await replay('--at', time)).toEqual(then);
  expect(await replay(request, '--at', `${seq}`)).toMatchObject({
    state: 'simulated',
    transitions: [{}, {}],
  });
  expect(await replay('--at', `${entries.length - 1}`)).toMatchObject({ freeze: { reason: 'drill' } });
});

test('a day later the daily limit is free again, but for what is still pending', async () => {
  const later = new Date(Date.parse(entries.at(-1).time) + 25 * 60 * 60 * 1000).toISOString();

  expect((await replay('--at', later)).last24Hours).toMatchObject([{ spent: '0.04' }, { spent: '0' }]);
});

test('replay and the audit commands contact no node, write nothing and need no master key', async () => {
  let connections = 0;
  const node = createServer((socket) => {
    connections++;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  await once(node, 'listening');
  onTestFinished(() => node.close());
  // The home has a pending request, which any process that opened it would ask the node about.
  const home = fixtureHome({ WAYBILL_MASTER_KEY: undefined });
  home.configure(configFor('eip155:31337', `http://127.0.0.1:${node.address().port}`, { policy: '' }));
  const before = filesUnder(home.root);

  for (const command of [
    ['replay', entry('pending').request],
    ['replay'],
    ['policy', 'check'],
    ['audit', 'export'],
    ['audit', 'spending'],
  ])
    await home.json(command);
  expect(connections).toBe(0);

  expect(await home.json(['audit', 'reconcile'], { exit: 1 })).toMatchObject({
    discrepancies: [{ kind: 'unchecked' }, { kind: 'unchecked' }, { kind: 'unchecked' }],
  });
  expect(connections).toBeGreaterThan(0);
  expect(filesUnder(home.root)).toEqual(before);
});
