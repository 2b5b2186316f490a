import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { accountAndChain } from '../../src/tools/implied.js';
import { mayUse } from '../../src/tools/tool.js';
import { BUMP, bumps, newKey, startFunded, TESTNET } from '../support/gno/writer.js';
import { startPlanWorld } from '../support/plan-world.js';
import { openDesk } from '../support/token-desk.js';
import { connectToken } from '../support/tokens-connect.js';
import { ALL_TOOLS } from '../support/tools.js';
import { approvalOf, payer, startWorld } from '../support/world.js';

const FORBIDDEN = { code: 'token_forbidden' };

test("another's request looks unknown by id, key and hash, and each name has its own keys and queue", async () => {
  const { home, chain, accountId, recipient, agent: local } = await startWorld();
  const desk = await openDesk(home);
  const issue = async (name) => payer(await desk.issue(name), accountId, chain.id, recipient);
  const [ann, bob] = [await issue('ann'), await issue('bob')];
  const [paid, anns] = [await local.send('invoice', { waitSeconds: 25 }), await ann.send('invoice')];
  expect(anns.requestId).not.toBe(paid.requestId);

  const { refusal, call } = bob.server;
  const unknownBy = async (field) => {
    const unused = { idempotencyKey: 'unused', transactionId: `0x${'ab'.repeat(32)}` }[field];
    return refusal('get_transaction_status', unused ? { [field]: unused } : { requestId: randomUUID() });
  };
  expect((await unknownBy('requestId')).code).toBe('request_not_found');
  for (const theirs of [paid, anns]) {
    const { requestId } = theirs;
    for (const [tool, input] of [
      ['get_transaction_status', { requestId }],
      ['get_transaction_status', { idempotencyKey: 'invoice' }],
      ['get_transaction_status', { transactionId: paid.transactionId }],
      ['execute_transaction', approvalOf(theirs)],
      ['speed_up_transaction', { requestId }],
      ['cancel_transaction', { requestId }],
      ['track_swap', { request_id: requestId }],
    ])
      expect(await refusal(tool, input), tool).toEqual(await unknownBy(Object.keys(input)[0]));
  }
  expect((await call('list_transactions')).transactions).toEqual([]);

  const bobs = await bob.simulate('invoice', { amount: '0.02' });
  expect(await call('get_transaction_status', { idempotencyKey: 'invoice' })).toMatchObject({
    requestId: bobs.requestId,
  });
  expect((await local.server.call('list_transactions')).transactions).toHaveLength(3);

  const flood = await Promise.allSettled(Array.from({ length: 17 }, (_, count) => bob.simulate(`${count}`)));
  expect(flood.flatMap(({ reason }) => reason?.code ?? [])).toEqual([
    'too_many_requests',
    'too_many_requests',
  ]);
  expect((await bob.simulate('invoice', { amount: '0.02' })).requestId).toBe(bobs.requestId);
  expect(await ann.simulate('another')).toMatchObject({ state: 'simulated' });
  await call('cancel_transaction', { requestId: bobs.requestId });
  expect(await bob.simulate('room again')).toMatchObject({ state: 'simulated' });
});

test('a token keeps to its account and chain, and makes no account', async () => {
  const { home, chain, server, accountId, address, recipient } = await startWorld();
  const desk = await openDesk(home);
  const [free, reader] = [await desk.issue('free'), await desk.issue('reader', { readOnly: true })];
  const bound = await desk.issue('bound', { accountId, chain: chain.id });
  expect(await accountAndChain(free.context)).toMatchObject({ accountId, address, chain: chain.id });

  const other = (await server.call('create_wallet')).accountId;
  await expect(accountAndChain(free.context)).rejects.toMatchObject({ code: 'binding_required' });
  expect(await accountAndChain(bound.context)).toMatchObject({ accountId });
  expect((await bound.call('list_accounts')).accounts).toMatchObject([{ accountId }]);
  const payment = (from, on) => payer(bound, from, on, recipient).input('key');
  for (const [tool, input] of [
    ['get_account', { accountId: other }],
    ['get_account', { accountId: randomUUID() }],
    ['get_addresses', { accountId: other }],
    ['get_wallet_capabilities', { accountId: other }],
    ['get_balance', { accountId: other, chain: chain.id }],
    ['get_balance', { accountId, chain: 'eip155:1' }],
    ['simulate_transaction', payment(other, chain.id)],
    ['simulate_transaction', payment(accountId, 'eip155:1')],
  ])
    expect(await bound.refusal(tool, input), tool).toMatchObject(FORBIDDEN);
  expect(await bound.call('get_account', { accountId: accountId.toUpperCase() })).toMatchObject({
    accountId,
  });
  expect(await free.refusal('create_wallet')).toMatchObject(FORBIDDEN);
  expect(await reader.refusal('simulate_transaction', payment(accountId, chain.id))).toMatchObject(FORBIDDEN);
});

