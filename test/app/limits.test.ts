import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { newHome } from '../../src/app/product.js';
import { openSession } from '../../src/app/session.js';
import { intentDigest } from '../../src/core/intent.js';
import { LIMITS } from '../../src/core/limits.js';
import { FileStore } from '../../src/journal/file-store.js';
import { systemClock as clock } from '../../src/util/timers.js';
import { longPing, nestedPing, request, startWire, toolCall } from '../support/fuzz/wire.js';
import { makeHome } from '../support/home.js';
import { startHttp } from '../support/http.js';
import { limits } from '../support/operator/office.js';
import { initOperator } from '../support/set-up.js';
import { startWorld } from '../support/world.js';

test.for([
  ['size', longPing, LIMITS.messageBytes],
  ['depth', nestedPing, LIMITS.messageDepth],
])(
  'a message at the limit on %s is served, and one past it is refused by its id',
  async ([, ping, limit]) => {
    const wire = await startWire(makeHome());

    await wire.send(ping(1, limit + 1), ping(2, limit));

    expect(await wire.finish()).toMatchObject([
      { id: 1, error: { code: ErrorCode.InvalidRequest, message: expect.stringContaining(`${limit}`) } },
      { id: 2, result: {} },
    ]);
  },
);

test('an argument at its limit is taken, and one past it is refused by name', async () => {
  const { server, agent } = await startWorld();
  const { requestId } = await agent.send('paid');
  const long = (length) => 'x'.repeat(length);
  const cases = [
    ['label', LIMITS.labelChars, 'create_wallet', (size) => ({ label: long(size) })],
    ['idempotencyKey', LIMITS.idempotencyKeyChars, 'simulate_transaction', (size) => agent.input(long(size))],
    ['memo', LIMITS.memoChars, 'simulate_transaction', (size) => agent.input('a', { memo: long(size) })],
    [
      'amount',
      LIMITS.amountChars,
      'simulate_transaction',
      (size) => agent.input('b', { amount: '0.1'.padEnd(size, '0') }),
    ],
    [
      'waitSeconds',
      LIMITS.waitSeconds,
      'get_transaction_status',
      (waitSeconds) => ({ requestId, waitSeconds }),
    ],
    ['limit', LIMITS.pageSize, 'list_transactions', (limit) => ({ limit })],
  ];

  for (const [field, limit, tool, input] of cases) {
    expect(await server.refusal(tool, input(limit + 1))).toMatchObject({
      code: field === 'amount' ? 'invalid_amount' : 'invalid_arguments',
      message: expect.stringMatching(`${field}.*${limit}`),
    });
    await server.call(tool, input(limit));
  }
});

test('a config.toml at the limit is read to its end, and a larger one is refused', async () => {
  const padded = (size) => '\n[policy."eip155:1"]\nmax_fee = "0.5"'.padStart(size, '#');
  const home = makeHome({ config: padded(LIMITS.configBytes + 1) });
  expect(await home.refusal(['policy', 'apply'])).toMatchObject({ code: 'invalid_config', exit: 2 });

  home.configure(padded(LIMITS.configBytes));

  expect(await home.json(['policy', 'apply'])).toMatchObject({ chains: { 'eip155:1': { maxFee: '0.5' } } });
});

test('a secret on stdin is read up to the limit, and refused past it', async () => {
  const home = makeHome();
  const piped = (size) => [['account', 'import'], { stdin: '1'.repeat(64).padStart(size) }];

  expect(await home.refusal(...piped(LIMITS.secretBytes + 1))).toMatchObject({ code: 'invalid_arguments' });
  expect(await home.json(...piped(LIMITS.secretBytes))).toHaveProperty('addresses.evm');
});

test('a file or a line that has no end is refused at its limit', async () => {
  const home = makeHome();
  const refusals = await Promise.all([
    home.refusal(['policy', 'check', '--file', '/dev/zero']),
    home.refusal(['vault', 'rotate', '--new-key-file', '/dev/urandom']),
    home.refusal(['gno', 'addpkg', '--deploy-path', 'box', '--files', '/dev/zero']),
    home.refusal(['operator', 'init'], { stdin: 'x'.repeat(LIMITS.secretBytes + 1) }),
  ]);

  expect(refusals).toMatchObject(
    [
      ['invalid_config', LIMITS.configBytes],
      ['master_key_invalid', LIMITS.secretBytes],
      ['invalid_arguments', LIMITS.messageBytes],
      ['invalid_arguments', LIMITS.secretBytes],
    ].map(([code, bytes]) => ({ code, message: expect.stringContaining(`${bytes} bytes`) })),
  );
});

test("a caller's name is journalled whole at the limit, and cut past it", async () => {
  const name = 'agent '
    .repeat(LIMITS.outsideTextChars)
    .slice(0, LIMITS.outsideTextChars - 1)
    .concat('!');
  const journalled = async (name) => {
    const home = makeHome();
    const wire = await startWire(home);
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name, version: '1' } };
    await wire.send(request(1, 'initialize', params));
    await expect.poll(wire.replies).toHaveLength(1);
    await wire.send(toolCall(2, 'create_wallet', {}));
    await wire.finish();
    return home.entries().at(-1).actor.name;
  };

  expect([await journalled(name), await journalled(`${name}!`)]).toEqual([name, `${name}…`]);
});

test('a journal line far past the limit is named as damage', async () => {
  const home = makeHome();
  await home.json(['account', 'create']);
  const line = home.entries().length + 1;

  appendFileSync(home.journalFile, `${'x'.repeat(2 * LIMITS.journalLineBytes)}\n`);

  expect(await home.refusal(['account', 'list'])).toMatchObject({ code: 'journal_damaged', line });
});

