import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { copyOf } from '../../support/home-copy.js';
import { onFirstPayment } from '../../support/purchases/seller.js';
import { authorizationIn } from '../../support/purchases/wire.js';
import { DELIVERED, startShop } from '../../support/purchases/world.js';

/** Buys in lines that are then lost, and recovers the home as the manual says. */
async function buyAndLose(path, { withMachine, ...options } = {}) {
  const shop = await startShop(options);
  const putBack = copyOf(shop.home);
  const lost = await shop.buy(path);
  await shop.server.close();
  putBack({ withMachine });
  await shop.restart();
  if (!withMachine) {
    expect(await shop.refusal(path)).toMatchObject({ code: 'frozen' });
    await shop.home.json(['unfreeze']);
  }
  return { ...shop, lost };
}

test.for([false, true])(
  'after a restore (of the whole machine: %s), a key that paid by x402 is not paid again',
  async (withMachine) => {
    const { seller, home, buy, refusal, pass } = await buyAndLose('/report', { withMachine });

    expect(await refusal()).toMatchObject({ code: 'idempotency_key_retired' });

    await pass(320);
    seller.price = '$0.02';
    expect(await buy('/report', { idempotencyKey: 'second' })).toMatchObject(DELIVERED);
    expect(await seller.takings()).toBe(3);
    await home.json(['journal', 'verify']);
  },
);

test('an x402 authorization that a restore lost while it was open cannot be used beside the new one', async () => {
  const { seller, home, server, buy, restart, submit } = await startShop();
  const putBack = copyOf(home);
  seller.rule = onFirstPayment((c) => c.text('Sorry', 500));
  await buy();
  await server.close();
  putBack({ withMachine: true });
  await restart();

  expect(await buy()).toMatchObject(DELIVERED);

  await expect(submit(authorizationIn(seller.payments[0]))).rejects.toThrow('reverted');
  expect(await seller.takings()).toBe(1);
});

test('what lost purchases paid still counts against the daily limit, for ordinary payments too', async () => {
  const { home, chain, address } = await buyAndLose('/report', {
    policy: () => 'assets.USDC = { per_day = "0.015" }',
  });
  await chain.fund(address);

  expect(
    await home.refusal(['transfer', 'send', '--to', newAddress(), '--amount', '0.01USDC', '--yes']),
  ).toMatchObject({ rule: 'assets.USDC.per_day' });
});

test.for([false, true])(
  'a lost MPP purchase is not paid again by x402 (with the whole machine: %s)',
  async (withMachine) => {
    const { seller, buy, pass } = await buyAndLose('/mpp', { withMachine });
    seller.offersBoth = true;
    await pass(320);

    expect(await buy('/mpp')).toMatchObject({ waiting: 'possible_duplicate' });
    expect(await seller.takings()).toBe(1);
  },
);

test('after a restore, MPP waits until lost authorizations are dead, and a person decides on the same price and payee', async () => {
  const { seller, home, lost, buy, refusal, pass, chain } = await buyAndLose('/mpp');
  expect(await refusal('/mpp')).toMatchObject({ code: 'not_reconciled' });
  await pass(320);
  await chain.mine(2);

  const paused = await buy('/mpp');
  expect(paused).toMatchObject({ state: 'simulated', waiting: 'possible_duplicate' });
  await home.json(['requests', 'resolve', paused.requestId, '--paid']);

  expect(await buy('/mpp')).toMatchObject({ state: 'confirmed', transactionId: lost.transactionId });
  expect(seller.payments).toHaveLength(1);
});

test('an MPP purchase that went with the whole machine is found in the logs of the token', async () => {
  const { seller, home, buy } = await buyAndLose('/mpp', { withMachine: true });

  const paused = await buy('/mpp');
  expect([paused.waiting, seller.payments.length]).toEqual(['possible_duplicate', 1]);
  await home.json(['requests', 'resolve', paused.requestId, '--pay-again', '--yes']);

  expect(await buy('/mpp')).toMatchObject(DELIVERED);
});
