import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { clockAhead } from '../support/clock-ahead.js';
import { expectNothingSigned } from '../support/evidence.js';
import { limits, PASSPHRASE, SIGNED, startOffice, typing } from '../support/operator/office.js';
import { approvalOf } from '../support/world.js';

const approve = ({ requestId }, ...more) => ['requests', 'approve', requestId, ...more];

test('a payment above ask_above awaits the operator, who sees all of it and carries it to the chain', async () => {
  const office = await startOffice();
  const { home, chain, server, address, recipient, ask, pay, received } = office;
  await pay('at-the-bound', { amount: '0.1' });
  const request = await ask('rent', {
    amount: '0.100000000000000001',
    memo: 'March\npays  0 to nobody\x1b[2J',
  });
  expect(request.next).toContain('waybill requests approve');
  // With the server gone, the command alone must finish the request.
  await server.close();

  const { code, stdout, stderr: shown } = await home.run(approve(request), SIGNED);

  const fee = request.preflight.outflows.find(({ kind }) => kind === 'network_fee').amount;
  const entries = shown.split('\n').map((line) => line.replace(/ {2,}/, ': '));
  for (const entry of [
    `chain: ${chain.id}`,
    `from: ${address}`,
    'asked by: "mcp:test-agent"',
    String.raw`memo: "March\npays  0 to nobody\u001b[2J"`,
    `digest: ${request.preflight.intentDigest}`,
  ])
    expect(entries).toContain(entry);
  expect(shown).toMatch(new RegExp(`^pays +0.100000000000000001 \\w+ to ${recipient}$`, 'm'));
  expect(shown).toMatch(new RegExp(`^worst-case fee +${fee} `, 'm'));
  expect(shown + stdout).not.toContain(PASSPHRASE);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^state +confirmed$/m)]);
  expect(await received()).toBe(parseEther('0.200000000000000001'));
});

test('a wrong passphrase, a digest that differs and an expired request sign nothing', async () => {
  const office = await startOffice();
  const { home, ask } = office;
  const [request, other] = [await ask('rent'), await ask('other')];

  expect(await home.refusal(approve(request), typing('not the passphrase', PASSPHRASE))).toMatchObject({
    code: 'wrong_passphrase',
    exit: 4,
  });
  expect(
    await home.refusal(approve(request, '--digest', other.preflight.intentDigest), SIGNED),
  ).toMatchObject({ code: 'digest_mismatch' });
  expect(await home.refusal(approve(request), { ...SIGNED, ...clockAhead(24 * 60 * 60 + 60) })).toMatchObject(
    {
      code: 'simulation_expired',
    },
  );

  expect(office.events()).not.toContain('Approved');
  await expectNothingSigned(office);
});

test('approving twice at once, and again afterwards, pays once', async () => {
  const { home, agent, ask, events, received } = await startOffice();
  const request = await ask('rent');
  const pinned = approve(request, '--digest', request.preflight.intentDigest);

  // Both have shown the request as waiting before either gets its passphrase.
  const racers = [1, 2].map(() => home.start([...pinned, '--json'], { stdin: null }));
  for (const { output } of racers) await expect.poll(() => output.stderr).toContain('digest');
  for (const { child } of racers) child.stdin.end(SIGNED.stdin);
  const results = await Promise.all(racers.map(async ({ done }) => JSON.parse((await done).stdout)));
  results.push(await home.json(pinned), await agent.execute(request));

  const { transactionId } = results[0];
  for (const result of results)
    expect(result).toMatchObject({ state: 'confirmed', approvedBy: 'operator', transactionId });
  expect(events(request).filter((type) => /Approved|Signed/.test(type))).toEqual(['Approved', 'Signed']);
  expect(await received()).toBe(parseEther('0.5'));
});

test('a policy tightened after simulation binds the agent and the operator alike, and ends nothing that waits', async () => {
  const office = await startOffice();
  const { home, agent, ask, statePolicy, received } = office;
  const [small, large] = [await agent.simulate('small', { amount: '0.05' }), await ask('large')];
  statePolicy(limits({ askAbove: '0.01', perTransaction: '0.2' }));
  await home.json(['policy', 'apply']);

  expect(await agent.execute(small)).toMatchObject({ state: 'simulated', waiting: { reason: 'operator' } });
  // No passphrase is given, so the denial comes before one is asked for.
  expect(await home.refusal(approve(large))).toMatchObject({ code: 'policy_denied', exit: 3 });
  expect(await agent.status(large)).toMatchObject({ state: 'simulated', waiting: { reason: 'operator' } });
  await expectNothingSigned(office);

  await home.json(approve(small), SIGNED);
  expect(await received()).toBe(parseEther('0.05'));
});

