import { expect, test } from 'vitest';
import { twinOf } from '../../support/gno/amino.js';
import { BOX, box } from '../../support/gno/realms.js';
import { startGnoWorld } from '../../support/gno/world.js';
import {
  BUMP,
  bumps,
  flagsOf,
  killedAtBroadcast,
  lastRequest,
  neverArrives,
  paste,
  pending,
  SESSION,
  setNote,
  TESTNET,
  USER,
  wordsOf,
} from '../../support/gno/writer.js';
import { useBinary } from '../../support/in-process.js';

const CALL = { ...BUMP, ...SESSION };
const PROPOSAL = { ...TESTNET, allow_paths: [BOX], spend_limit: '1000000ugnot' };

const sessionsOf = async (agent) => (await agent.call('gno_auth_status', TESTNET)).sessions;
const codeOf = async (agent, tool, input) => (await agent.refusal(tool, input)).code;

async function startProposed(terms) {
  const world = await startGnoWorld({ profiles: { testnet: { 'master-address': USER.address } } });
  world.testnet.fund(USER.address);
  return { ...world, session: await world.agent.call('gno_session_propose', { ...PROPOSAL, ...terms }) };
}

async function startGranted(terms) {
  const world = await startProposed(terms);
  paste(world.testnet, world.session.auth_command);
  return world;
}

test('a proposed session survives a restart, works once the user has run its command, and stops on revocation', async () => {
  useBinary();
  const { agent: first, newAgent, testnet, home, session } = await startProposed();
  const { session_address } = session;
  const stateOf = async ({ request_id }) => (await home.json(['requests', 'show', request_id])).state;
  expect(session).toMatchObject({ state: 'pending', per_write_fee_ugnot: 20_000, writes_budget: 50 });
  await first.server.kill();
  const agent = await newAgent();
  expect(await sessionsOf(agent)).toMatchObject([{ state: 'pending', session_address }]);
  expect(await codeOf(agent, 'gno_call', CALL)).toBe('authentication_required');

  paste(testnet, session.auth_command);
  const written = await agent.call('gno_call', { ...setNote('hello'), ...SESSION, send: '7ugnot' });

  expect(written).toMatchObject({
    identity: 'session',
    signer_address: session_address,
    master_address: USER.address,
  });
  expect(testnet.executed.at(-1)).toMatchObject({
    signer: USER.address,
    session: session_address,
    error: null,
  });
  expect(await sessionsOf(agent)).toMatchObject([
    { state: 'active', allow_paths: [BOX], spend_remaining: '979493ugnot' },
  ]);
  expect(await stateOf(session)).toBe('confirmed');

  const revocation = await agent.call('gno_session_revoke', { ...TESTNET, session_address });
  expect(await codeOf(agent, 'gno_call', CALL)).toBe('authentication_required');
  paste(testnet, revocation.revoke_command);

  expect(await sessionsOf(agent)).toMatchObject([{ state: 'revoked' }]);
  expect(await stateOf(revocation)).toBe('confirmed');
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ ok: true, checked: 1 });
});

test('a session reaches only its realms and those below them, and runs scripts only if allowed', async () => {
  const { agent, testnet } = await startGranted();
  for (const path of [`${BOX}/inner`, `${BOX}2`]) testnet.place(path, box);
  const run = { ...SESSION, code: 'package main\n\nfunc main() { println("ran") }\n' };

  expect(await agent.call('gno_call', { ...CALL, realm: `${BOX}/inner` })).toMatchObject({
    state: 'confirmed',
  });
  expect(await agent.refusal('gno_call', { ...CALL, realm: `${BOX}2` })).toMatchObject({
    code: 'scope_mismatch',
    available_paths: [BOX],
  });
  expect(await codeOf(agent, 'gno_run', run)).toBe('authentication_required');

  const runner = await agent.call('gno_session_propose', { ...TESTNET, allow_paths: [], allow_run: true });
  paste(testnet, runner.auth_command);
  expect(await agent.call('gno_run', run)).toMatchObject({
    state: 'confirmed',
    signer_address: runner.session_address,
  });
});

test('fees, coins sent and deposits count against the limit, and nothing is sent past it', async () => {
  const { agent, testnet } = await startGranted({ spend_limit: '50000ugnot' });

  expect(await codeOf(agent, 'gno_call', { ...CALL, send: '40000ugnot' })).toBe('session_limit_exceeded');
  expect(await codeOf(agent, 'gno_call', { ...CALL, ...setNote('x'.repeat(600)) })).toBe(
    'session_limit_exceeded',
  );
  await agent.call('gno_call', CALL);
  await agent.call('gno_call', CALL);

  expect(await codeOf(agent, 'gno_call', CALL)).toBe('session_limit_exceeded');
  expect(await codeOf(agent, 'gno_call', { ...CALL, simulate: true })).toBe('session_limit_exceeded');
  expect(testnet.asked('broadcast_tx_sync')).toHaveLength(2);
});

test('calls made at once cannot together pass the limit, so none is left waiting for ever', async () => {
  const { agent, testnet } = await startGranted({ spend_limit: '50000ugnot' });

  const results = await Promise.all(
    ['a', 'b', 'c', 'd'].map((idempotency_key) => agent.attempt('gno_call', { ...CALL, idempotency_key })),
  );

  const outcomes = results.map(({ data }) => data.code ?? data.state).sort();
  expect(outcomes).toEqual(['confirmed', 'confirmed', 'session_limit_exceeded', 'session_limit_exceeded']);
  expect(bumps(testnet)).toBe(2);
});

