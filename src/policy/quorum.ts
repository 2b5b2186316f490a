import { formatAmount, sum } from '../core/amounts.js';
import { feeOf, type Intent, type Outflow, transfersOf } from '../core/intent.js';
import { exceeds, measuresOf } from './bounds.js';
import { judgeOperation, type KindRules } from './kind-rules.js';
import type { Bounds, Policy, Verdict } from './policy.js';

type Effects = Pick<Intent, 'chain' | 'operation' | 'outflows' | 'inflows' | 'completeness'>;

/** How many operators must approve an amount that an operator must approve at all. */
export const operatorsFor = (quorum: Bounds['quorum'] = [], amount: bigint): number =>
  Math.max(1, ...quorum.filter(({ above }) => exceeds(amount, above)).map(({ operators }) => operators));

/** The most operators that any payment needs. Whatever could get round a quorum needs that many too. */
export function highestQuorum({ chains, dollars }: Policy): number {
  const bounds = [dollars, ...Object.values(chains).flatMap(({ assets = {} }) => Object.values(assets))];
  return Math.max(1, ...bounds.flatMap((each) => each?.quorum ?? []).map(({ operators }) => operators));
}

export const isReachable = (policy: Policy, operators: number): boolean =>
  highestQuorum(policy) <= Math.max(operators, 1);

/** Whether policy sends a write to the operator because nothing shows all that it can move. */
function isUnbounded(policy: Policy, effects: Effects, kind: KindRules): boolean {
  const rules = policy.chains[effects.chain];
  if (effects.completeness === 'partial' && !kind.trustsPartial?.(effects, rules)) return true;
  return (
    kind.risk === 'arbitrary' && judgeOperation(kind, rules, effects.operation, true)?.decision === 'ask'
  );
}

function judgeAmounts(
  policy: Policy,
  chain: string,
  outflows: Outflow[],
  lead = '',
): (Verdict & { operators: number })[] {
  return measuresOf(policy, { chain, outflows }, () => 0n).flatMap(
    ({ rule, bounds, decimals, unit, valueOf: value }) => {
      const amount = sum(outflows.map((flow) => value(flow) ?? 0n));
      const operators = operatorsFor(bounds.quorum, amount);
      const reason = `${lead}${formatAmount(amount, decimals)}${unit} needs the approval of ${operators} operators.`;
      return operators > 1 ? [{ decision: 'ask', rule: `${rule}.quorum`, reason, operators }] : [];
    },
  );
}

/** A fee can burn any sum. So a ceiling above all that policy leaves to agents in a day is measured as a payment of the coin is. */
export const judgeFeeQuorum = (policy: Policy, chain: string, fee: Outflow) =>
  BigInt(fee.amountBaseUnits) > BigInt(policy.chains[chain]?.feesPerDay ?? 0)
    ? judgeAmounts(policy, chain, [{ ...fee, kind: 'transfer' }], 'Beyond fees_per_day, a fee of up to ')
    : [];

/** Undefined unless a write needs several operators. It does not depend on what has been spent. */
export function judgeQuorum(policy: Policy, effects: Effects, kind: KindRules): Verdict | undefined {
  const operators = highestQuorum(policy);
  if (operators === 1) return undefined;
  const { chain } = effects;
  if (!isUnbounded(policy, effects, kind))
    return [
      ...judgeAmounts(policy, chain, transfersOf(effects)),
      ...judgeFeeQuorum(policy, chain, feeOf(effects)),
    ].sort((a, b) => b.operators - a.operators)[0];
  const reason = `No limit sees all that this can move, so it needs the approval of ${operators} operators.`;
  return { decision: 'ask', rule: 'quorum', reason, operators };
}
