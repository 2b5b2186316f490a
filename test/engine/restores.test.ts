import { cpSync } from 'node:fs';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { parseEther, toHex } from 'viem/utils';
import { expect, test } from 'vitest';
import { RECENT_BLOCKS } from '../../src/core/chain-view.js';
import { LIMITS } from '../../src/core/limits.js';
import { newAddress, startChain } from '../support/chain.js';
import { signIn, startDesk } from '../support/console.js';
import { on, rpcError, startProxy } from '../support/faults/proxy.js';
import { pruneHistory } from '../support/faults/world.js';
import { tempFolder } from '../support/folders.js';
import { BOX } from '../support/gno/realms.js';
import { startGnoWorld } from '../support/gno/world.js';
import { BUMP, bumps, paste, SESSION, startFunded, TESTNET, USER } from '../support/gno/writer.js';
import { makeHome } from '../support/home.js';
import { copyOf } from '../support/home-copy.js';
import { limits, PASSPHRASE, payAsStranger, SIGNED } from '../support/operator/office.js';
import { initOperator } from '../support/set-up.js';
import { actionsOf, startSwapWorld } from '../support/swap-world.js';
import { approvalOf, configFor, payer } from '../support/world.js';

const WAIT = { waitSeconds: 25 };
const SYNC = ['account', 'sync'];
const resolve = ({ requestId }, ...flags) => ['requests', 'resolve', requestId, ...flags];

/** A funded account of one sort, with no server running. */
async function startHome(sort, policy) {
  const chain = await startChain();
  const proxy = await startProxy(chain.url);
  const home = makeHome({ config: configFor(chain.id, proxy.url, { policy }) });
  const stdin = generatePrivateKey();
  const command = { created: ['create'], imported: ['import'], shared: ['import', '--shared'] }[sort];
  const { accountId, addresses = { evm: privateKeyToAccount(stdin).address } } = await home.json(
    ['account', ...command],
    { stdin },
  );
  // Anvil's clock can be over a second behind, which would date a payment before the import.
  await chain.rpc('evm_increaseTime', 2);
  await chain.fund(addresses.evm);
  const recipient = newAddress();
  const newAgent = async () => payer(await home.server(), accountId, chain.id, recipient);
  return {
    ...{ chain, proxy, home, recipient, newAgent, address: addresses.evm },
    payments: async () => Number((await chain.balance(recipient)) / parseEther('0.01')),
    /** Pays in lines that are then lost. */
    async payAndLose(keys, how) {
      const [putBack, agent, paid] = [copyOf(home), await newAgent(), []];
      for (const key of keys) paid.push(await agent.send(key, WAIT));
      await agent.server.close();
      putBack(how);
      return paid;
    },
  };
}

test.for(['created', 'imported', 'shared'])(
  'an older copy of a home with a %s account is frozen, and after the recovery a retried key is not paid again',
  async (sort) => {
    const { home, newAgent, payAndLose, payments } = await startHome(sort);
    const [{ transactionId }] = await payAndLose(['invoice']);

    const { discrepancies } = await home.json(['audit', 'reconcile'], { exit: 1 });
    expect(discrepancies).toMatchObject([{ kind: 'unexplained_nonce', transactionId }]);
    expect(await home.refusal(['unfreeze'])).toMatchObject({ code: 'not_reconciled' });
    expect(home.entries().at(-1).event).toEqual({ type: 'Frozen', cause: 'rolled_back' });
    expect(await home.json(SYNC)).toMatchObject({ transactions: [{ hash: transactionId }] });
    await home.json(['unfreeze']);

    const agent = await newAgent();
    const retry = await agent.simulate('invoice');
    const refusal = await agent.server.refusal('execute_transaction', approvalOf(retry));
    expect(refusal).toMatchObject({ code: 'possible_duplicate', duplicateOf: [transactionId] });
    await home.json(resolve(retry, '--paid'));
    expect(await agent.send('invoice')).toMatchObject({
      state: 'confirmed',
      transactionId,
      signedElsewhere: true,
      next: expect.stringContaining('no record of signing'),
    });
    // That transaction is accounted for, so the next invoice for the same amount is not held.
    expect(await agent.send('next', WAIT)).toMatchObject({ state: 'confirmed', nonce: 1 });
    expect(await payments()).toBe(2);
    expect((await home.json(['audit', 'spending'])).days).toMatchObject([{ paid: '0.02', payments: 2 }]);
    expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true });
    expect(await home.json(['audit', 'reconcile'])).toMatchObject({ ok: true });
  },
);