test('a read-only token is offered no write, and no token a tool that changes keys or profiles', () => {
  const tools = (token, offered) => ALL_TOOLS.filter((each) => mayUse(token, each) === offered);
  expect(tools({ readOnly: true }, true).filter(({ annotations }) => !annotations.readOnlyHint)).toEqual([]);
  const writes = tools({ readOnly: false }, true).filter(
    ({ toolset, annotations }) => toolset !== 'node' && !annotations.readOnlyHint,
  );
  expect(writes.map(({ name }) => name)).toEqual([
    'pay',
    'simulate_transaction',
    'execute_transaction',
    'speed_up_transaction',
    'cancel_transaction',
    'simulate_payout',
    'gno_call',
    'gno_run',
    'gno_addpkg',
    'gno_cla_sign',
    'gno_key_send',
    'quote_url',
    'pay_url',
    'sign_in',
    'sign_message',
    'sign_typed_data',
  ]);
});

test('a swap plan belongs to the token that built it', async () => {
  const { home, order } = await startPlanWorld();
  const desk = await openDesk(home);
  const [ann, bob] = [await desk.issue('ann'), await desk.issue('bob')];
  const { request_id } = await ann.call('build_swap_transaction', order());
  expect(await ann.call('track_swap', { request_id })).toMatchObject({ state: 'approved' });
  expect(await bob.refusal('track_swap', { request_id })).toMatchObject({ code: 'request_not_found' });
  const reader = await desk.issue('reader', { readOnly: true });
  expect(await reader.refusal('build_swap_transaction', order())).toMatchObject(FORBIDDEN);
});

test("a token's gno.land writes wait for the operator, but for sends inside its budget", async () => {
  const world = await startFunded();
  const { home, testnet, address } = world;
  await newKey(world, 'second');
  const { accountId } = home.entries().find(({ event }) => event.account?.addresses.gno === address)
    .event.account;
  const desk = await openDesk(home, { gno: true });
  const bound = await desk.as(
    (await connectToken(home, 'bound', ['--account', accountId, '--budget', '2GNOT'])).token,
  );
  const free = await desk.issue('free');

  const [mine, theirs] = [
    await bound.call('gno_call', { ...TESTNET, ...BUMP }),
    await free.call('gno_call', { ...TESTNET, ...BUMP }),
  ];
  for (const each of [mine, theirs])
    expect(each).toMatchObject({ state: 'simulated', deduplicated: false, policy: { decision: 'ask' } });
  expect(await free.call('gno_call', { ...TESTNET, ...BUMP, simulate: true })).toMatchObject({
    policy: { decision: 'ask' },
  });
  expect(bumps(testnet)).toBe(0);

  const send = (key) =>
    bound.call('gno_key_send', { ...TESTNET, to: 'second', amount: 1_500_000, idempotency_key: key });
  expect(await send('one')).toMatchObject({ state: 'confirmed' });
  expect(await send('two')).toMatchObject({ state: 'simulated', policy: { rule: 'token.budget' } });

  for (const [tool, input] of [
    ['gno_call', { ...TESTNET, ...BUMP, key: 'second' }],
    ['gno_call', { ...TESTNET, ...BUMP, key: 'second', simulate: true }],
    ['gno_key_address', { ...TESTNET, key: 'second' }],
    ['gno_key_list', TESTNET],
    ['gno_status', { profile: 'local' }],
  ])
    expect(await bound.refusal(tool, input), tool).toMatchObject(FORBIDDEN);
  // On a development chain, any other caller's first use would add the public test1 key.
  expect(await free.refusal('gno_key_address', { profile: 'local' })).toMatchObject({
    code: 'agent_identity_unavailable',
  });
});

test('a tool that does not say which connect tokens may use it is closed to them all', () => {
  expect(mayUse({ readOnly: false }, { name: 'novel', annotations: { readOnlyHint: true } })).toBe(false);
  expect(ALL_TOOLS.filter(({ connectTokens }) => connectTokens === undefined)).toEqual([]);
});
