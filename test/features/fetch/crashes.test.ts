import { beforeEach, expect, test } from 'vitest';
import { append, around } from '../../support/faults/machine.js';
import { useBinary } from '../../support/in-process.js';
import { DELIVERED, startShop, UNDELIVERED } from '../../support/purchases/world.js';

beforeEach(useBinary);

// The request is opened, approved and signed in the same append as its first sending.
const TO_SELLER = [...append('PaymentSent'), ...around('paying')];
const PURCHASE = [
  ...TO_SELLER,
  ...append('SellerReplied'),
  ...append('Witnessed'),
  ...append('MessageEnded'),
];

test('a purchase takes just the steps below, and its signature is synced before it is sent', async () => {
  const { server, machine, buy, settle } = await startShop();
  const earlier = machine.steps(server).length;

  await settle(await buy());

  expect(machine.steps(server).slice(earlier)).toEqual(PURCHASE);
});

test.for([
  ['/cached', PURCHASE],
  ['/mpp', TO_SELLER],
])('a purchase of %s that is killed at each step, and repeated, is paid once', async ([path, steps]) => {
  const shop = await startShop();
  const { seller, chain, home, machine, buy, settle, status, restart } = shop;
  let aheadMs = 0;

  for (const [done, step] of steps.entries()) {
    const order = [path, { idempotencyKey: step }];
    machine.killAt(shop.server, step);
    const calling = buy(...order).then((request) => chain.mine(2).then(() => status(request)));
    await Promise.allSettled([calling, shop.server.closed]);
    expect(machine.steps(shop.server).at(-1)).toBe(step);
    // A sending that may still be under way is awaited for 30 seconds.
    if (home.entries().at(-1).event.type === 'PaymentSent') {
      aheadMs += 31_000;
      machine.setClock(aheadMs);
      await chain.rpc('evm_increaseTime', 31);
    }

    await restart();
    const retried = await buy(...order);

    const isLost = path === '/mpp' && step === 'after paying';
    expect(retried, step).toMatchObject(isLost ? UNDELIVERED : DELIVERED);
    if (!isLost) await settle(retried);
    expect([await seller.takings(), new Set(seller.payments).size], step).toEqual([done + 1, done + 1]);
  }
  await home.json(['journal', 'verify']);
});