test("a node's reply at the limit is read, and a longer one is not", async () => {
  let size = 0;
  async function via(chain) {
    const proxy = await startHttp(async (incoming, response) => {
      const body = await text(incoming);
      const headers = { 'content-type': 'application/json' };
      const reply = await (await fetch(chain.url, { method: 'POST', headers, body })).text();
      response.end(body.includes('eth_getBalance') ? reply.padEnd(size) : reply);
    });
    return proxy.url;
  }
  const { server, accountId, chain } = await startWorld({ via, settings: 'rpc_timeout_seconds = 30' });
  const balanceCall = ['get_balance', { accountId, chain: chain.id }];

  size = LIMITS.rpcReplyBytes;
  expect(await server.call(...balanceCall)).toMatchObject({ balance: '10' });
  size += 1;
  expect(await server.refusal(...balanceCall)).toMatchObject({ code: 'chain_unreachable' });
});

test('a request is sped up until one attempt is left, and that one is kept for a cancel', async () => {
  const { server, agent, chain, recipient } = await startWorld();
  await chain.automine(false);
  const { requestId } = await agent.send('invoice-1');
  const amendment = { requestId, maxFee: '1' };

  for (let signed = 1; signed < LIMITS.attemptsPerRequest - 1; signed++)
    await server.call('speed_up_transaction', amendment);

  expect(await server.refusal('speed_up_transaction', amendment)).toMatchObject({
    code: 'too_many_requests',
  });
  expect((await server.call('cancel_transaction', amendment)).attempts).toHaveLength(
    LIMITS.attemptsPerRequest,
  );
  expect(await server.refusal('speed_up_transaction', amendment)).toMatchObject({
    code: 'too_many_requests',
  });
  await chain.mine();
  expect(await agent.status({ requestId }, 45)).toMatchObject({ state: 'cancelled' });
  expect(await chain.balance(recipient)).toBe(0n);
});

test('one call too many is refused at once, and all those in progress are answered', async () => {
  const home = makeHome({ config: 'lock_timeout_seconds = 600' });
  await home.json(['account', 'create']);
  const wire = await startWire(home);
  const store = new FileStore(home.journalFile, { clock, lockTimeoutMs: 60_000, report() {} });
  onTestFinished(() => store.close());
  const cancel = (id) => toolCall(id, 'cancel_transaction', { requestId: 'none' });
  const codes = (replies) => replies.map(({ result }) => result.structuredContent.code);

  // Each call needs the journal's lock, so none can finish while it is held here.
  await store.withLock(async () => {
    await wire.send(...Array.from({ length: LIMITS.callsInProgress + 1 }, (_, id) => cancel(id)));
    await expect.poll(wire.replies).toMatchObject([{ id: LIMITS.callsInProgress }]);
  });

  expect(codes(await wire.finish())).toEqual([
    'too_many_requests',
    ...Array(LIMITS.callsInProgress).fill('request_not_found'),
  ]);
});

/** Journals copies of the last simulation, which is far quicker than asking a node for each. */
async function copySimulation(home, count, { areAsked = false } = {}) {
  const { event } = home.entries().findLast(({ event }) => event.type === 'Simulated');
  const session = await openSession(
    newHome(home.env, () => {}),
    { kind: 'library' },
    'ignore',
  );
  // In parts, since a decision that takes 15 seconds counts as a stall.
  for (let start = 0; start < count; start += 500)
    await session.engine.ledger.commit(session.actor, (tx) => {
      for (let copy = start; copy < Math.min(start + 500, count); copy++) {
        const intent = { ...event.intent, requestId: randomUUID(), idempotencyKey: `copy-${copy}` };
        tx.record(intent.requestId, { ...event, intent, digest: intentDigest(intent) });
        if (areAsked) tx.record(intent.requestId, { type: 'OperatorAsked', verdict: event.verdict });
      }
    });
  await session.close();
}

test('with the most requests open, the oldest simulation makes room, then only the CLI is admitted, and a retry always is', async () => {
  const { home, server, agent, recipient } = await startWorld({ policy: limits() });
  await initOperator(home);
  const first = await agent.simulate('first');
  await copySimulation(home, LIMITS.openRequests - 1, { areAsked: true });

  const { requestId } = await agent.send('last', { amount: '0.5' });

  expect(await agent.status(first)).toMatchObject({ state: 'failed', failureCode: 'too_many_requests' });
  expect(await server.refusal('simulate_transaction', agent.input('extra'))).toMatchObject({
    code: 'too_many_requests',
  });
  expect(await agent.simulate('last', { amount: '0.5' })).toMatchObject({ requestId });
  expect(
    await home.json(['transfer', 'send', '--to', recipient, '--amount', '0.01ETH', '--yes']),
  ).toMatchObject({ state: 'confirmed' });
  await server.call('cancel_transaction', { requestId });
  expect(await agent.simulate('first')).toMatchObject({ state: 'simulated' });
});

test("an agent that simulates without end uses up its own share, and nobody else's", async () => {
  const { server, agent, newAgent } = await startWorld();
  const keys = Array.from({ length: LIMITS.unsignedPerCaller }, (_, index) => `loop-${index}`);
  const simulated = [];
  while (keys.length > 0)
    simulated.push(...(await Promise.all(keys.splice(0, 100).map((key) => agent.simulate(key)))));

  expect(await server.refusal('simulate_transaction', agent.input('more'))).toMatchObject({
    code: 'too_many_requests',
    message: expect.stringContaining('This caller'),
  });
  expect(await (await newAgent()).send('invoice', { waitSeconds: 25 })).toMatchObject({ state: 'confirmed' });
  await server.call('cancel_transaction', { requestId: simulated[0].requestId });
  expect(await agent.simulate('more')).toMatchObject({ state: 'simulated' });
});