test.for(['imported', 'shared'])(
  'with no sign of the loss, a %s account still pays no key again',
  async (sort) => {
    const { newAgent, payAndLose, payments } = await startHome(sort);
    await payAndLose(['invoice'], { withMachine: true });

    await expect((await newAgent()).send('invoice')).rejects.toThrow(/possible_duplicate/);
    expect(await payments()).toBe(1);
  },
);

test('one transaction pays one request, and a person can pay again, once or for good', async () => {
  const { home, newAgent, payAndLose, payments } = await startHome('shared');
  const lost = await payAndLose(['a', 'b'], { withMachine: true });
  const agent = await newAgent();
  const [a, b, c] = [await agent.simulate('a'), await agent.simulate('b'), await agent.simulate('c')];
  const paidBy = (request, { transactionId }) => resolve(request, '--paid', '--transaction', transactionId);

  expect(await home.refusal(resolve(a))).toMatchObject({ code: 'invalid_arguments' });
  await home.json(paidBy(a, lost[0]));
  expect(await home.refusal(paidBy(b, lost[0]))).toMatchObject({
    hint: `Give one of: ${lost[1].transactionId}.`,
  });
  expect(await home.json(resolve(c, '--pay-again'))).toMatchObject({ state: 'confirmed', nonce: 2 });
  const d = await agent.simulate('d');
  expect(d.policy.duplicateOf).toEqual([lost[1].transactionId]);
  await home.json(resolve(d, '--pay-again', '--dismiss'));
  expect(await agent.send('e', WAIT)).toMatchObject({ state: 'confirmed' });
  expect(await payments()).toBe(5);
});

test('with an operator a possible duplicate waits for them, and what was lost counts against the daily limit', async () => {
  const { home, newAgent, payAndLose, payments } = await startHome('created', limits({ perDay: '0.025' }));
  await initOperator(home);
  await payAndLose(['a', 'b']);
  await home.json(SYNC, SIGNED);
  await home.json(['unfreeze'], SIGNED);
  const agent = await newAgent();

  const retry = await agent.send('a');

  expect(retry).toMatchObject({ state: 'simulated', waiting: { reason: 'possible_duplicate' } });
  expect(await home.refusal(resolve(retry, '--paid'))).toMatchObject({ exit: 2 });
  expect(await home.refusal(resolve(retry, '--pay-again'), SIGNED)).toMatchObject({
    rule: 'assets.native.per_day',
  });
  expect(await home.json(resolve(retry, '--paid'), SIGNED)).toMatchObject({ state: 'confirmed' });
  expect(await payments()).toBe(2);
});

test('the console approves a possible duplicate only from a card that showed it', async () => {
  const { chain, home, served, ask, address, recipient } = await startDesk();
  const { requestId, preflight } = await ask('invoice');
  const hash = await payAsStranger(chain, address, recipient, { value: toHex(parseEther('0.5')) });
  await home.json(SYNC, SIGNED);
  const desk = await signIn(served.origin);
  const approval = { requestId, digest: preflight.intentDigest, passphrase: PASSPHRASE };

  // It is found at signing, and takes the approval back.
  expect(await desk.call('approve', approval)).toMatchObject({ state: 'simulated' });
  expect(JSON.stringify((await desk.attempt('approve', approval)).body)).toContain('possible_duplicate');
  expect((await desk.call('overview')).inbox).toMatchObject([{ decision: { suspects: [hash] } }]);
  expect(await chain.balance(recipient)).toBe(parseEther('0.5'));
  await desk.call('approve', { ...approval, suspects: [hash] });
  await expect.poll(() => chain.balance(recipient)).toBe(parseEther('1'));
});

test('a home is not unfrozen while the node cannot show what was lost, and is once one can', async () => {
  const { chain, proxy, home, newAgent, payAndLose } = await startHome('created');
  await payAndLose(['invoice']);
  const keepHistory = await pruneHistory(chain, proxy);

  expect((await home.run([...SYNC, '--yes'])).stderr).toContain('The node cannot show what used nonce 0');
  expect((await home.refusal(['unfreeze'])).message).toContain('1 transaction that the node cannot show');
  keepHistory();
  expect(await home.json(SYNC)).toMatchObject({ transactions: [{ nonce: 0 }], unseen: 0 });
  await home.json(['unfreeze']);
  await expect((await newAgent()).send('invoice')).rejects.toThrow(/possible_duplicate/);
});

