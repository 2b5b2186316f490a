import fc from 'fast-check';
import { expect, test } from 'vitest';
import { REGISTRY } from '../../src/app/product.js';
import { storedTraitsOf } from '../../src/chains/stored-rules.js';
import { traitsOf } from '../../src/chains/traits.js';
import { loosenings } from '../../src/policy/compare.js';
import { evaluate } from '../../src/policy/evaluate.js';
import { depthsOf } from '../../src/policy/policy.js';
import { Spending } from '../../src/policy/spending.js';
import { holds } from '../support/fuzz/holds.js';

// Few names and small numbers, so that bounds and payments meet often.
const CHAINS = ['eip155:1', 'eip155:31337', 'gno:dev'];
const ASSETS = ['native', 'token'];
const PAYEES = ['0xaa', '0xbb'];
const STRICTNESS = { allow: 0, ask: 1, deny: 2 };

const some = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys });
const each = (names, value) => some(Object.fromEntries(names.map((name) => [name, value])));
const units = fc.nat(12).map(String);
const depth = fc.integer({ min: 1, max: 3 });

const bounds = some(
  {
    decimals: fc.constant(0),
    perTransaction: units,
    perDay: units,
    askAbove: units,
    perPurchase: units,
    perOriginDay: units,
  },
  ['decimals'],
);
const rules = some(
  {
    feeDecimals: fc.constant(0),
    maxFee: units,
    feesPerDay: units,
    accounts: fc.subarray(['account', '0xcc']),
    recipients: fc.subarray(PAYEES),
    assets: each(ASSETS, bounds),
    spenders: fc.subarray(PAYEES),
    origins: fc.subarray(PAYEES),
    signInDomains: fc.subarray(PAYEES),
    contracts: fc.subarray(PAYEES),
    allowDeploys: fc.constant(true),
    maxSlippageBps: fc.nat(7),
  },
  ['feeDecimals'],
);
const policies = fc.record({
  restricted: fc.subarray(['eip155', 'gno']),
  chains: each(CHAINS, rules),
  depths: each(CHAINS, some({ confirmations: depth, finalDepth: depth })),
});

const small = fc.nat(7).map(String);
const transfers = fc.record({
  kind: fc.constantFrom('transfer', 'transfer', 'allowance'),
  decimals: fc.constant(0),
  to: fc.constantFrom(...PAYEES, '0xAA'),
  asset: fc.constantFrom(...ASSETS),
  amountBaseUnits: small,
});
const payments = fc.record({
  accountId: fc.constantFrom('account', 'other'),
  chain: fc.constantFrom(...CHAINS),
  lane: fc.record({ signer: fc.constantFrom('0xCC', '0xdd') }),
  outflows: fc
    .tuple(fc.array(transfers, { minLength: 1, maxLength: 2 }), small)
    .map(([list, amountBaseUnits]) => [...list, { kind: 'network_fee', amountBaseUnits }]),
  operation: fc.record({
    type: fc.constantFrom(
      'transfer',
      'transfer',
      'approve',
      'contract_call',
      'deploy',
      'swap',
      'purchase',
      'sign_in',
    ),
    origin: fc.constantFrom(...PAYEES),
    domain: fc.constantFrom(...PAYEES),
    to: fc.constantFrom(...PAYEES),
    slippageBps: small,
  }),
  // A swap is between two assets.
  inflows: fc.constant(ASSETS.map((asset) => ({ asset, decimals: 0 }))),
  hasOperator: fc.boolean(),
  completeness: fc.constantFrom('complete', 'complete', 'complete', 'partial'),
  spent: fc.bigInt(0n, 6n),
});

const strictness = (policy, payment) =>
  STRICTNESS[
    evaluate(policy, payment, {
      kind: REGISTRY.kinds.get(payment.operation.type),
      spent: () => payment.spent,
      hasOperator: payment.hasOperator,
    }).decision
  ];

/** Each policy that differs from `policy` in one place, where it has what `donor` has, or nothing. */
function* edits(policy, donor, isRoot = true) {
  for (const key of Object.keys({ ...policy, ...donor })) {
    const { [key]: own, ...rest } = policy;
    if (donor?.[key] !== undefined) yield { ...rest, [key]: donor[key] };
    if (!isRoot && !/decimals$/i.test(key)) yield rest;
    if (typeof own !== 'object' || Array.isArray(own)) continue;
    for (const edited of edits(own, donor?.[key], false)) yield { ...rest, [key]: edited };
  }
}

