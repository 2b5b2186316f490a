import { expect, test } from 'vitest';
import { rpcError } from '../../support/faults/proxy.js';
import { DOMAIN, loseReply, onFirstPayment, REPORT } from '../../support/purchases/seller.js';
import { CHAIN_ID, USDC } from '../../support/purchases/usdc.js';
import { authorizationIn, encoded } from '../../support/purchases/wire.js';
import { DELIVERED, startShop, UNDELIVERED } from '../../support/purchases/world.js';

const OPEN = { state: 'signed', final: false, waiting: 'signature_use' };

test.for(['/report', '/v1', '/mpp'])(
  'when the reply of %s is lost, the retry sends the same bytes, and the purchase is listed as undelivered',
  async (path) => {
    const { server, seller, buy, settle } = await startShop();
    seller.rule = onFirstPayment(loseReply);

    const lost = await buy(path);
    expect(lost).toMatchObject({ ...UNDELIVERED, sendingFailure: expect.stringContaining('ECONNRESET') });
    expect(await buy(path)).toMatchObject({
      ...UNDELIVERED,
      requestId: lost.requestId,
      response: { status: 402 },
    });

    expect(seller.payments).toEqual([seller.payments[0], seller.payments[0]]);
    expect(await seller.takings()).toBe(1);
    await buy(path, { idempotencyKey: 'another' });
    await settle(lost, { waiting: { reason: 'delivery' } });
    expect((await server.call('list_purchases', { undelivered: true })).purchases).toMatchObject([
      {
        requestId: lost.requestId,
        transactionId: lost.transactionId,
        authorizationNonce: authorizationIn(seller.payments[0]).nonce,
        delivery: { attempts: 2, status: 402 },
      },
    ]);
  },
);

test('a seller that caches by payment identifier gives the lost reply again', async () => {
  const { seller, buy } = await startShop();
  seller.rule = onFirstPayment(loseReply);
  await buy('/cached');

  expect(await buy('/cached')).toMatchObject({ ...DELIVERED, state: 'confirmed' });
  expect([await seller.takings(), seller.handled]).toEqual([1, 1]);
});

test("a 402 after the facilitator's reply was lost does not hide the payment", async () => {
  const { seller, buy } = await startShop();
  const { settle } = seller.facilitator;
  seller.facilitator.settle = async (...args) => ({
    ...(await settle(...args)),
    success: false,
    transaction: '',
  });

  expect(await buy()).toMatchObject({
    ...UNDELIVERED,
    response: { status: 402 },
    transactionId: expect.any(String),
  });
  await buy();
  expect(await seller.takings()).toBe(1);
});

test('an MPP seller that fails to wait for its receipt is paid once, and its new challenges are not answered', async () => {
  const { seller, buy } = await startShop();
  const { signer } = seller.facilitator;
  const wait = signer.waitForTransactionReceipt;
  signer.waitForTransactionReceipt = async (sent) => ({ ...(await wait(sent)), status: 'not known' });

  for (let call = 0; call < 3; call++)
    expect(await buy('/mpp')).toMatchObject({ ...UNDELIVERED, response: { status: 402 } });

  expect([await seller.takings(), new Set(seller.payments).size]).toEqual([1, 1]);
});

test('a 500 means paid on a route that settles first, and releases nothing on one that does not', async () => {
  const { seller, buy, submit, settle, status } = await startShop();
  seller.respond = (c) => c.text('Sorry', 500);

  expect(await buy('/upfront', { idempotencyKey: 'upfront' })).toMatchObject({
    ...UNDELIVERED,
    response: { status: 500 },
  });
  const failed = await buy();
  expect(failed).toMatchObject({ ...OPEN, next: expect.stringContaining('can still take the payment') });

  await submit(authorizationIn(seller.payments[1]));
  expect(await status(failed)).toMatchObject({ state: 'confirmed', delivery: { delivered: false } });
  expect(await settle(failed, { waiting: { reason: 'delivery' } })).toMatchObject({ state: 'confirmed' });
});

test('content with a false receipt is not a payment, and it is unpaid only once a final block is past the expiry', async () => {
  const { seller, chain, home, buy, pass, settle, status } = await startShop();
  const { transactionId: transaction } = await buy('/report', { idempotencyKey: 'another' });
  seller.rule = onFirstPayment((c) =>
    c.json(REPORT, 200, { 'payment-response': encoded({ success: true, transaction }) }),
  );

  const bought = await buy();
  expect(bought).toMatchObject({ ...DELIVERED, ...OPEN });
  await pass(301);
  await chain.mine();
  expect(await status(bought)).toMatchObject({ state: 'signed' });

  expect(await settle(bought)).toMatchObject({ state: 'failed', failureCode: 'signature_expired' });
  expect(await buy()).toMatchObject({ ...DELIVERED, state: 'failed' });
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ checked: 2, discrepancies: [] });
});