test('what a removed operator approved is not signed until another approves it', async () => {
  const { home, chain, agent, ask, received } = await startOffice();
  const deputy = typing('the deputy passphrase');
  await home.json(['operator', 'add', 'deputy'], { stdin: SIGNED.stdin + deputy.stdin });
  // A request signed by hand holds the lane, which keeps the next one approved and unsigned.
  const { requestId: holder, preflight } = await agent.simulate('holder');
  await home.json(['transfer', 'approve', holder, '--digest', preflight.intentDigest]);
  await home.json(['transfer', 'sign', holder]);
  const request = await ask('rent');
  expect(
    await home.json(approve(request, '--operator', 'deputy', '--wait', '0'), { ...deputy, exit: 5 }),
  ).toMatchObject({ state: 'approved', approvedBy: 'deputy' });

  await home.json(['operator', 'remove', 'deputy', '--operator', 'operator'], SIGNED);
  await home.json(['transfer', 'broadcast', holder, '--wait', '60']);
  await chain.mine();

  expect(await agent.execute(request)).toMatchObject({ state: 'simulated', waiting: { reason: 'operator' } });
  expect(await received()).toBe(parseEther('0.01'));
  expect(await home.json(approve(request), SIGNED)).toMatchObject({ approvedBy: 'operator' });
  expect(await received()).toBe(parseEther('0.51'));
});

test("a higher fee ceiling for the operator's request needs the operator again", async () => {
  const { home, chain, server, agent, ask, received } = await startOffice();
  await chain.automine(false);
  const request = await ask('rent');
  const { requestId } = request;
  const { feeCeiling } = await home.json(approve(request, '--wait', '0'), { ...SIGNED, exit: 5 });

  const faster = await server.call('speed_up_transaction', { requestId, maxFee: '0.5' });
  expect(faster).toMatchObject({
    feeCeiling,
    attempts: [{ purpose: 'original' }],
    proposedFeeCeiling: { amount: '0.5', purpose: 'bump' },
    waiting: { reason: 'operator' },
  });
  await home.json(['requests', 'reject', requestId, '--reason', 'too dear']);
  expect(await agent.status(request)).toMatchObject({ state: 'broadcast', feeCeiling, reason: 'too dear' });

  const { proposedFeeCeiling } = await server.call('cancel_transaction', { requestId, maxFee: '0.002' });
  expect(await server.refusal('speed_up_transaction', { requestId, maxFee: '0.003' })).toMatchObject({
    code: 'request_not_pending',
    message: expect.stringContaining('a cancel of it awaits'),
  });
  for (const stale of [faster.proposedFeeCeiling.digest, request.preflight.intentDigest]) {
    expect(await home.refusal(approve(request, '--digest', stale), SIGNED)).toMatchObject({
      code: 'digest_mismatch',
    });
  }
  const { stderr } = await home.run(
    approve(request, '--digest', proposedFeeCeiling.digest, '--wait', '0'),
    SIGNED,
  );
  expect(stderr).toMatch(/^proposed fee +0\.002.* for a cancel$/m);
  await expect.poll(async () => (await agent.status(request)).attempts.at(-1).nodeReply).toBeDefined();
  await chain.mine();

  await expect.poll(() => agent.status(request)).toMatchObject({ state: 'cancelled', feeCeiling: '0.002' });
  expect(await received()).toBe(0n);
});

test('a rejection needs no passphrase, tells the agent why, and holds for that key', async () => {
  const { home, server, agent, ask, pay, received } = await startOffice();
  const request = await ask('rent');

  await home.json(['requests', 'reject', request.requestId, '--reason', 'wrong invoice']);

  const rejected = { requestId: request.requestId, state: 'rejected', reason: 'wrong invoice' };
  expect(await agent.status(request)).toMatchObject(rejected);
  expect(await agent.simulate('rent', { amount: '0.5' })).toMatchObject(rejected);
  expect(await server.refusal('execute_transaction', approvalOf(request))).toMatchObject({
    code: 'request_rejected',
    reason: 'wrong invoice',
  });
  expect(await home.refusal(approve(request), SIGNED)).toMatchObject({ code: 'request_rejected', exit: 3 });
  expect(await received()).toBe(0n);

  const { requestId: paid } = await pay('small');
  expect(await home.refusal(['requests', 'reject', paid])).toMatchObject({ code: 'request_not_pending' });
});

test('the inbox shows requests as they arrive and leave, and only those that need the operator', async () => {
  const { home, server, ask, pay } = await startOffice({ policy: limits({ perDay: '0.5' }) });
  const early = await ask('early');
  const watch = home.start(['requests', 'watch', '--json']);
  const rows = () =>
    watch.output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const seen = () => [...new Set(rows().map(({ inbox, idempotencyKey }) => `${idempotencyKey} ${inbox}`))];
  await expect.poll(seen).toEqual(['early waiting']);

  await pay('small');
  await ask('late', { amount: '0.2', memo: 'for the roof' });
  await expect.poll(seen).toEqual(['early waiting', 'late waiting']);
  await server.call('cancel_transaction', { requestId: early.requestId });
  await expect.poll(seen).toEqual(['early waiting', 'late waiting', 'early left']);

  // The small payment has left too little of the day's limit for the early one.
  expect(
    rows()
      .slice(0, 3)
      .map(({ denial }) => denial?.rule),
  ).toEqual([undefined, 'assets.native.per_day', undefined]);
  expect(rows()[2]).toMatchObject({ memo: 'for the roof', askedBy: 'mcp:test-agent' });
  watch.child.kill('SIGINT');
  expect(await watch.done).toMatchObject({ code: 130 });
});
