import { parseEther } from 'viem/utils';
import { expect, onTestFinished, test } from 'vitest';
import { newHome } from '../../../src/app/product.js';
import { openSession } from '../../../src/app/session.js';
import { duplicateOf, outcomeReported } from '../../../src/engine/checks/idempotency.js';
import { status } from '../../../src/engine/commands/status.js';
import { clockAhead } from '../../support/clock-ahead.js';
import { expectNothingSigned } from '../../support/evidence.js';
import { makeHome } from '../../support/home.js';
import { approvalOf, startWorld } from '../../support/world.js';

const payment = ({ recipient }) => ['--to', recipient, '--amount', '0.01ETH'];
const send = (world, ...more) => ['transfer', 'send', ...payment(world), '--yes', ...more];

/** With no server, nothing moves unless a command moves it. */
async function worldWithoutServer() {
  const world = await startWorld();
  await world.server.close();
  return world;
}

async function signByHand({ home }, { requestId, preflight, expiresAt }) {
  const approved = await home.json(['transfer', 'approve', requestId, '--digest', preflight.intentDigest]);
  expect(approved.state).toBe('approved');
  const { code, stdout } = await home.run(['transfer', 'sign', requestId]);
  expect(code).toBe(0);
  for (const shown of [/^state +signed$/m, /^waiting +held/m, expiresAt, 'waybill transfer broadcast'])
    expect(stdout).toMatch(shown);
}

test('send shows what it will spend, pays once under a key, and the other commands find it', async () => {
  const world = await worldWithoutServer();
  const { home, chain, recipient } = world;
  const command = send(
    world,
    '--asset',
    'eth',
    '--idempotency-key',
    'invoice-17',
    '--memo',
    'March\n\x1b[31mrent',
  );

  const { code, stdout, stderr } = await home.run(command);

  expect(code).toBe(0);
  for (const shown of [chain.id, 'Send 0.01 ETH', `to ${recipient}`, 'Maximum network fee'])
    expect(stderr).toContain(shown);
  expect(stderr.trim().split('\n')).toHaveLength(1);
  expect(stdout).toMatch(/^state +confirmed$/m);
  expect(stdout + stderr).not.toContain('\x1b');
  const { requestId, transactionId, deduplicated } = await home.json(command);
  expect(deduplicated).toBe(true);
  const found = { requestId, state: 'confirmed' };
  expect(await home.json(['transfer', 'status', '--transaction-id', transactionId])).toMatchObject(found);
  expect(await home.json(['requests', 'show', requestId])).toMatchObject({ ...found, askedBy: 'cli:tester' });
  expect((await home.json(['requests', 'list'])).transactions).toMatchObject([found]);
  expect(await home.refusal(['transfer', 'status', 'invoice-17'])).toMatchObject({
    code: 'request_not_found',
    message: expect.stringContaining(`the idempotency key of request ${requestId}`),
  });
  expect(await home.json(['balance', '--asset', 'ETH'])).toMatchObject({ asset: 'native' });
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, requests: 1, transactions: 1 });
  expect(await chain.balance(recipient)).toBe(parseEther('0.01'));
});

test('send signs nothing on a dry run, with nobody to ask, or for an amount with no unit, and a typo keeps its key', async () => {
  const world = await worldWithoutServer();
  const { home, recipient } = world;
  const sendAmount = (amount) => ['transfer', 'send', '--yes', '--to', recipient, '--amount', amount];
  const keyed = ['--dry-run', '--idempotency-key', 'invoice-17'];
  const corrected = [...sendAmount('0.001ETH'), ...keyed];

  const { state, requestId } = await home.json(send(world, ...keyed));
  expect(state).toBe('simulated');
  expect(await home.refusal(corrected)).toMatchObject({
    code: 'idempotency_conflict',
    hint: expect.stringContaining(`waybill requests cancel ${requestId}`),
  });
  await home.json(['requests', 'cancel', requestId]);
  expect(await home.json(corrected)).toMatchObject({ state: 'simulated', deduplicated: false });
  expect(await home.refusal(['transfer', 'send', ...payment(world)], { stdin: 'y\n' })).toMatchObject({
    code: 'confirmation_required',
    hint: expect.stringContaining('--yes'),
    exit: 2,
  });
  expect(await home.refusal(sendAmount('1'))).toMatchObject({ code: 'invalid_amount', exit: 2 });
  expect(await home.refusal(sendAmount('11ETH'))).toMatchObject({
    code: 'insufficient_funds',
    hint: expect.stringMatching(/^First check .*whole units.*limits/),
    exit: 1,
  });
  await expectNothingSigned(world);
});