test("an imported key's first use looks back a bounded way, and says what it left out", async () => {
  const { chain, address, newAgent, home } = await startHome('imported');
  for (let nonce = 0; nonce < LIMITS.lookBackAtFirstUse + 3; nonce++)
    await payAsStranger(chain, address, newAddress());

  const { preflight } = await (await newAgent()).simulate('invoice');

  expect(home.entries().flatMap(({ event }) => event.transactions ?? [])).toHaveLength(
    LIMITS.lookBackAtFirstUse,
  );
  expect(preflight.warnings).toEqual([expect.stringContaining('3 earlier transactions')]);
});

test.for(['resumed', 'cancelled'])(
  'a swap whose last step was lost is not made again, and is unknown once it is %s',
  async (how) => {
    const world = await startSwapWorld();
    const { home } = world;
    const swap = await world.send('trade');
    await world.untilSent(1);
    const putBack = copyOf(home);
    await world.finish(swap);
    const holdings = await world.holdings();
    await world.server.close();
    putBack();
    await home.json(SYNC);
    if (how === 'cancelled') await home.run(['requests', 'cancel', swap.requestId]);
    await home.json(['unfreeze']);
    world.server = await home.server();

    const ended = await world.finish(swap);

    expect(ended).toMatchObject({ state: 'unknown', failureCode: 'possible_duplicate' });
    expect(actionsOf(ended)).not.toContainEqual(expect.stringContaining('swap'));
    expect(await world.holdings()).toEqual(holdings);
  },
);