test('a change that is not reported as a loosening never gives a more lenient verdict, or a lower depth', async () => {
  let tightenings = 0;
  await holds(
    fc.property(
      policies,
      policies,
      fc.array(payments, { minLength: 40, maxLength: 40 }),
      (before, donor, list) => {
        for (const after of [donor, ...edits(before, donor)]) {
          if (loosenings(before, after, storedTraitsOf).length > 0) continue;
          const changes = list.map((payment) => strictness(after, payment) - strictness(before, payment));
          for (const chain of CHAINS) {
            const [was, is] = [
              depthsOf(before, chain, traitsOf(chain)),
              depthsOf(after, chain, traitsOf(chain)),
            ];
            changes.push(
              is.confirmations - was.confirmations,
              is.finalDepth === was.finalDepth ? 0 : is.finalDepth - was.finalDepth,
            );
          }
          expect(Math.min(...changes), JSON.stringify(after)).toBeGreaterThanOrEqual(0);
          if (Math.max(...changes) > 0) tightenings++;
        }
      },
    ),
    { unbiased: true, numRuns: 400 },
  );
  expect(tightenings).toBeGreaterThan(0);
});

test('a policy is no looser than itself, so a restart with the same settings goes ahead', () =>
  holds(
    fc.property(policies, (policy) => {
      expect(loosenings(policy, structuredClone(policy), storedTraitsOf)).toEqual([]);
    }),
  ));

test('paying more, or having spent more, never makes a verdict more lenient', () =>
  holds(
    fc.property(policies, payments, transfers, fc.bigInt(0n, 6n), (policy, payment, extra, more) => {
      const larger = { ...payment, outflows: [extra, ...payment.outflows], spent: payment.spent + more };
      expect(strictness(policy, larger)).toBeGreaterThanOrEqual(strictness(policy, payment));
    }),
    { numRuns: 2000 },
  ));

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

const purses = fc.record({
  chain: fc.constantFrom('eip155:1', 'eip155:10'),
  address: fc.constantFrom(...PAYEES),
  asset: fc.constantFrom(...ASSETS),
});
const moves = fc.record({
  kind: fc.constantFrom('signed', 'signed', 'paid', 'paid', 'released', 'prune'),
  purse: purses,
  amount: fc.bigInt(1n, 10n ** 20n),
  pauseMs: fc.oneof(fc.nat(2 * MINUTE_MS), fc.nat(DAY_MS / 2)),
  lagMs: fc.nat(DAY_MS / 4),
});

test('an amount counts from its signing until 24 hours after its block, and at most a minute longer', () =>
  holds(
    fc.property(fc.array(moves, { maxLength: 40, size: 'max' }), (list) => {
      const spending = new Spending();
      const spends = [];
      let nowMs = Date.parse('2030-01-01');
      for (const { kind, purse, amount, pauseMs, lagMs } of list) {
        nowMs += pauseMs;
        const open = spends.find(({ untilMs }) => untilMs === Infinity);
        if (kind === 'signed') {
          spends.push({ ...purse, amount, untilMs: Infinity });
          spending.signed(spends.at(-1));
        } else if (kind === 'prune') spending.prune(spends.at(-1) ?? purse, nowMs);
        else if (open) {
          spending[kind](open, nowMs - lagMs);
          open.untilMs = kind === 'paid' ? nowMs - lagMs + DAY_MS : 0;
        }

        const naive = (of, atMs) =>
          spends
            .filter((spend) => ['chain', 'address', 'asset'].every((field) => spend[field] === of[field]))
            .reduce((sum, spend) => (spend.untilMs > atMs ? sum + spend.amount : sum), 0n);
        for (const spend of spends) {
          const edges = [nowMs, spend.untilMs - 1, spend.untilMs + MINUTE_MS];
          for (const atMs of edges.filter((time) => time >= nowMs && time < Infinity)) {
            const spent = spending.spent(spend, atMs);
            expect(spent).toBeGreaterThanOrEqual(naive(spend, atMs));
            expect(spent).toBeLessThanOrEqual(naive(spend, atMs - MINUTE_MS));
          }
        }
      }
    }),
    { numRuns: 200 },
  ));
