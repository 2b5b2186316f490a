import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { secp256k1 } from '@noble/curves/secp256k1.js';
import { parseEther, verifyMessage } from 'viem';
import { expect, onTestFinished, test } from 'vitest';
import { newAddress, startChain } from '../support/chain.js';
import { amountsOf, invoices, startCompany } from '../support/company.js';
import { startProxy } from '../support/faults/proxy.js';
import { makeHome } from '../support/home.js';
import { addKms, DUMMY_AWS, startKms } from '../support/kms.js';
import { SIGNED } from '../support/operator/office.js';
import { DELIVERED, startShop } from '../support/purchases/world.js';
import { initOperator } from '../support/set-up.js';
import { configFor, payer } from '../support/world.js';

async function withKms(home, chain) {
  const kms = await startKms();
  onTestFinished(kms.close);
  Object.assign(home.env, DUMMY_AWS);
  const { accountId, addresses } = await home.json(addKms(kms.url));
  expect(addresses).toEqual({ evm: kms.address });
  await chain.fund(kms.address);
  return { kms, accountId };
}

async function start(config) {
  const chain = await startChain();
  const proxy = await startProxy(chain.url);
  const home = makeHome({ config: configFor(chain.id, proxy.url, config) });
  const { kms, accountId } = await withKms(home, chain);
  const to = newAddress();
  const newAgent = async () => payer(await home.server(), accountId, chain.id, to);
  const events = (type) =>
    home
      .entries()
      .map(({ event }) => event)
      .filter((event) => event.type === type);
  return { chain, proxy, home, kms, accountId, to, newAgent, events, paid: () => chain.balance(to) };
}

/** Holds each signature back until `release`. */
function hold(kms) {
  const held = { count: 0 };
  const released = new Promise((resolve) => {
    held.release = () => {
      kms.onSign = async () => {};
      resolve();
    };
  });
  kms.onSign = () => {
    held.count++;
    return released;
  };
  return held;
}

test('payments at once are signed at once, each a single time, on nonces with no gap', async () => {
  const { kms, newAgent, events, paid, home } = await start();
  const [agent, held, before] = [await newAgent(), hold(kms), kms.signed];
  const paying = Promise.all(
    Array.from({ length: 30 }, (_, index) =>
      agent.pay(`p${index}`, { waitSeconds: 40, amount: `0.0${index + 10}` }),
    ),
  );
  await expect.poll(() => held.count).toBe(30);
  held.release();

  expect(new Set((await paying).map(({ state }) => state))).toEqual(new Set(['confirmed']));
  expect(await paid()).toBe(parseEther('0.735'));
  expect(events('Signed').map(({ nonce }) => nonce)).toEqual(Array.from({ length: 30 }, (_, nonce) => nonce));
  expect(kms.signed - before).toBe(30);
  await home.json(['journal', 'verify']);
});

