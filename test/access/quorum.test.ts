import { join } from 'node:path';
import { parseEther, parseGwei, toHex } from 'viem';
import { expect, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { amountsOf, invoices, startCompany } from '../support/company.js';
import { startBoard, withQuorum } from '../support/operator/board.js';
import { bareMachine } from '../support/operator/fixture.js';
import { continued, journalSigner, readLines, writeLines } from '../support/operator/journal-file.js';
import { PASSPHRASE, payAsStranger, SIGNED, startOffice, typing } from '../support/operator/office.js';
import { addOperators, initOperator } from '../support/set-up.js';

const LARGE = { amount: '2' };

/** What an auditor is told of these lines. */
function verdictOn(lines) {
  const auditor = bareMachine();
  const file = join(auditor.root, 'copy.jsonl');
  writeLines(file, lines);
  return auditor.refusal(['journal', 'verify', '--file', file]);
}

test('approvals by different operators add up, everyone sees who is missing, and the payment is made once', async () => {
  const { ask, approve, agent, received, home } = await startBoard();
  const request = await ask('rent', LARGE);
  expect(request.policy).toMatchObject({ rule: 'assets.native.quorum', operators: 2 });

  await approve('treasurer', request, 5);
  const again = await approve('treasurer', request, 5);
  const quorum = { needed: 2, signed: ['treasurer'], missing: ['operator', 'director'] };
  expect([again.waiting.quorum, (await agent.status(request)).waiting.quorum]).toEqual([quorum, quorum]);
  expect((await home.run(['requests', 'show', request.requestId])).stdout).toContain(
    'Signed: treasurer. Not signed: operator, director.',
  );
  expect(await received()).toBe(0n);

  expect(await approve('director', request)).toMatchObject({
    state: 'confirmed',
    approvedBy: 'treasurer, director',
  });
  await approve('operator', request);
  await approve('operator', await ask('at the threshold', { amount: '1' }));
  expect(await received()).toBe(parseEther('3'));
  expect(await home.json(['journal', 'verify'])).toMatchObject({ operatorApprovals: 3 });
});

test('one rejection ends it, whoever has approved', async () => {
  const { ask, approve, home, received } = await startBoard();
  const request = await ask('rent', LARGE);
  await approve('treasurer', request, 5);
  await home.json(['requests', 'reject', request.requestId]);
  expect((await home.run(['requests', 'reject', request.requestId])).stderr).toContain(
    'already been rejected',
  );
  expect(
    await home.refusal(['requests', 'approve', request.requestId, '--operator', 'director'], SIGNED),
  ).toMatchObject({ code: 'request_rejected' });
  expect(await received()).toBe(0n);
});

test('a higher quorum binds what already waits, and a removed operator no longer counts', async () => {
  const { ask, approve, as, propose, statePolicy, agent, received } = await startBoard();
  const [first, second] = [await ask('first', LARGE), await ask('second', { amount: '4' })];
  await approve('director', first, 5);
  await approve('treasurer', await propose(['operator', 'remove', 'director']));
  expect((await agent.status(first)).waiting.quorum).toEqual({
    needed: 2,
    signed: [],
    missing: ['operator', 'treasurer'],
  });
  await approve('treasurer', first, 5);

  const small = await ask('small', { amount: '0.5' });
  statePolicy(withQuorum('{ above = "0.2", operators = 2 }'));
  await as('operator', ['policy', 'apply']);
  await approve('operator', small, 5);
  await approve('operator', second, 5);
  expect(await received()).toBe(0n);
});

test('a journal whose approval lacks a signature, or has one twice, does not verify', async () => {
  const { ask, approve, home, server } = await startBoard();
  const request = await ask('rent', LARGE);
  await server.close();
  await approve('treasurer', request, 5);
  const [lines, signer] = [readLines(home.journalFile), await journalSigner(home)];
  const { digest, signature } = home.entries().at(-1).event;

  for (const cosigners of [undefined, [signature], [{ ...signature, operator: 'director' }]]) {
    const event = { type: 'Approved', digest, approval: { by: 'operator', ...signature, cosigners } };
    const forged = continued(lines, signer, [{ request: request.requestId, event }]);
    expect(await verdictOn(forged)).toMatchObject({ code: 'journal_damaged', line: forged.length });
  }
  const removal = { type: 'OperatorRemoved', name: 'director', change: request.requestId };
  expect(await verdictOn(continued(lines, signer, [{ event: removal }]))).toMatchObject({
    code: 'journal_damaged',
  });
});

test('what no limit can see needs the highest quorum, and one operator cannot approve a fee above it', async () => {
  const { server, accountId, chain, agent } = await startBoard({
    policy: `fees_per_day = "1.2"\n${withQuorum()}`,
  });
  const operation = { type: 'contract_call', to: newAddress(), data: '0x12345678' };
  await chain.rpc('anvil_setCode', operation.to, '0x00');
  const call = await server.call('simulate_transaction', { accountId, operation, idempotencyKey: 'call' });
  expect(call.policy).toMatchObject({ decision: 'ask', rule: 'quorum', operators: 2 });

  await chain.automine(false);
  const { requestId } = await agent.send('small');
  expect(await server.refusal('speed_up_transaction', { requestId, maxFee: '1.5' })).toMatchObject({
    code: 'policy_denied',
    rule: 'assets.native.quorum',
  });
});

test.for([
  ['0.1', '0.1'],
  ['20', '9'],
  ['0', '1'],
])('with a quorum above %s, fees are limited to %s a day by default', async ([above, feesPerDay]) => {
  const { home, chain } = await startBoard({ policy: withQuorum(`{ above = "${above}", operators = 2 }`) });
  expect((await home.json(['policy', 'show'])).chains[chain.id].feesPerDay).toBe(feesPerDay);
});

test('a small payment whose fee could pass the threshold needs the quorum', async () => {
  const { chain, agent } = await startBoard({ policy: withQuorum('{ above = "0.1", operators = 2 }') });
  await chain.rpc('anvil_setNextBlockBaseFeePerGas', toHex(parseGwei('5000')));
  await chain.mine();
  expect((await agent.simulate('small')).policy).toMatchObject({ decision: 'ask', operators: 2 });
});

test("a payout's total, and dollars, take a quorum", async () => {
  const { home, send, held, configWith } = await startCompany();
  await initOperator(home);
  await addOperators(home, 'treasurer');
  home.configure(configWith({ top: '[policy.dollars]\nquorum = [{ above = "10", operators = 2 }]' }));
  const rows = invoices(5);
  const { requestId } = await send(rows, { exit: 5 });
  await home.json(['requests', 'approve', requestId, '--operator', 'operator'], { ...SIGNED, exit: 5 });
  expect(await held(rows)).toEqual(rows.map(() => '0'));
  await home.json(['requests', 'approve', requestId, '--operator', 'treasurer'], SIGNED);
  expect(await held(rows)).toEqual(amountsOf(rows));
  await home.json(['journal', 'verify']);
});

test('a quorum that cannot be met is refused, when it is applied and when an operator would be removed', async () => {
  const { home, statePolicy } = await startOffice();
  statePolicy(withQuorum());
  expect((await home.run(['mcp'])).stderr).toContain('quorum_unreachable');
  expect(await home.refusal(['policy', 'apply'])).toMatchObject({ code: 'quorum_unreachable', exit: 3 });

  await addOperators(home, 'treasurer');
  await home.json(['policy', 'apply', '--operator', 'operator'], SIGNED);
  expect(
    await home.refusal(['operator', 'remove', 'treasurer', '--operator', 'operator'], SIGNED),
  ).toMatchObject({ code: 'quorum_unreachable' });
  statePolicy(withQuorum('{ above = "1", operators = 1 }'));
  expect(await home.refusal(['policy', 'apply'])).toMatchObject({ code: 'invalid_config' });
});

test.for([
  ['a higher limit', withQuorum(undefined, '20')],
  ['a higher threshold', withQuorum('{ above = "5", operators = 2 }')],
  ['no quorum', withQuorum('')],
  ['a quorum of all, whom nobody could then remove', withQuorum('{ above = "1", operators = 3 }')],
  ['no asset, after which one operator could put it back', 'assets = {}'],
])('a policy with %s waits for the quorum, while the old one stays in force', async ([, policy]) => {
  const { home, statePolicy, propose, approve, newAgent } = await startBoard();
  const before = await home.json(['policy', 'show']);
  statePolicy(policy);
  const change = await propose(['policy', 'apply']);
  expect((await propose(['policy', 'apply'])).requestId).toBe(change.requestId);
  await newAgent();
  expect(await home.json(['policy', 'show'])).toEqual(before);
  expect((await home.run(['requests', 'show', change.requestId])).stdout).toContain('| looser: ');

  expect(await approve('director', change)).toMatchObject({
    state: 'confirmed',
    approvedBy: 'operator, director',
  });
  expect((await home.json(['policy', 'apply'])).changed).toBe(false);
  await home.json(['journal', 'verify']);
});

test('those who approve a policy see what each changed setting was', async () => {
  const { home, statePolicy, propose } = await startBoard();
  statePolicy(withQuorum(undefined, '20'));
  const { requestId } = await propose(['policy', 'apply']);
  const { stdout } = await home.run(['requests', 'show', requestId]);
  expect(stdout.split('\n').filter((line) => line.includes('(was'))).toEqual([
    expect.stringContaining('assets.native.per_day = 20 (was 9)'),
  ]);
});

test('a change that another has overtaken is not made', async () => {
  const { home, statePolicy, propose, as } = await startBoard();
  statePolicy(withQuorum(undefined, '20'));
  const { requestId } = await propose(['policy', 'apply']);
  statePolicy(withQuorum(undefined, '3'));
  await as('director', ['policy', 'apply']);
  expect(
    await home.refusal(['requests', 'approve', requestId, '--operator', 'director'], SIGNED),
  ).toMatchObject({ code: 'change_outdated' });
});

test('an operator, a payee and a budget take effect with the second approval, even in a frozen home', async () => {
  const { home, propose, approve, as, recipient } = await startBoard();
  const changes = [
    await propose(['operator', 'add', 'auditor'], typing(PASSPHRASE, 'another passphrase')),
    await propose(['payee', 'add', 'Landlord', recipient]),
    await as('operator', ['token', 'create', 'bot', '--budget', '0.05ETH'], { exit: 5 }),
  ];
  await as('operator', ['token', 'create', 'asks']);
  const lists = async () =>
    JSON.stringify(
      await Promise.all(['operator', 'payee', 'token'].map((noun) => home.json([noun, 'list']))),
    );
  expect(await lists()).not.toMatch(/auditor|Landlord|"bot"/);

  await home.json(['freeze']);
  for (const change of changes) await approve('treasurer', change);
  expect(await lists()).toMatch(/auditor.*Landlord.*"bot"/);
  await home.json(['unfreeze', '--operator', 'auditor'], typing('another passphrase'));
  await home.json(['journal', 'verify']);
});

test('a key is shown once, and only to an operator who approved its export', async () => {
  const { home, propose, approve, as } = await startBoard();
  const change = await propose(['account', 'export']);
  expect(await approve('treasurer', change)).toMatchObject({ state: 'approved' });
  expect(await home.refusal(['account', 'export', '--operator', 'director'], SIGNED)).toMatchObject({
    code: 'operator_required',
  });
  expect((await as('operator', ['account', 'export'])).mnemonic.split(' ')).toHaveLength(24);
  expect((await propose(['account', 'export'])).requestId).not.toBe(change.requestId);
});

test('a forced deletion waits, and cancels nothing meanwhile', async () => {
  const { propose, as, ask, agent, accountId, home } = await startBoard();
  const request = await ask('rent');
  const deleting = ['account', 'delete', accountId, '--force'];
  await propose(deleting);
  expect((await agent.status(request)).state).toBe('simulated');
  await as('director', deleting);
  expect([(await agent.status(request)).state, (await home.json(['account', 'list'])).accounts]).toEqual([
    'cancelled',
    [],
  ]);
});

test('the recovery code acts alone, so a new one needs the quorum', async () => {
  const { home, as, approve, recoveryCode } = await startBoard();
  const change = await as('operator', ['operator', 'new-code'], { exit: 5 });
  const recover = (code) => home.run(['operator', 'recover', 'director'], typing(code, 'a new passphrase'));
  expect((await recover(change.recoveryCode)).stderr).toContain('wrong_recovery_code');
  await approve('treasurer', change);
  expect((await recover(recoveryCode)).stderr).toContain('wrong_recovery_code');
  expect((await recover(change.recoveryCode)).code).toBe(0);
});

test('a change that was made just before a crash is not made twice, and its request ends', async () => {
  const { home, propose, approve, recipient, server } = await startBoard();
  await server.close();
  const change = await propose(['payee', 'add', 'Landlord', recipient]);
  await approve('treasurer', change);
  const [lines, signer] = [readLines(home.journalFile).slice(0, -1), await journalSigner(home)];
  const twice = continued(lines, signer, [{ event: JSON.parse(lines.at(-1)).event }]);
  expect(await verdictOn(twice)).toMatchObject({ code: 'journal_damaged', line: twice.length });

  writeLines(home.journalFile, lines);
  await home.json(['freeze']);
  expect(await home.json(['requests', 'show', change.requestId])).toMatchObject({ state: 'confirmed' });
});

test('a request waits a day for its operator, and then for fees to fall within what was approved', async () => {
  const { ask, home, chain, agent, received } = await startOffice();
  const request = await ask('rent');
  expect(Date.parse(request.expiresAt) - Date.parse(request.createdAt)).toBe(24 * 3_600_000);
  const setBaseFee = (wei) =>
    chain.rpc('anvil_setNextBlockBaseFeePerGas', `0x${wei.toString(16)}`).then(() => chain.mine());
  await setBaseFee(500e9);
  const { now } = Date;
  Date.now = () => now() + 23 * 3_600_000;
  try {
    await home.json(['requests', 'approve', request.requestId, '--wait', '0'], { ...SIGNED, exit: 5 });
    await expect
      .poll(() => agent.status(request))
      .toMatchObject({ state: 'approved', waiting: { reason: 'fees' } });
    await setBaseFee(3e9);
    const paid = await agent.status(request, 25);
    expect([paid.state, await received()]).toEqual(['confirmed', parseEther('0.5')]);
    expect(BigInt(paid.feePaidBaseUnits)).toBeLessThanOrEqual(BigInt(request.maxFeeBaseUnits));
  } finally {
    Date.now = now;
  }
});

test('where every payment of the coin needs two, one operator can still lift an ordinary fee ceiling', async () => {
  const { ask, as, chain, home } = await startBoard({ policy: withQuorum('{ above = "0", operators = 2 }') });
  await chain.automine(false);
  const { requestId } = await ask('rent');
  for (const name of ['operator', 'director'])
    await as(name, ['requests', 'approve', requestId, '--wait', '0'], { exit: 5 });
  await home.json(['requests', 'speed-up', requestId, '--max-fee', '0.003ETH'], { exit: 5 });
  const raised = await as('treasurer', ['requests', 'approve', requestId, '--wait', '0'], { exit: 5 });
  expect(raised.attempts.map(({ purpose }) => purpose)).toEqual(['original', 'bump']);
});

test('a quorum that is set while a payout waits for lower fees stops its rows', async () => {
  const { home, chain, send, held, configWith } = await startCompany({
    top: '[policy.dollars]\nask_above = "1"',
  });
  await initOperator(home);
  await addOperators(home, 'treasurer');
  const rows = invoices(5);
  const { requestId } = await send(rows, { exit: 5 });
  const setBaseFee = (wei) =>
    chain.rpc('anvil_setNextBlockBaseFeePerGas', `0x${wei.toString(16)}`).then(() => chain.mine());
  await setBaseFee(500e9);
  await home.json(['requests', 'approve', requestId, '--operator', 'operator', '--wait', '0'], {
    ...SIGNED,
    exit: 5,
  });
  home.configure(
    configWith({ top: '[policy.dollars]\nask_above = "1"\nquorum = [{ above = "10", operators = 2 }]' }),
  );
  await home.json(['policy', 'apply']);
  await setBaseFee(1e9);
  expect(await home.json(['payout', 'status', requestId, '--wait', '20'], { exit: 1 })).toMatchObject({
    state: 'failed',
  });
  expect(await held(rows)).toEqual(rows.map(() => '0'));
});

test('to pay a possible duplicate again, each operator is shown it', async () => {
  const { home, chain, address, recipient, accountId, agent, as, pay, received } = await startBoard();
  await pay('first');
  await payAsStranger(chain, address, recipient, { value: `0x${parseEther('2').toString(16)}` });
  await as('operator', ['account', 'sync', accountId, '--chain', chain.id, '--yes']);
  const { requestId } = await agent.send('rent', LARGE);
  const resolving = ['requests', 'resolve', requestId, '--pay-again'];
  expect(await home.refusal([...resolving, '--dismiss', '--operator', 'operator'], SIGNED)).toMatchObject({
    code: 'invalid_arguments',
  });
  expect((await as('operator', resolving, { exit: 5 })).waiting).toMatchObject({
    reason: 'possible_duplicate',
    quorum: { signed: ['operator'] },
  });

  const { stderr } = await home.run(['requests', 'approve', requestId, '--operator', 'treasurer'], SIGNED);
  expect([stderr, await received()]).toEqual([
    expect.stringContaining('To approve is to pay again'),
    parseEther('4.01'),
  ]);
});

test('an agent cannot cancel a change, a token that waits can be revoked, and two names that differ in case do not both go live', async () => {
  const { home, server, as, approve } = await startBoard();
  const create = (name) => as('operator', ['token', 'create', name, '--budget', '0.05ETH'], { exit: 5 });
  const [lower, upper, leaked] = [await create('bot'), await create('Bot'), await create('leaked')];
  expect(await server.refusal('cancel_transaction', { requestId: lower.requestId })).toMatchObject({
    code: 'request_not_pending',
  });
  await approve('director', lower);
  await home.json(['token', 'revoke', 'leaked']);
  for (const { requestId } of [upper, leaked])
    await home.refusal(['requests', 'approve', requestId, '--operator', 'director'], SIGNED);
  expect((await home.json(['token', 'list'])).tokens.map(({ name }) => name)).toEqual(['bot']);
});
