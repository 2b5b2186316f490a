import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { newHome } from '../../src/app/product.js';
import { intentDigest } from '../../src/core/intent.js';
import { budgetView } from '../../src/queries/connect-tokens-view.js';
import { verifyHome } from '../../src/queries/inspection.js';
import { continued, journalSigner, readLines } from '../support/operator/journal-file.js';
import { SIGNED } from '../support/operator/office.js';
import { startServe } from '../support/serve.js';
import { initOperator } from '../support/set-up.js';
import { startSwapWorld } from '../support/swap-world.js';
import { openDesk } from '../support/token-desk.js';
import { callTo, startTokenWorld } from '../support/token-world.js';
import { connectToken } from '../support/tokens-connect.js';
import { approvalOf, payer, startWorld } from '../support/world.js';

const coins = (amount) => ({ native: { name: 'ETH', decimals: 18, perDay: `${parseEther(amount)}` } });

const ASKS = { state: 'simulated', waiting: { reason: 'operator' } };

async function startBudgeted(amount, options) {
  const world = await startWorld(options);
  const { home, accountId, chain, recipient } = world;
  const desk = await openDesk(home);
  const issue = async (name, budget) =>
    payer(await desk.issue(name, { accountId, chain: chain.id, budget }), accountId, chain.id, recipient);
  const agent = await issue('agent', coins(amount));
  const spent = (atMs = Date.now()) =>
    desk.engine.read((state) => parseEther(budgetView(state, agent.server.token, atMs)[0].spent));
  return { ...world, issue, agent, spent };
}

test('a token pays unasked only inside its budget, which is judged again at signing and by replay', async () => {
  const { home, chain, recipient, issue, agent, spent } = await startBudgeted('1', {
    policy: 'assets.native = { per_transaction = "2" }',
  });
  const asker = await issue('asker');
  await initOperator(home);
  expect(await asker.send('a')).toMatchObject({ ...ASKS, policy: { rule: 'token' } });
  expect(await agent.send('no room for the fee', { amount: '1' })).toMatchObject({
    ...ASKS,
    policy: { rule: 'token.budget' },
  });
  await expect(agent.simulate('denied', { amount: '3' })).rejects.toMatchObject({ code: 'policy_denied' });

  // Each fits by itself, and only two fit together.
  const simulated = await Promise.all(['a', 'b', 'c'].map((key) => agent.simulate(key, { amount: '0.4' })));
  expect(simulated.map(({ policy }) => policy.decision)).toEqual(['allow', 'allow', 'allow']);
  const results = await Promise.all(simulated.map((each) => agent.execute(each)));
  const over = results.filter(({ state }) => state === 'simulated');
  expect(over).toMatchObject([ASKS]);
  for (const each of results) if (each !== over[0]) await agent.status(each, 25);
  expect(await chain.balance(recipient)).toBe(parseEther('0.8'));
  const before = await spent();
  expect(before).toBeGreaterThan(parseEther('0.8'));
  expect(before).toBeLessThan(parseEther('0.801'));
  expect(await spent(Date.now() + 25 * 3_600_000)).toBe(0n);

  // A writer that skipped the check would record these lines.
  const entries = home.entries();
  const of = (request, type) => entries.find((each) => each.request === request && each.event.type === type);
  const { event: signed } = entries.findLast(({ event }) => event.type === 'Signed');
  const [id, lines] = [over[0].requestId, readLines(home.journalFile)];
  const { digest, intent } = of(id, 'Simulated').event;
  const kept = lines.filter((_line, index) => entries[index].seq < of(id, 'OperatorAsked').seq);
  const verify = async (base, more) => {
    const file = join(home.root, 'forged.jsonl');
    writeFileSync(file, `${continued(base, await journalSigner(home), more).join('\n')}\n`);
    return home.refusal(['journal', 'verify', '--file', file]);
  };
  const approved = { type: 'Approved', digest, approval: { by: 'caller' } };
  expect(
    await verify(
      kept,
      [approved, { ...signed, nonce: 2 }].map((event) => ({ request: id, event })),
    ),
  ).toMatchObject({ code: 'journal_damaged', message: expect.stringContaining('outside its budget') });
  const planted = { ...intent, requestId: 'planted', idempotencyKey: 'planted' };
  const opening = { ...of(id, 'Simulated').event, intent: planted, digest: intentDigest(planted) };
  expect((await verify(lines, [{ request: 'planted', event: opening }])).message).toContain('an owner other');

  await home.json(['requests', 'approve', id], SIGNED);
  expect(await agent.status(over[0], 25)).toMatchObject({ state: 'confirmed' });
  expect(await spent()).toBe(before);
  expect(
    await verifyHome(
      newHome(home.env, () => {}),
      {},
    ),
  ).toMatchObject({
    transactions: 3,
    operatorApprovals: 1,
  });
});

