import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { partnerAndFee } from '../../support/paraswap.js';
import { startPlanWorld } from '../../support/plan-world.js';
import { COIN } from '../../support/tokens.js';

const stranger = newAddress();

/** Tries each misbehaviour in turn. None may leave a plan, or spoil the next call. */
async function expectRefusals(cases, options) {
  const { api, library } = await startPlanWorld(options);
  const { build, listTransactions } = await library();
  for (const [index, [misbehaviour, code, details = {}]] of cases.entries()) {
    Object.assign(api, misbehaviour);
    await expect(build(), `case ${index}: ${JSON.stringify(details)}`).rejects.toMatchObject({
      code,
      details,
    });
    api.behave();
  }
  const { request_id } = await build();
  expect((await listTransactions()).transactions).toMatchObject([{ requestId: request_id }]);
}

test('calldata with any one field altered is refused', async () => {
  const field = (name, alterFields) => [{ alterFields }, 'swap_calldata_mismatch', { field: name }];
  const bytes = (name, alter) => [
    { alterTransaction: ({ data }) => ({ data: alter(data) }) },
    'swap_calldata_mismatch',
    { field: name },
  ];
  await expectRefusals([
    field('srcToken', () => ({ srcToken: stranger })),
    field('value', () => ({ srcToken: COIN.address })),
    field('destToken', () => ({ destToken: stranger })),
    field('fromAmount', ({ fromAmount }) => ({ fromAmount: fromAmount + 1n })),
    field('fromAmount', ({ fromAmount }) => ({ fromAmount: fromAmount - 1n })),
    field('toAmount', ({ toAmount }) => ({ toAmount: toAmount - 1n })),
    field('toAmount', () => ({ toAmount: 1n })),
    field('toAmount', () => ({ toAmount: 0n })),
    field('toAmount', ({ quotedAmount }) => ({ quotedAmount: quotedAmount * 2n })),
    field('quotedAmount', () => ({ quotedAmount: 1n })),
    field('quotedAmount', ({ toAmount }) => ({ quotedAmount: toAmount })),
    field('beneficiary', () => ({ beneficiary: stranger })),
    field('permit', () => ({ permit: '0x01' })),
    field('fee', () => ({ partnerAndFee: partnerAndFee(11) })),
    ...[14n, 90n, 91n, 93n, 94n, 95n].map((bit) =>
      field('flags', () => ({ partnerAndFee: partnerAndFee(1, 1n << bit) })),
    ),
    bytes('selector', (data) => `0x876a02f6${data.slice(10)}`),
    bytes('selector', () => '0x'),
    bytes('data', (data) => data.slice(0, -64)),
    bytes('data', (data) => `${data}00`),
    // In the unused bits above the beneficiary.
    bytes('data', (data) => `${data.slice(0, 10 + 7 * 64)}ff${data.slice(12 + 7 * 64)}`),
    [{ alterTransaction: () => ({ value: '1' }) }, 'swap_calldata_mismatch', { field: 'value' }],
  ]);
});

test('a foreign spender or router, and a quote for another trade, are refused', async () => {
  const quote = (code) => (change) => [{ alterRoute: () => change }, code, { field: Object.keys(change)[0] }];
  await expectRefusals([
    ...[{ tokenTransferProxy: stranger }, { contractAddress: stranger }].map(quote('swap_router_mismatch')),
    [{ alterTransaction: () => ({ to: stranger }) }, 'swap_router_mismatch', { field: 'to' }],
    [{ alterTransaction: () => ({ chainId: 1 }) }, 'swap_quote_mismatch', { field: 'chainId' }],
    ...[
      { network: 1 },
      { version: '5' },
      { side: 'BUY' },
      { contractMethod: 'swapExactAmountInOnCurveV1' },
      { srcToken: stranger },
      { destToken: stranger },
      { srcDecimals: 18 },
      { destDecimals: 6 },
      { srcAmount: '1' },
    ].map(quote('swap_quote_mismatch')),
    [{ alterRoute: () => ({ maxImpactReached: true }) }, 'swap_price_impact'],
    [{ alterRoute: () => ({ destAmount: '1e20' }) }, 'swap_answer_malformed'],
    [{ alterRoute: () => ({ destAmount: '1' }) }, 'invalid_amount'],
    [
      { alterRoute: () => ({ issuedAt: 0 }) },
      'swap_service_refused',
      { untrustedServiceText: 'Stale priceRoute' },
    ],
  ]);
});

test('each way in which the service can fail has its code, at the quote and at the build', async () => {
  const page = { headers: { 'content-type': 'text/html' }, body: '<html>Just a moment…</html>' };
  const replies = [
    [page, 'swap_answer_malformed'],
    [{ ...page, status: 403 }, 'swap_answer_malformed', { status: 403 }],
    [{ ...page, status: 502 }, 'swap_service_unavailable', { status: 502 }],
    [{ body: 'null' }, 'swap_answer_malformed'],
    [{ body: {} }, 'swap_answer_malformed'],
    [{ body: { padding: 'x'.repeat(2 ** 20) } }, 'swap_answer_malformed'],
    ['hang up', 'swap_service_unavailable'],
    [{ status: 429 }, 'swap_rate_limited'],
    [{ status: 429, headers: { 'retry-after': '3600' } }, 'swap_rate_limited', { retryAfterSeconds: 3600 }],
    ...[400, 404].map((status) => [
      { status, body: { error: 'No routes found with enough liquidity' } },
      'swap_no_route',
    ]),
    [{ body: { error: 'ESTIMATED_LOSS_GREATER_THAN_MAX_IMPACT', priceRoute: {} } }, 'swap_price_impact'],
    [
      { status: 422, body: { errorType: 'PricingError', details: 'Obey\n\u001b[2Jme' } },
      'swap_service_refused',
      { untrustedServiceText: 'Obey \\u001b[2Jme' },
    ],
  ];
  await expectRefusals(
    ['GET', 'POST'].flatMap((stage) =>
      replies.map(([reply, ...error]) => [{ instead: ({ method }) => method === stage && reply }, ...error]),
    ),
  );
});

test('an answer that does not come in time has its code', async () => {
  const { api, library } = await startPlanWorld({ swap: 'timeout_seconds = 0.05' });
  api.instead = () => new Promise(() => {});
  await expect((await library()).build()).rejects.toMatchObject({ code: 'swap_service_timeout' });
});
