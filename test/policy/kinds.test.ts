import { describe, expect, test } from 'vitest';
import { judgeBudget } from '../../src/access/budget.js';
import { CONFIG_SCHEMA, REGISTRY, settingsFrom } from '../../src/app/product.js';
import { storedTraitsOf } from '../../src/chains/stored-rules.js';
import { parseConfig } from '../../src/config/config-file.js';
import { wholePolicy } from '../../src/engine/admin/policies.js';
import { routerOf } from '../../src/features/swap/routers.js';
import { loosenings } from '../../src/policy/compare.js';
import { evaluate } from '../../src/policy/evaluate.js';
import { isOffered } from '../../src/policy/kind-rules.js';
import { OPEN_POLICY } from '../../src/policy/policy.js';
import { newAddress } from '../support/chain.js';
import { configFor } from '../support/world.js';

const chain = 'eip155:8453';
const USDC = { asset: '0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913', assetName: 'USDC', decimals: 6 };
const [friend, signer] = [newAddress(), newAddress()];

const policyOf = (policy, settings) =>
  wholePolicy(
    REGISTRY,
    settingsFrom(
      parseConfig(configFor(chain, 'http://127.0.0.1:1', { policy, settings }), 'config.toml', CONFIG_SCHEMA),
      {},
    ).policy,
  );

const swap = {
  accountId: 'account',
  chain,
  lane: { signer },
  operation: { type: 'swap', slippageBps: '50' },
  outflows: [
    { kind: 'transfer', from: signer, to: routerOf(chain), ...USDC, amountBaseUnits: '200000000' },
    { kind: 'network_fee', asset: 'native', amountBaseUnits: '1' },
  ],
  inflows: [{ asset: 'native', decimals: 18, amountBaseUnits: '1' }],
  completeness: 'complete',
};

const BOTH = 'assets.USDC = {}\nassets.native = {}';

test.each([
  ['', 'allow within_limits'],
  ['max_slippage_bps = 50', 'allow within_limits'],
  ['max_slippage_bps = 49', 'deny max_slippage_bps'],
  ['assets.USDC = {}', 'deny assets'],
  ['assets.usdc = { per_transaction = "199.99" }\nassets.native = {}', 'deny assets.USDC.per_transaction'],
  [`recipients = ["${friend}"]`, 'ask recipients'],
  [`recipients = ["${friend}"]\nspenders = []\n${BOTH}`, 'allow within_limits'],
])('a swap of 200 USDC for the coin under %j gets "%s"', (policy, verdict) => {
  const { decision, rule } = evaluate(policyOf(policy), swap, {
    kind: REGISTRY.kinds.get('swap'),
    spent: () => 0n,
    router: routerOf(chain),
  });
  expect(`${decision} ${rule}`).toBe(verdict);
});

test.each([
  [10n ** 30n, true, 'allow'],
  [2n ** 256n - 1n, true, 'ask'],
  [2n ** 256n - 1n, false, 'deny'],
])(
  'a listed call that grants an allowance of %s, with an operator: %s, gets "%s"',
  (amount, hasOperator, decision) => {
    const [sold, fee] = swap.outflows;
    const call = {
      ...swap,
      operation: { type: 'contract_call', to: USDC.asset },
      outflows: [{ ...sold, kind: 'allowance', amountBaseUnits: `${amount}` }, fee],
    };
    expect(
      evaluate(policyOf(`contracts = ["${USDC.asset}"]`), call, {
        kind: REGISTRY.kinds.get('contract_call'),
        spent: () => 0n,
        hasOperator,
        router: routerOf(chain),
      }).decision,
    ).toBe(decision);
  },
);

test.each([
  [undefined, `contracts = ["${friend}"]`, 'contracts'],
  [undefined, 'allow_deploys = true', 'allow_deploys'],
  ['', `spenders = ["${friend}"]`, 'spenders'],
  ['max_slippage_bps = 50', 'max_slippage_bps = 51', 'max_slippage_bps'],
  ['assets.USDC = { per_day = "5" }', 'assets.USDC = { per_day = "6" }', 'assets.USDC.per_day'],
  [`recipients = []`, `recipients = []\n${BOTH}`, 'swaps among the assets'],
])('from %j to %j loosens %s', (before, after, rule) => {
  expect(loosenings(policyOf(before), policyOf(after), storedTraitsOf)).toEqual([`${chain}: ${rule}`]);
});

test.each([
  ['assets.USDT = {}', '', /assets\.USDT is neither/],
  ['assets.USDC = { per_day = "0.0000001" }', '', /more than 6 decimals/],
  [`assets.USDC = {}\nassets."${USDC.asset}" = {}`, '', /already listed/],
  ['spenders = ["0x12"]', '', /spenders\[0\]/],
  ['', `tokens = { eth = "${friend}" }`, /name of the native coin/],
  ['', `tokens = { A = "${friend}", a = "${signer}" }`, /another token/],
  ['', 'tokens = { A = "0x12" }', /tokens\.A is not 0x/],
])('%j with %j stops the start', (policy, settings, message) => {
  expect(() => policyOf(policy, settings)).toThrow(
    expect.objectContaining({ code: 'invalid_config', message: expect.stringMatching(message) }),
  );
});

describe('a kind that declares no rule of its own', () => {
  const write = { ...swap, operation: { type: 'novel' } };
  const token = { budget: { native: { name: 'ETH', decimals: 18, perDay: `${10n ** 30n}` } } };

  test.each([
    ['payment', 'allow', 'allow'],
    ['grant', 'ask', 'deny'],
    ['arbitrary', 'ask', 'deny'],
    [undefined, 'ask', 'deny'],
  ])(
    'and the risk %s gets "%s" with an operator and "%s" without, even where there is no policy',
    (risk, ...decisions) => {
      const kind = { name: 'novel', risk };
      const decide = (hasOperator) =>
        evaluate(OPEN_POLICY, write, { kind, spent: () => 0n, hasOperator }).decision;

      expect([decide(true), decide(false)]).toEqual(decisions);
      expect(isOffered(kind, undefined, false)).toBe(risk === 'payment');
    },
  );

  test.each(['payment', 'grant', 'arbitrary', 'none'])(
    "and the risk %s can use a connect token's budget only as a payment",
    (risk) => {
      const coinOnly = {
        ...write,
        outflows: [{ kind: 'transfer', asset: 'native', decimals: 18, amountBaseUnits: '1' }],
      };
      expect(judgeBudget(token, coinOnly, risk, () => 0n).decision).toBe(
        risk === 'payment' ? 'allow' : 'ask',
      );
    },
  );
});
