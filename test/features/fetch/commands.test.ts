import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createWaybill } from '../../../src/index.js';
import { loseReply, onFirstPayment, REPORT } from '../../support/purchases/seller.js';

import { startShop } from '../../support/purchases/world.js';

const BYTES = Uint8Array.of(0xff, 0, 1);

test('waybill fetch prints the body alone, and its exit code tells a refusal from what may have been paid', async () => {
  const { seller, home } = await startShop();
  const fetch = (path, ...flags) => ['fetch', seller.url(path), ...flags];
  const paying = (key) => ['--max-amount', '0.05 usdc', '--idempotency-key', key];

  expect((await home.run(fetch('/report', '--dry-run'))).stdout).toBe(
    '0.01 USDC on eip155:84532 by x402 v2\n',
  );
  expect(await home.refusal(fetch('/report'))).toMatchObject({ code: 'payment_required', exit: 2 });
  expect(await home.run(fetch('/report', ...paying('one')))).toMatchObject({
    code: 0,
    stdout: `${JSON.stringify(REPORT)}\n`,
  });

  seller.rule = onFirstPayment(loseReply);
  const lost = await home.json(fetch('/report', ...paying('two')), { exit: 5 });
  expect((await home.run(['purchases', 'list', '--undelivered'])).stdout.trim().split('\n')).toEqual([
    expect.stringContaining('DELIVERED'),
    expect.stringContaining(lost.requestId),
  ]);
  expect((await home.run(['purchases', 'show', lost.requestId])).stdout).toContain(lost.transactionId);
  expect((await home.run(['requests', 'list'])).stdout).toMatch(new RegExp(`0.01 USDC +${seller.origin}`));
  expect((await home.run(['audit', 'export', '--format', 'csv'])).stdout).toContain(
    `"${seller.url()}","false"`,
  );
});

test('a binary body is saved byte for byte, at once or later', async () => {
  const { seller, home } = await startShop();
  seller.respond = (c) => c.body(BYTES);
  expect(
    await home.refusal([
      'fetch',
      seller.url(),
      '--max-amount',
      '1',
      '--idempotency-key',
      'one',
      '--output',
      'no/folder',
    ]),
  ).toMatchObject({ code: 'invalid_arguments' });
  expect(seller.payments).toEqual([]);
  const [first, later] = ['first', 'later'].map((name) => join(home.root, name));

  const { requestId } = await home.json([
    'fetch',
    seller.url(),
    '--max-amount',
    '0.05',
    '--idempotency-key',
    'one',
    '--output',
    first,
  ]);
  await home.json(['purchases', 'show', requestId, '--output', later]);

  for (const file of [first, later]) expect([...readFileSync(file)]).toEqual([...BYTES]);
});

test("the library's fetch takes a Request and gives a Response", async () => {
  const { seller, home } = await startShop();
  const waybill = await createWaybill({ env: home.env });
  onTestFinished(() => waybill.close());
  seller.respond = async (c) => c.body(await c.req.arrayBuffer(), 201, { etag: 'one' });
  seller.rule = onFirstPayment(loseReply);
  const request = () =>
    new Request(seller.url('/cached'), { method: 'PUT', body: BYTES, headers: { 'Idempotency-Key': 'one' } });

  await expect(waybill.fetch(request())).rejects.toMatchObject({ code: 'payment_required' });
  await expect(waybill.fetch(request(), { maxAmount: '0.05' })).rejects.toMatchObject({
    code: 'not_delivered',
  });
  const response = await waybill.fetch(request(), { maxAmount: '0.05' });

  expect([
    response.status,
    response.headers.get('etag'),
    new Uint8Array(await response.arrayBuffer()),
  ]).toEqual([201, 'one', BYTES]);
  const requestId = response.headers.get('waybill-request-id');
  expect(await waybill.getTransactionStatus({ requestId })).toMatchObject({ state: 'confirmed' });
  expect(await seller.takings()).toBe(1);
});