test('an authorization that was cancelled on chain is not taken for a payment, and its key signs no other', async () => {
  const { seller, usdc, address, buy, settle, signer } = await startShop();
  seller.respond = (c) => c.text('Sorry', 500);
  const bought = await buy();
  const { nonce } = authorizationIn(seller.payments[0]);
  const signature = await (await signer()).signTypedData({
    domain: { ...DOMAIN, chainId: CHAIN_ID, verifyingContract: USDC },
    types: {
      CancelAuthorization: [
        { name: 'authorizer', type: 'address' },
        { name: 'nonce', type: 'bytes32' },
      ],
    },
    primaryType: 'CancelAuthorization',
    message: { authorizer: address, nonce },
  });
  await usdc.send('cancelAuthorization', address, nonce, signature);

  expect(await settle(bought)).toMatchObject({ state: 'failed', failureCode: 'signature_cancelled' });
  expect(await buy()).toMatchObject({
    state: 'failed',
    next: expect.stringContaining('new idempotency key'),
  });
  expect(seller.payments).toHaveLength(1);
});

test('a reorg takes a payment back to signed, and reconcile reports one that the chain has lost', async () => {
  const { chain, home, seller, buy, status, submit, settle } = await startShop();
  const undo = async (work) => {
    const snapshot = await chain.rpc('evm_snapshot');
    const result = await work();
    await chain.rpc('evm_revert', snapshot);
    await chain.mine(4);
    return result;
  };

  const bought = await undo(buy);
  await expect.poll(() => status(bought)).toMatchObject({ state: 'signed' });
  await undo(() => submit(authorizationIn(seller.payments[0])).then(() => settle(bought)));

  expect((await home.json(['audit', 'reconcile'], { exit: 1 })).discrepancies).toMatchObject([
    { kind: 'missing', requestId: bought.requestId },
  ]);
});

test("nothing is sent again while the seller's transaction is unmined, so its handler runs once", async () => {
  const { seller, chain, buy } = await startShop();
  await chain.automine(false);
  const pool = () => chain.rpc('txpool_status');
  const first = buy('/cached');
  await expect.poll(pool).toMatchObject({ pending: '0x1' });

  const retries = [buy('/cached'), buy('/cached')];
  await buy('/free', { idempotencyKey: 'free' });
  await chain.mine();

  for (const result of await Promise.all([first, ...retries])) expect(result).toMatchObject(DELIVERED);
  expect([seller.payments.length, await seller.takings()]).toEqual([1, 1]);
});

test('calls at once with one key, on two servers, sign one authorization', async () => {
  const { seller, home, order, buy } = await startShop();
  const other = await home.server({ args: ['mcp', '--tools', 'fetch'] });

  const results = await Promise.all([
    buy('/mpp'),
    buy('/mpp'),
    other.call('pay_url', order('/mpp')),
    other.call('pay_url', order('/mpp')),
  ]);

  for (const result of results) expect(result).toMatchObject(DELIVERED);
  expect([seller.payments.length, await seller.takings()]).toEqual([1, 1]);
});

test('a price that rises after signing is not paid', async () => {
  const { seller, buy, pass, settle } = await startShop();
  seller.rule = onFirstPayment((_c, next) => {
    seller.price = '$0.04';
    return next();
  });

  expect(await buy()).toMatchObject({ ...OPEN, amount: '0.01', response: { status: 402 } });
  const again = await buy();

  expect(new Set(seller.payments).size).toBe(1);
  await pass(301);
  expect((await buy()).next).toContain('its authorization has expired');
  expect(await settle(again)).toMatchObject({ state: 'failed' });
  expect(await seller.takings()).toBe(0);
});

test('an authorization is valid from time 0, and for five minutes at most, whatever the seller asks', async () => {
  const { seller, buy } = await startShop();

  expect(await buy('/decade')).toMatchObject(DELIVERED);

  const { validAfter, validBefore } = authorizationIn(seller.payments[0]);
  expect(validAfter).toBe('0');
  expect(Number(validBefore)).toBeLessThanOrEqual(Date.now() / 1000 + 301);
});

test('a node that cannot be reached after the purchase does not cost the caller its response', async () => {
  const { seller, proxy, buy } = await startShop();
  seller.rule = onFirstPayment((_c, next) => {
    proxy.use(() => rpcError('internal error'));
    return next();
  });

  expect(await buy()).toMatchObject({ ...DELIVERED, state: 'signed' });
});

test('a purchase says so if the node knows of no final block, and doctor only warns of an undelivered one', async () => {
  const { seller, proxy, home, buy, settle } = await startShop();
  seller.rule = onFirstPayment(loseReply);
  const lift = proxy.use((call, next) => (call.params?.[0] === 'finalized' ? { result: null } : next(call)));

  const bought = await buy();
  expect(bought).toMatchObject({ waiting: 'no_finality', next: expect.stringContaining('final_depth') });
  lift();
  await settle(bought, { waiting: { reason: 'delivery' } });

  expect((await home.run(['doctor'])).stdout).toMatch(/warn.*Nothing was delivered for 1 paid purchase/);
});