test('a token speeds up and cancels within the ceiling, and only the operator lifts that', async () => {
  const { agent, chain, spent } = await startBudgeted('1', { args: ['--no-mining'] });
  const { requestId, feeCeiling } = await agent.send('slow', { amount: '0.5' });
  expect(await spent()).toBe(parseEther('0.5') + parseEther(feeCeiling));
  const amend = (tool, maxFee) => agent.server.call(tool, { requestId, maxFee });

  expect((await amend('speed_up_transaction')).attempts).toHaveLength(2);
  for (const tool of ['speed_up_transaction', 'cancel_transaction']) {
    const asked = await amend(tool, '0.1');
    expect(asked).toMatchObject({ feeCeiling, proposedFeeCeiling: { amount: '0.1' }, waiting: ASKS.waiting });
    expect(asked.attempts).toHaveLength(2);
  }
  await amend('cancel_transaction');
  await chain.mine();
  expect(await agent.status({ requestId }, 25)).toMatchObject({ state: 'cancelled' });
  expect(await spent()).toBeGreaterThan(parseEther('0.5'));
});

test('a budget covers payments in its own assets, and no allowance, calldata or deploy that policy allows', async () => {
  const { home, token, recipient, accountId, chain, pay } = await startTokenWorld({
    policy: (placed) =>
      `contracts = ["${placed.token.address}"]\nspenders = ["${placed.recipient}"]\nallow_deploys = true`,
  });
  const desk = await openDesk(home);
  expect(await home.refusal(['token', 'create', 'agent', '--budget', '100CASH'])).toMatchObject({
    message: expect.stringContaining('Fees count'),
  });
  const made = await connectToken(home, 'agent', ['--budget', '100CASH', '--budget', '1ETH']);
  const [agent, coinsOnly] = [
    await desk.as(made.token),
    await desk.issue('coins only', { accountId, chain: chain.id, budget: coins('1') }),
  ];
  let keys = 0;
  const send = async ({ call }, operation) => {
    const input = { accountId, chain: chain.id, operation, idempotencyKey: `${keys++}` };
    return call('execute_transaction', approvalOf(await call('simulate_transaction', input)));
  };

  const overBudget = { ...ASKS, policy: { rule: 'token.budget' } };
  for (const operation of [
    { type: 'approve', asset: 'CASH', spender: recipient, amount: '1' },
    callTo(token, 'transfer', recipient, 1n),
    pay('100.01'),
  ])
    expect(await send(agent, operation), operation.type).toMatchObject(overBudget);
  await expect(send(agent, { type: 'deploy', data: '0x60016000f3' })).rejects.toMatchObject({
    code: 'deploy_not_ready',
  });
  expect(await send(coinsOnly, pay('1'))).toMatchObject(overBudget);
  expect(await send(agent, pay('100'))).toMatchObject({ transactionId: expect.any(String) });
  expect(await send(agent, pay('0.01'))).toMatchObject(overBudget);
  expect((await agent.call('get_wallet_capabilities')).connectToken.budget[0]).toMatchObject({
    assetName: 'CASH',
    remaining: '0',
  });
});

test("a token's swap needs the operator, and once begun it outlives the token", async () => {
  const world = await startSwapWorld();
  const { home, accountId, chain } = world;
  const agent = await (await openDesk(home)).issue('agent', {
    accountId,
    chain: chain.id,
    budget: coins('5'),
  });
  await initOperator(home);
  const simulated = await agent.call('simulate_transaction', world.input('swap'));
  expect(await agent.call('execute_transaction', approvalOf(simulated))).toMatchObject(ASKS);

  await home.json(['requests', 'approve', simulated.requestId, '--wait', '0'], { ...SIGNED, exit: 5 });
  await world.untilSent(1);
  expect(await home.json(['token', 'revoke', 'agent'])).toMatchObject({
    rejectedRequests: [],
    requestsUnderway: [simulated.requestId],
  });
  expect(await world.finish(simulated)).toMatchObject({ state: 'confirmed' });
  const opened = home.entries().filter(({ event }) => event.type === 'Simulated');
  expect(opened.map(({ event }) => event.intent.owner)).toEqual(['agent', 'agent', 'agent']);
});

test('the set-up that is printed for a budget can spend it, and policy that is in the way is named', async () => {
  const {
    home,
    recipient: to,
    token,
  } = await startTokenWorld({ policy: () => 'assets.CASH = { per_day = "50" }' });
  const create = (name, ...budgets) =>
    home.json(['token', 'create', name, ...budgets.flatMap((each) => ['--budget', each])]);

  const issued = await create('bookkeeper', '20CASH', '0.01ETH');

  const [, tools] = /^waybill serve --tools (\S+)$/.exec(issued.serve);
  const agent = await (await startServe(home, { tools })).relay(issued.token);
  const payment = { to, amount: '20', asset: 'CASH', idempotencyKey: 'invoice', waitSeconds: 25 };
  expect(await agent.call('pay', payment)).toMatchObject({ state: 'confirmed' });
  expect(await token.read('balanceOf', to)).toBe(20_000_000n);
  expect(issued.obstacles).toEqual([]);
  expect((await create('spender', '60CASH', '0.01ETH')).obstacles).toEqual([
    expect.stringContaining('only 50 CASH a day'),
  ]);
  expect((await create('tipper', '1ETH')).obstacles).toEqual([expect.stringContaining('refuses ETH')]);
});
