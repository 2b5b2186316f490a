import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { signIn } from '../../support/console.js';
import { SIGNED } from '../../support/operator/office.js';
import { offering, onFirstPayment } from '../../support/purchases/seller.js';

import { USDC } from '../../support/purchases/usdc.js';
import { DELIVERED, startShop } from '../../support/purchases/world.js';
import { startServe } from '../../support/serve.js';
import { initOperator } from '../../support/set-up.js';
import { openDesk } from '../../support/token-desk.js';

const usdc = (limits) => () => `assets.USDC = { ${limits} }`;
const denied = (rule) => ({ code: 'policy_denied', rule });

test('origins, recipients and the limits on purchases each refuse before anything is signed', async () => {
  const { seller, home, configWith, buy, refusal } = await startShop();
  const under = async (policy) => {
    home.configure(configWith(policy));
    await home.json(['policy', 'apply']);
  };

  await under('origins = ["api.example.com"]');
  expect(await refusal()).toMatchObject(denied('origins'));
  await under(`origins = ["${seller.origin}"]\nrecipients = ["${newAddress()}"]`);
  expect(await refusal()).toMatchObject(denied('recipients'));
  await under('assets.USDC = { per_purchase = "0.009" }');
  expect(await refusal()).toMatchObject(denied('assets.USDC.per_purchase'));
  expect(seller.payments).toEqual([]);

  await under('assets.USDC = { per_purchase = "0.01", per_origin_day = "0.015" }');
  expect(await buy()).toMatchObject(DELIVERED);
  expect(await refusal('/v1', { idempotencyKey: 'second' })).toMatchObject(
    denied('assets.USDC.per_origin_day'),
  );
  await home.json(['journal', 'verify']);
});

test('the amount counts from signing, whatever the seller answers, until the authorization is dead', async () => {
  const { seller, buy, refusal, pass, settle } = await startShop({ policy: usdc('per_day = "0.015"') });
  seller.rule = onFirstPayment((c) => c.text('Sorry', 500));
  const failed = await buy();

  expect(await refusal('/report', { idempotencyKey: 'second' })).toMatchObject(denied('assets.USDC.per_day'));
  await pass(301);
  await settle(failed);

  expect(await buy('/report', { idempotencyKey: 'second' })).toMatchObject(DELIVERED);
});

test('of 100 purchases at once on two servers, just those that fit the daily limit are paid', async () => {
  const { seller, server, home, order } = await startShop({ policy: usdc('per_day = "0.25"') });
  const servers = [server, await home.server({ args: ['mcp', '--tools', 'fetch'] })];

  const results = await Promise.all(
    Array.from({ length: 100 }, (_, index) =>
      servers[index % 2].attempt('pay_url', order('/report', { idempotencyKey: `key-${index}` })),
    ),
  );

  expect(results.flatMap(({ error }) => error?.rule ?? error ?? [])).toEqual(
    Array(75).fill('assets.USDC.per_day'),
  );
  expect(results.filter(({ value }) => value?.delivered)).toHaveLength(25);
  expect([seller.payments.length, await seller.takings()]).toEqual([25, 25]);
  await home.json(['journal', 'verify']);
});

test('the operator sees the origin and the path, and the purchase is signed when its caller asks again', async () => {
  const { seller, home, buy, events } = await startShop({ policy: usdc('ask_above = "0.005"') });
  await initOperator(home);
  const path = '/report/q3?token=hunter2';

  const asked = await buy(path);
  expect(asked).toMatchObject({ state: 'simulated', waiting: 'operator' });
  const desk = await signIn((await startServe(home)).origin);
  const card = JSON.stringify(await desk.call('request', { requestId: asked.requestId }));
  const { stdout, stderr, code } = await home.run(['requests', 'approve', asked.requestId, '--yes'], SIGNED);

  for (const shown of [card, stdout + stderr]) {
    expect(shown).toContain(`GET ${seller.origin}/report/q3`);
    expect(shown).not.toContain('hunter2');
  }
  expect([code, events(asked).at(-1), seller.payments]).toEqual([0, 'Approved', []]);
  expect(await buy(path)).toMatchObject({ ...DELIVERED, requestId: asked.requestId });
  await home.json(['journal', 'verify']);
});

test('an approval does not cover a later price or payee, and a rejection stays', async () => {
  const { seller, home, buy, refusal } = await startShop({ policy: usdc('ask_above = "0.005"') });
  await initOperator(home);
  const decide = async (verb, ...flags) =>
    home.json(['requests', verb, (await buy()).requestId, ...flags], SIGNED);

  for (const change of [{ amount: '20000' }, { payTo: newAddress() }]) {
    seller.rule = offering((usual) => usual);
    await decide('approve', '--yes');
    seller.rule = offering((usual) => ({ ...usual, ...change }));
    expect(await refusal()).toMatchObject({ code: 'terms_changed' });
  }
  await decide('reject');

  expect(await refusal()).toMatchObject({ code: 'request_rejected' });
  expect(seller.payments).toEqual([]);
});

test('a freeze stops new purchases and the resending of an open one, which cannot be cancelled', async () => {
  const { seller, server, home, buy, refusal } = await startShop();
  seller.rule = onFirstPayment((c) => c.text('Sorry', 500));
  const { requestId } = await buy();
  expect(await home.json(['freeze'])).toMatchObject({ signedRequests: [requestId] });

  expect(await refusal()).toMatchObject({ code: 'frozen' });
  expect(await refusal('/report', { idempotencyKey: 'second' })).toMatchObject({ code: 'frozen' });
  for (const tool of ['cancel_transaction', 'speed_up_transaction'])
    expect(await server.refusal(tool, { requestId })).toMatchObject({ code: 'request_not_pending' });

  await home.json(['unfreeze']);
  expect(await buy()).toMatchObject({ ...DELIVERED, requestId });
});

test("a connect token buys within its budget, and sees neither another's purchase nor its response", async () => {
  const { seller, chain, home, order, buy } = await startShop();
  await buy();
  const desk = await openDesk(home);
  const budget = { [USDC.toLowerCase()]: { name: 'USDC', decimals: 6, perDay: '15000' } };
  const guest = await desk.issue('reader', { chain: chain.id, budget });

  const own = await guest.call('pay_url', order());

  expect([own.delivered, await seller.takings()]).toEqual([true, 2]);
  expect(await guest.call('pay_url', order('/report', { idempotencyKey: 'second' }))).toMatchObject({
    waiting: 'operator',
  });
  expect((await guest.call('list_purchases', {})).purchases).toMatchObject([
    { state: 'simulated' },
    { requestId: own.requestId },
  ]);
});
