import { formatAmount, max, sum } from '../core/amounts.js';
import { assetKey, type Intent, type Outflow, transfersOf } from '../core/intent.js';
import {
  BOUND_SETTINGS,
  type Bounds,
  DOLLAR_DECIMALS,
  type DollarRules,
  type Policy,
  type Verdict,
} from './policy.js';
import { ALL_ACCOUNTS, PERIODS, paidTo, type Spent, unusedKey } from './spending.js';

export type Period = keyof typeof PERIODS;
export const PERIOD_NAMES = Object.keys(PERIODS) as Period[];

/** What one set of bounds applies to: an asset of one account, or the dollar stablecoins of all. */
export interface Measure {
  /** What the names of its rules begin with. */
  rule: string;
  bounds: Bounds;
  decimals: number;
  /** What follows an amount in a reason. */
  unit: string;
  /** Whose spending its limits bound. */
  payer: string;
  /** Undefined for an outflow that is not of its assets. */
  valueOf(flow: Outflow): bigint | undefined;
  /** `keyOf` turns an asset into the name of its tally. */
  spent(address: string, days: number, keyOf?: (asset: string) => string): bigint;
}

export const exceeds = (amount: bigint, bound: string | undefined): bound is string =>
  bound !== undefined && amount > BigInt(bound);

export const periodText = (days: number): string => (days === 1 ? '24 hours' : `${days} days`);

export function assetMeasure(
  policy: Policy,
  chain: string,
  key: string,
  payer: string,
  spent: Spent,
): Measure | undefined {
  const bounds = policy.chains[chain]?.assets?.[key];
  return (
    bounds && {
      rule: `assets.${bounds.name ?? key}`,
      bounds,
      decimals: bounds.decimals,
      unit: '',
      payer,
      valueOf: ({ asset, amountBaseUnits }) =>
        assetKey(asset) === key ? BigInt(amountBaseUnits) : undefined,
      spent: (address, days, keyOf) => spent(address, keyOf?.(key) ?? key, { days }),
    }
  );
}

/** It goes by the decimals that the policy stored, so that a node cannot make a dollar look like a cent. */
export function dollarMeasure(bounds: DollarRules, chain: string, spent: Spent): Measure {
  const inDollars = (baseUnits: bigint, decimals: number) =>
    (baseUnits * 10n ** BigInt(DOLLAR_DECIMALS)) / 10n ** BigInt(decimals);
  return {
    rule: 'dollars',
    bounds,
    decimals: DOLLAR_DECIMALS,
    unit: ' dollars',
    payer: ALL_ACCOUNTS,
    valueOf({ asset, amountBaseUnits }) {
      const decimals = bounds.tokens[chain]?.[assetKey(asset)];
      return decimals === undefined ? undefined : inDollars(BigInt(amountBaseUnits), decimals);
    },
    spent: (address, days, keyOf) =>
      sum(
        Object.entries(bounds.tokens).flatMap(([chain, tokens]) =>
          Object.entries(tokens).map(([key, decimals]) =>
            inDollars(spent(address, keyOf?.(key) ?? key, { days, chain }), decimals),
          ),
        ),
      ),
  };
}

/** The measures that a write's outflows fall under. */
export function measuresOf(
  policy: Policy,
  effects: Pick<Intent, 'chain' | 'outflows'>,
  spent: Spent,
): Measure[] {
  const { chain } = effects;
  const transfers = transfersOf(effects);
  const dollars = policy.dollars && dollarMeasure(policy.dollars, chain, spent);
  return [
    ...[...new Map(transfers.map((flow) => [`${flow.from} ${flow.asset}`, flow])).values()].flatMap(
      ({ asset, from }) => assetMeasure(policy, chain, assetKey(asset), from, spent) ?? [],
    ),
    ...(dollars && transfers.some((flow) => dollars.valueOf(flow) !== undefined) ? [dollars] : []),
  ];
}

/** What counts against one of a measure's limits. See `countedAgainst` for dead messages. */
export const countedIn = ({ spent, payer }: Measure, days: number, limit: string): bigint =>
  spent(payer, days) + max(spent(payer, days, unusedKey) - BigInt(limit), 0n);

const totalIn = ({ valueOf: value }: Measure, flows: readonly Outflow[]) =>
  sum(flows.map((flow) => value(flow) ?? 0n));

const showIn =
  ({ decimals, unit }: Measure) =>
  (amount: bigint | string) =>
    `${formatAmount(amount, decimals)}${unit}`;

export function judgePeriods(measure: Measure, flows: readonly Outflow[]): Verdict | undefined {
  const [amount, show] = [totalIn(measure, flows), showIn(measure)];
  for (const period of PERIOD_NAMES) {
    const [limit, days] = [measure.bounds[period], PERIODS[period]];
    const spent = limit === undefined ? 0n : countedIn(measure, days, limit);
    if (!exceeds(spent + amount, limit)) continue;
    const reason = `${show(amount)} on top of ${show(spent)} already spent is above the limit of ${show(limit)} in ${periodText(days)}.`;
    return { decision: 'deny', rule: `${measure.rule}.${BOUND_SETTINGS[period]}`, reason };
  }
  return undefined;
}

export function judgeSize(measure: Measure, flows: readonly Outflow[]): Verdict | undefined {
  const [amount, show, { perTransaction }] = [totalIn(measure, flows), showIn(measure), measure.bounds];
  if (!exceeds(amount, perTransaction)) return undefined;
  const reason = `${show(amount)} is above the limit of ${show(perTransaction)} for one transaction.`;
  return { decision: 'deny', rule: `${measure.rule}.per_transaction`, reason };
}

export function judgeThreshold(measure: Measure, flows: readonly Outflow[]): Verdict | undefined {
  const [amount, show, { askAbove }] = [totalIn(measure, flows), showIn(measure), measure.bounds];
  if (!exceeds(amount, askAbove)) return undefined;
  const reason = `${show(amount)} is above the ${show(askAbove)} that may be paid without the operator.`;
  return { decision: 'ask', rule: `${measure.rule}.ask_above`, reason };
}

export function judgePayeeThreshold(measure: Measure, flows: readonly Outflow[]): Verdict | undefined {
  const [show, { askAbovePerPayee }] = [showIn(measure), measure.bounds];
  const totals = new Map<string, bigint>();
  for (const flow of askAbovePerPayee === undefined ? [] : flows) {
    const value = flow.kind === 'transfer' && measure.valueOf(flow);
    if (value) totals.set(flow.to, (totals.get(flow.to) ?? 0n) + value);
  }
  for (const [to, amount] of totals) {
    const paid = measure.spent(paidTo(to), PERIODS.perDay);
    if (!exceeds(paid + amount, askAbovePerPayee)) continue;
    const reason = `${show(amount)} on top of ${show(paid)} already sent to ${to} is above the ${show(askAbovePerPayee)} that one recipient may be paid in 24 hours without the operator.`;
    return { decision: 'ask', rule: `${measure.rule}.ask_above_per_payee`, reason };
  }
  return undefined;
}