test('with no key, a repeat is a retry until the outcome has been told, and deliberate after that', async () => {
  const world = await worldWithoutServer();
  const { home, chain } = world;
  await chain.automine(false);

  const { requestId } = await home.json(send(world, '--wait', '0'), { exit: 5 });
  const retry = { requestId, deduplicated: true };
  expect(await home.json(send(world, '--wait', '0'), { exit: 5 })).toMatchObject(retry);
  await chain.mine();
  await chain.automine(true);
  expect(await home.json(send(world))).toMatchObject({ ...retry, state: 'confirmed' });
  expect(await chain.balance(world.recipient)).toBe(parseEther('0.01'));

  const { stdout, stderr } = await home.run(send(world, '--json'));
  expect(JSON.parse(stdout)).toMatchObject({ deduplicated: false, state: 'confirmed', nonce: 1 });
  expect(stderr).toContain('No --idempotency-key was given');
  expect(await chain.balance(world.recipient)).toBe(parseEther('0.02'));
});

test('a repeat is deliberate once the outcome has been told, even behind a backlog', async () => {
  const world = await worldWithoutServer();
  await world.chain.automine(false);
  const { requestId } = await world.home.json(send(world, '--wait', '0'), { exit: 5 });
  await world.chain.mine();
  const session = await openSession(
    newHome(world.home.env, () => {}),
    { kind: 'library' },
    'adopt',
  );
  onTestFinished(() => session.close());
  const { engine, actor } = session;
  const paid = await status(engine, requestId, { until: engine.clock.elapsed() + 25_000 });
  expect(paid.state).toBe('confirmed');
  const repeat = () => engine.read((state) => duplicateOf(state, paid.intent, Date.now())?.id);
  expect(await repeat()).toBe(requestId);

  const backlog = Array.from({ length: 150 }, () => engine.ledger.commit(actor, () => {}));
  // The caller has its reply before this is recorded, and asks again at once.
  const told = outcomeReported(engine, actor, paid);
  expect(await repeat()).toBeUndefined();
  await Promise.all([...backlog, told]);
});

test('Ctrl-C ends the wait and not the payment, and prints the command that resumes it', async () => {
  const world = await worldWithoutServer();
  await world.chain.automine(false);
  const { child, done } = world.home.start(send(world));
  await expect.poll(() => world.chain.count(world.address, 'pending')).toBe(1);

  child.kill('SIGINT');

  const { code, stderr } = await done;
  expect(code).toBe(130);
  expect(stderr).toContain('may still be paid');
  await world.chain.mine();
  const resume = /waybill (transfer status .*)/.exec(stderr)[1].split(' ');
  expect((await world.home.json(resume)).state).toBe('confirmed');
});

test('a payment goes stage by stage, in order, and holds its lane from signing to broadcast', async () => {
  const world = await startWorld();
  const { home, chain, agent, server } = world;
  const simulated = await home.json(['transfer', 'simulate', ...payment(world)]);
  const { requestId } = simulated;

  for (const [args, code] of [
    [['sign', requestId], 'request_not_pending'],
    [['broadcast', requestId], 'request_not_pending'],
    [['approve', requestId, '--digest', `sha256:${'0'.repeat(64)}`], 'digest_mismatch'],
  ]) {
    expect(await home.refusal(['transfer', ...args])).toMatchObject({ code, exit: 1 });
  }
  await signByHand(world, simulated);

  const behind = await agent.simulate('behind');
  expect((await server.refusal('execute_transaction', approvalOf(behind))).code).toBe('lane_busy');
  expect((await agent.status(simulated)).state).toBe('signed');
  expect(await chain.count(world.address, 'pending')).toBe(0);

  expect((await home.json(['transfer', 'broadcast', requestId, '--wait', '45'])).state).toBe('confirmed');
  expect(await agent.execute(behind, 45)).toMatchObject({ state: 'confirmed', nonce: 1 });
  expect(await chain.balance(world.recipient)).toBe(parseEther('0.02'));
});

test('what was signed by hand and has expired is cancelled on chain, which frees the lane', async () => {
  const world = await worldWithoutServer();
  const { home, chain } = world;
  const simulated = await home.json(['transfer', 'simulate', ...payment(world)]);
  await signByHand(world, simulated);
  const late = clockAhead(301);

  const ended = await home.json(['transfer', 'broadcast', simulated.requestId, '--wait', '45'], {
    ...late,
    exit: 1,
  });

  expect(ended).toMatchObject({ state: 'cancelled', final: true, cancellation: 'won' });
  expect(await chain.count(world.address)).toBe(1);
  expect(await chain.balance(world.recipient)).toBe(0n);
  expect(await home.json(send(world), late)).toMatchObject({ state: 'confirmed', nonce: 1 });
});

test('help opens with an example, and bad usage exits with 2 and leaves stdout empty', async () => {
  const home = makeHome();

  for (const args of [[], ['transfer'], ['transfer', 'send']]) {
    const { code, stdout } = await home.run([...args, '--help']);
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/^Example:\n {2}waybill /) });
  }
  for (const args of [[], ['pay'], ['transfer', 'sign'], ['mcp', '--tools', 'everything']]) {
    expect(await home.run(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/\w/) });
  }
  const extra = await home.refusal(['journal', 'verify', 'hunter2']);
  expect(extra.hint).toContain('waybill journal verify --file');
  expect(JSON.stringify(extra)).not.toContain('hunter2');
});