test.each([
  ['revoked', ({ testnet, session }) => testnet.revoke(USER.address, session.session_address)],
  ['expired', ({ testnet }) => testnet.skip(32)],
])('a pending write ends when its session is %s', async (_how, end) => {
  const world = await startGranted({ expires_in: '30s' });
  const { agent, testnet } = world;
  const input = { ...CALL, idempotency_key: 'bump' };
  testnet.pause();
  const call = agent.refusal('gno_call', input);
  await pending(testnet);

  end(world);
  testnet.resume();

  expect(await call).toMatchObject({ code: 'session_ended', identity: 'session', fee_ugnot: 0 });
  expect(await codeOf(agent, 'gno_call', input)).toBe('session_ended');
  expect(bumps(testnet)).toBe(0);
});

test.each([
  ['as it was sent', (bytes) => bytes],
  ['in another encoding', twinOf],
])('a write that lands %s just before its session is revoked is confirmed', async (_how, encoded) => {
  const { agent, testnet, session } = await startGranted();
  testnet.pause();
  const call = agent.call('gno_call', CALL);
  await pending(testnet);

  testnet.mine([encoded(testnet.pool[0])]);
  testnet.revoke(USER.address, session.session_address);

  expect(await call).toMatchObject({ state: 'confirmed', tx_hash: testnet.executed.at(-1).hash });
});

test('a retry after a kill goes to the session that signed, though a newer one has been granted', async () => {
  useBinary();
  const { agent, newAgent, testnet, session } = await startGranted();
  const newer = await agent.call('gno_session_propose', PROPOSAL);
  await killedAtBroadcast({ agent, node: testnet }, 'gno_call', CALL);
  paste(testnet, newer.auth_command);

  const retried = await (await newAgent()).call('gno_call', CALL);

  expect(retried).toMatchObject({ state: 'confirmed', signer_address: session.session_address });
  expect(bumps(testnet)).toBe(1);
});

test("a session's lost write can be cancelled within its scope", async () => {
  const { agent, testnet, home } = await startGranted();
  const lost = neverArrives(testnet);
  const call = agent.refusal('gno_call', CALL);
  await lost;

  await home.run(['requests', 'cancel', lastRequest(home)]);

  expect(await call).toMatchObject({ code: 'request_cancelled' });
  expect(bumps(testnet)).toBe(0);
});

test("the chain's terms count, when the user grants other ones than were proposed", async () => {
  const { agent, testnet, session } = await startProposed();

  testnet.grant(USER.address, session.session_pubkey, {
    paths: [`vm/exec:${BOX}2`],
    spendLimit: '30000ugnot',
  });

  expect(await sessionsOf(agent)).toMatchObject([
    { state: 'active', allow_paths: [`${BOX}2`], spend_limit: '30000ugnot' },
  ]);
  expect(await codeOf(agent, 'gno_call', CALL)).toBe('scope_mismatch');
});

test('a proposal is cut to the caps, is made once under a key, and refuses bad terms without echoing them', async () => {
  const terms = {
    allow_paths: Array.from({ length: 12 }, (_, index) => `${BOX}${index}`),
    spend_limit: '999000000ugnot',
    expires_in: '9000h',
    idempotency_key: 'session-1',
  };
  const { agent, testnet, session } = await startProposed(terms);
  const proposing = (input) => agent.attempt('gno_session_propose', { ...PROPOSAL, ...input });

  expect(session.scope).toMatchObject({ spend_limit: '100000000ugnot', expires_in: '168h0m0s' });
  expect(session.clamp_warnings).toHaveLength(3);
  expect(flagsOf(wordsOf(session.auth_command), 'allow-paths')).toHaveLength(8);
  expect((await proposing(terms)).data).toEqual(session);
  paste(testnet, session.auth_command);

  for (const bad of [
    { expires_in: '0s' },
    { expires_in: '-1h' },
    { spend_limit: '5ugnot' },
    { spend_limit: '9foo' },
    { allow_paths: undefined },
    { allow_paths: [] },
    { allow_paths: [`${BOX}; true`] },
  ])
    expect((await proposing(bad)).data.code).toBe('invalid_arguments');
  const pasted = await proposing({ master_address: 'source bonus chronic canvas' });
  expect(pasted.data.code).toBe('invalid_master_address');
  expect(JSON.stringify(pasted)).not.toContain('bonus');
  expect((await proposing({ profile: 'local' })).data.code).toBe('no_master_address');
  expect(await codeOf(agent, 'gno_session_revoke', { ...TESTNET, session_address: USER.address })).toBe(
    'session_unmanaged',
  );
  expect(await sessionsOf(agent)).toHaveLength(1);
});

test('a revocation stops the key even while the node is down', async () => {
  const { agent, testnet, session } = await startGranted();
  const working = testnet.intercept;
  testnet.intercept = () => 'hang up';

  const revocation = await agent.call('gno_session_revoke', {
    ...TESTNET,
    session_address: session.session_address,
  });
  testnet.intercept = working;

  expect(revocation).toMatchObject({
    state: 'revoke_pending',
    revoke_command: expect.stringContaining(session.session_pubkey),
  });
  expect(await codeOf(agent, 'gno_call', CALL)).toBe('authentication_required');
});