test("a lost gno.land write is not made again, while dev's public test1 is never held", async () => {
  const { home, agent, newAgent, testnet, dev } = await startFunded();
  const putBack = copyOf(home);
  const bump = (on, profile) => ['gno_call', { ...BUMP, ...profile, idempotency_key: on }];
  const { tx_hash } = await agent.call(...bump('testnet', TESTNET));
  await agent.call(...bump('dev', { profile: 'local' }));
  await agent.server.close();
  putBack();
  await home.json(/waybill (account sync [^`]+)/.exec((await home.refusal(['unfreeze'])).hint)[1].split(' '));
  await home.json(['unfreeze']);
  const restored = await newAgent();

  const { code, request_id: requestId } = await restored.refusal(...bump('testnet', TESTNET));
  expect(code).toBe('possible_duplicate');
  await home.json(resolve({ requestId }, '--paid'));
  expect(await restored.call(...bump('testnet', TESTNET))).toMatchObject({ tx_hash, signed_elsewhere: true });
  await restored.call(...bump('dev', { profile: 'local' }));
  expect([bumps(testnet), bumps(dev)]).toEqual([1, 2]);
});

/** As an ordinary full node, it keeps every block and only the latest state. */
async function forgetState({ chain, proxy }, error = 'missing trie node') {
  await chain.mine(RECENT_BLOCKS + 12);
  const oldest = Number(await chain.rpc('eth_blockNumber')) - RECENT_BLOCKS;
  return proxy.use(
    on('eth_getTransactionCount', (call, next) =>
      Number(call.params[1]) < oldest ? rpcError(error) : next(call),
    ),
  );
}

test("a shared account's lost payment is found on a node that has no old state", async () => {
  const world = await startHome('shared');
  await world.payAndLose(['invoice'], { withMachine: true });
  await forgetState(world);

  await expect((await world.newAgent()).send('invoice')).rejects.toThrow(/possible_duplicate/);
});

test('a rate limit is not taken for a node that has forgotten', async () => {
  const world = await startHome('imported');
  await world.payAndLose(['invoice'], { withMachine: true });
  const lift = await forgetState(world, 'rate limit exceeded');
  const agent = await world.newAgent();

  await expect(agent.send('invoice')).rejects.toThrow(/chain_unreachable/);
  lift();
  await expect(agent.send('invoice')).rejects.toThrow(/possible_duplicate/);
});

test('a key whose import was lost too pays nothing until it is synced, however late it comes back', async () => {
  const world = await startHome('created');
  const { chain, home, recipient } = world;
  const putBack = copyOf(home);
  const stdin = generatePrivateKey();
  await chain.fund(privateKeyToAccount(stdin).address);
  const importKey = async () => (await home.json(['account', 'import', '--shared'], { stdin })).accountId;
  const send = (account) => [
    'transfer',
    'send',
    '--account',
    account,
    '--to',
    recipient,
    '--amount',
    '0.01ETH',
    '--idempotency-key',
    'invoice',
    '--yes',
  ];
  await home.json(send(await importKey()));
  await forgetState(world);
  putBack();
  await home.json(['unfreeze']);
  const accountId = await importKey();

  expect(await home.refusal(send(accountId))).toMatchObject({ code: 'nonce_drift' });
  await home.json([...SYNC, accountId]);
  expect(await home.refusal(send(accountId))).toMatchObject({ code: 'possible_duplicate' });
  expect(await world.payments()).toBe(1);
});

test('an older copy in another folder is frozen, and what is done there does not freeze the live home', async () => {
  const { home, newAgent } = await startHome('created');
  const env = { WAYBILL_HOME: tempFolder() };
  cpSync(home.path, env.WAYBILL_HOME, { recursive: true });
  await (await newAgent()).send('invoice', WAIT);

  expect(await home.json(['capabilities'], { env })).toMatchObject({ frozen: true });
  expect(await home.json(['capabilities'])).toMatchObject({ frozen: false });
});

test('freeze --lost asks for the same recovery as a restore', async () => {
  const { home, payAndLose } = await startHome('shared');
  await payAndLose(['invoice'], { withMachine: true });

  await home.json(['freeze', '--lost']);

  expect(await home.refusal(['unfreeze'])).toMatchObject({ code: 'not_reconciled' });
});

test('a lost payment that has used up the balance is named by its retry', async () => {
  const { home, newAgent } = await startHome('shared');
  const [putBack, first] = [copyOf(home), await newAgent()];
  const { transactionId } = await first.send('invoice', { amount: '9', ...WAIT });
  await first.server.close();
  putBack({ withMachine: true });
  const agent = await newAgent();

  expect(
    await agent.server.refusal('simulate_transaction', agent.input('invoice', { amount: '9' })),
  ).toMatchObject({
    code: 'insufficient_funds',
    hint: expect.stringContaining(transactionId),
  });
});

test("a gno.land session's lost write is not made again by the next session", async () => {
  const { home, agent, newAgent, testnet } = await startGnoWorld({
    profiles: { testnet: { 'master-address': USER.address } },
  });
  testnet.fund(USER.address);
  async function grant(by, spend_limit) {
    paste(
      testnet,
      (await by.call('gno_session_propose', { ...TESTNET, allow_paths: [BOX], spend_limit })).auth_command,
    );
    await by.call('gno_auth_status', TESTNET);
  }
  const write = { ...BUMP, ...SESSION, idempotency_key: 'job' };
  await grant(agent, '1000000ugnot');
  const putBack = copyOf(home);
  await agent.call('gno_call', write);
  await agent.server.close();
  putBack();
  await home.json(/waybill (account sync [^`]+)/.exec((await home.refusal(['unfreeze'])).hint)[1].split(' '));
  await home.json(['unfreeze']);
  const restored = await newAgent();
  await grant(restored, '2000000ugnot');

  expect(await restored.refusal('gno_call', write)).toMatchObject({ code: 'possible_duplicate' });
  expect(bumps(testnet)).toBe(1);
});

test('a lost payment of a whole balance is not made again, although the account has been funded since', async () => {
  const { chain, home, address, recipient, newAgent } = await startHome('created');
  const [putBack, agent] = [copyOf(home), await newAgent()];
  const { transactionId } = await agent.pay('sweep', { amount: 'all', ...WAIT });
  await agent.server.close();
  putBack();
  await chain.fund(address, '3');
  await home.json(SYNC);
  await home.json(['unfreeze']);
  const received = await chain.balance(recipient);

  const retry = await (await newAgent()).pay('sweep', { amount: 'all', ...WAIT });

  expect(retry).toMatchObject({ state: 'simulated', waiting: 'possible_duplicate' });
  expect(retry.policy.duplicateOf).toEqual([transactionId]);
  expect(await chain.balance(recipient)).toBe(received);
});

test('pay stops where earlier transactions of the key could not be read, since one may have been this payment', async () => {
  const { chain, proxy, address, recipient, newAgent } = await startHome('imported');
  await payAsStranger(chain, address, recipient, { value: toHex(parseEther('0.01')) });
  await pruneHistory(chain, proxy);

  const stopped = await (await newAgent()).pay('invoice', WAIT);

  expect(stopped.preflight.warnings).toEqual([expect.stringContaining('could not be read')]);
  expect(await chain.count(address, 'pending')).toBe(1);
});