test('two processes and a throttled signer keep to the limit, and leave no gap', async () => {
  const { kms, newAgent, events, paid, accountId, chain } = await start({
    policy: 'assets.native = { per_day = "1.05" }',
  });
  const agents = [await newAgent(), await newAgent()];
  let calls = 0;
  Object.assign(kms, {
    latencyMs: 20,
    failure: () => (++calls % 4 === 0 ? 'ThrottlingException' : undefined),
  });
  await Promise.allSettled(
    Array.from({ length: 16 }, (_, index) => agents[index % 2].send(`p${index}`, { amount: '0.1' })),
  );

  const open = () => agents[0].server.call('list_transactions', { accountId, open: true });
  await expect.poll(async () => (await chain.mine().then(open)).transactions).toEqual([]);
  expect(await paid()).toBe(parseEther('1'));
  expect(events('Signed').map(({ nonce }) => nonce)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test('a signer that hangs holds up no other account, and no freeze, which then stops its signature', async () => {
  const { kms, newAgent, home, chain, to, paid, events } = await start();
  const agent = await newAgent();
  const local = await agent.server.call('create_wallet');
  await chain.fund(local.addresses.evm);
  const held = hold(kms);
  const remote = agent.send('remote', { amount: '0.5' });
  await expect.poll(() => held.count).toBe(1);

  const other = await payer(agent.server, local.accountId, chain.id, to).send('local', { waitSeconds: 25 });
  expect(other.state).toBe('confirmed');
  await home.json(['freeze']);
  held.release();
  expect(await remote).toMatchObject({ state: 'approved', waiting: { reason: 'frozen' } });
  expect(events('Signed')).toHaveLength(1);

  await home.json(['unfreeze']);
  await expect.poll(paid).toBe(parseEther('0.51'));
});

test.for([
  [
    'is throttled',
    (kms) => Object.assign(kms, { failure: () => 'ThrottlingException' }),
    'signer_unavailable',
    /Throttling/,
  ],
  [
    'is disabled',
    (kms) => Object.assign(kms, { failure: () => 'DisabledException' }),
    'signer_refused',
    /Disabled/,
  ],
  [
    'has another key',
    (kms) => Object.assign(kms, { secretKey: secp256k1.utils.randomSecretKey() }),
    'signer_refused',
    /not a signature by/,
  ],
])('while a signer %s, a payment waits and says why, and doctor fails', async ([, spoil, code, message]) => {
  const { kms, newAgent, home, paid, events } = await start();
  const { failure, secretKey } = kms;
  const agent = await newAgent();
  spoil(kms);
  const waiting = await agent.send('rent');
  expect(waiting).toMatchObject({
    state: 'approved',
    waiting: { reason: 'signer', cause: { code, message: expect.stringMatching(message) } },
  });
  expect(JSON.stringify(waiting)).not.toContain('111122223333');
  expect(events('Signed')).toEqual([]);
  expect((await home.run(['doctor'])).stdout).toMatch(/failed +signer/);

  Object.assign(kms, { failure, secretKey });
  await expect.poll(paid).toBe(parseEther('0.01'));
  expect((await home.run(['doctor'])).stdout).toMatch(/ok +signer/);
});

test('a request that is cancelled while it is being signed gives its nonce to the next', async () => {
  const { kms, newAgent, paid, events } = await start();
  const [agent, held] = [await newAgent(), hold(kms)];
  const first = await agent.simulate('first', { amount: '0.5' });
  const refused = agent.execute(first).catch((error) => error);
  await expect.poll(() => held.count).toBe(1);
  const second = agent.send('second', { waitSeconds: 25 });
  await expect.poll(() => held.count).toBe(2);
  await agent.server.call('cancel_transaction', { requestId: first.requestId });
  held.release();

  expect(await second).toMatchObject({ state: 'confirmed', nonce: 0 });
  await refused;
  expect([await paid(), events('Signed').length]).toEqual([parseEther('0.01'), 1]);
});

test.for(['before the signer answers', 'once the signer has answered', 'once the signature is stored'])(
  'a kill %s pays once',
  async (phase) => {
    const { kms, newAgent, paid, events, home, chain } = await start();
    const [agent, held] = [await newAgent(), hold(kms)];
    await chain.automine(false);
    agent.pay('rent').catch(() => {});
    await expect.poll(() => held.count).toBe(1);
    if (phase === 'once the signer has answered') {
      // A stopped process has the answer in its socket, and never stores it.
      process.kill(agent.server.pid, 'SIGSTOP');
      const before = kms.signed;
      held.release();
      await expect.poll(() => kms.signed).toBe(before + 1);
    } else if (phase === 'once the signature is stored') {
      held.release();
      await expect.poll(() => events('Signed').length, { interval: 1 }).toBe(1);
    }
    await agent.server.kill();
    held.release();
    await chain.automine(true);
    await chain.mine();

    expect(await (await newAgent()).pay('rent', { waitSeconds: 25 })).toMatchObject({ state: 'confirmed' });
    expect([await paid(), events('Signed').length]).toEqual([parseEther('0.01'), 1]);
    await home.json(['journal', 'verify']);
  },
);

test('a pending payment is sped up under a ceiling that the operator lifts, and then cancelled', async () => {
  const { newAgent, chain, paid, home } = await start({
    policy: 'assets.native = { per_day = "1", ask_above = "0.001" }',
  });
  await initOperator(home);
  const agent = await newAgent();
  await chain.automine(false);
  const { requestId } = await agent.send('rent');
  const approve = () => home.json(['requests', 'approve', requestId, '--wait', '0'], { ...SIGNED, exit: 5 });
  await approve();
  await agent.server.call('speed_up_transaction', { requestId, maxFee: '0.001' });
  expect((await approve()).attempts.map(({ purpose }) => purpose)).toEqual(['original', 'bump']);
  await agent.server.call('cancel_transaction', { requestId });

  await expect
    .poll(() => chain.mine().then(() => agent.status({ requestId })))
    .toMatchObject({ state: 'cancelled' });
  expect(await paid()).toBe(0n);
});

async function pendingWithRaise(tool) {
  const world = await start({ policy: 'assets.native = { per_day = "1", ask_above = "0.001" }' });
  await initOperator(world.home);
  const agent = await world.newAgent();
  await world.chain.automine(false);
  const { requestId } = await agent.send('rent');
  const approving = ['requests', 'approve', requestId, '--wait', '0'];
  await world.home.json(approving, { ...SIGNED, exit: 5 });
  await agent.server.call(tool, { requestId, maxFee: '0.001' });
  const ending = async () => (await world.chain.mine().then(() => agent.status({ requestId }))).state;
  return { ...world, agent, requestId, approving, ending };
}

test('an approved cancel that the signer fails still waits, and its error does not say that nothing was signed', async () => {
  const { kms, home, approving, requestId, ending, paid } = await pendingWithRaise('cancel_transaction');
  kms.failure = () => 'DisabledException';
  expect(await home.refusal(approving, SIGNED)).toMatchObject({
    code: 'signer_refused',
    requestId,
    hint: expect.stringMatching(/^The transaction is not replaced/),
  });
  kms.failure = () => undefined;
  await home.json(approving, { ...SIGNED, exit: 5 });
  await expect.poll(ending).toBe('cancelled');
  expect(await paid()).toBe(0n);
});

test('a speed-up that is being signed does not undo a later cancel', async () => {
  const { kms, home, agent, approving, requestId, ending, paid } =
    await pendingWithRaise('speed_up_transaction');
  const held = hold(kms);
  const approval = home.refusal(approving, SIGNED);
  await expect.poll(() => held.count).toBe(1);
  kms.onSign = async () => {};
  await agent.server.call('cancel_transaction', { requestId });
  held.release();
  expect(await approval).toMatchObject({ code: 'request_not_pending' });
  await expect.poll(ending).toBe('cancelled');
  expect(await paid()).toBe(0n);
});

test('it pays a payout', async () => {
  const { home, chain, token, send, held } = await startCompany();
  const { kms, accountId } = await withKms(home, chain);
  await token.mint(kms.address, '1000');
  const rows = invoices(20);
  await send(rows, { flags: ['--yes', '--account', accountId] });
  expect(await held(rows)).toEqual(amountsOf(rows));
});

test('it buys once, although its signer failed the first time, and signs a message', async () => {
  const shop = await startShop({ policy: () => 'sign_in_domains = ["example.com"]' });
  const { kms, accountId } = await withKms(shop.home, shop.chain);
  await shop.usdc.mint(kms.address, '1');
  await shop.restart();
  kms.failure = () => 'DisabledException';
  expect(await shop.refusal('/report', { accountId })).toMatchObject({ code: 'signer_refused' });
  kms.failure = () => undefined;
  expect(await shop.buy('/report', { accountId })).toMatchObject(DELIVERED);
  expect(await shop.buy('/report', { accountId })).toMatchObject(DELIVERED);
  expect(shop.journal().match(/"MessageSigned"/g)).toHaveLength(1);

  await initOperator(shop.home);
  const sign = () =>
    shop.server.call('sign_message', { accountId, message: 'Hello', idempotencyKey: 'hello' });
  await shop.home.json(['requests', 'approve', (await sign()).requestId], SIGNED);
  expect(
    await verifyMessage({ address: kms.address, message: 'Hello', signature: (await sign()).signature }),
  ).toBe(true);
});

test('adding names what is wrong, and export, backup and delete say that the key is not theirs', async () => {
  const { kms, home, accountId } = await start();
  expect(await home.refusal(addKms(kms.url))).toMatchObject({ code: 'account_exists' });
  expect(await home.refusal(addKms(kms.url, 'alias/other'))).toMatchObject({
    code: 'signer_refused',
    message: expect.stringContaining('NotFound'),
  });
  expect((await home.refusal(addKms('http://kms.invalid'))).message).toContain('must be https');
  kms.keySpec = 'ECC_NIST_P256';
  expect((await home.refusal(addKms(kms.url))).message).toContain('not on the curve');

  expect((await home.run(['account', 'show'])).stdout).toMatch(/key in +AWS KMS/);
  expect(await home.refusal(['account', 'export'])).toMatchObject({ code: 'key_not_held' });
  expect((await home.run(['backup', 'create', join(home.root, 'b')])).stderr).toContain(
    `does not hold the key of account ${accountId}`,
  );
  expect((await home.run(['account', 'delete', accountId, '--force'])).stdout).toContain(
    'Its key stays in AWS KMS',
  );
  expect(readFileSync(home.journalFile, 'utf8')).not.toContain('111122223333');
});
