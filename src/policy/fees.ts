import { formatAmount, min, parseAmount } from '../core/amounts.js';
import type { ChainTraits } from '../core/chain.js';
import type { Intent } from '../core/intent.js';
import { consult } from './kind-rules.js';
import type { ChainRules, Policy, Verdict } from './policy.js';

/** Stands for the asset when network fees are tallied. No asset's name has a space. */
export const FEES = 'network fees';

function defaultFeesPerDay(traits: ChainTraits, { maxFee, recipients, assets, feeDecimals }: ChainRules) {
  if ((maxFee ?? recipients ?? assets) === undefined) return undefined;
  const ofChain = parseAmount(traits.feesPerDay, feeDecimals);
  // A bound of zero on the coin is for an account that pays only tokens unasked, and those need fees too.
  const orChains = (bound = '0') => BigInt(bound) || ofChain;
  // Fees within this limit need no quorum, so by default it is no more than a payment that needs none.
  const { perDay, quorum = [] } = assets?.native ?? {};
  return min(orChains(perDay), ...quorum.map(({ above }) => orChains(above)));
}

/**
 * Bounds the fees of each chain that has limits. The figure is journalled, so that replay needs no table. A default is
 * never above the limit in `inForce`, or adding a bound on the coin could count as loosening.
 */
export function withFeeLimits(
  policy: Policy,
  traitsOf: (chain: string) => ChainTraits,
  inForce?: Policy,
): Policy {
  const chains = Object.entries(policy.chains).map(([chain, rules]) => {
    const [usual, kept] = [defaultFeesPerDay(traitsOf(chain), rules), inForce?.chains[chain]?.feesPerDay];
    const byDefault = usual && min(usual, kept === undefined ? undefined : BigInt(kept));
    return [chain, { ...rules, feesPerDay: rules.feesPerDay ?? byDefault?.toString() }];
  });
  return { ...policy, chains: Object.fromEntries(chains) };
}

/** The fee is the last outflow and names the signer. A session's other outflows name its master, who pays. */
export const payerOf = ({ outflows, lane }: Pick<Intent, 'outflows' | 'lane'>): string =>
  outflows[0]?.from ?? lane.signer;

/** Undefined if `more` fits beside the fees that already count today. */
export function judgeDailyFees(
  rules: ChainRules | undefined,
  more: bigint,
  counted: bigint,
  hasOperator: boolean,
): Verdict | undefined {
  if (rules?.feesPerDay === undefined || more <= 0n || counted + more <= BigInt(rules.feesPerDay))
    return undefined;
  const show = (baseUnits: bigint | string) => formatAmount(baseUnits, rules.feeDecimals);
  const reason = `A fee of up to ${show(more)} on top of ${show(counted)} already counted is above the limit of ${show(rules.feesPerDay)} for fees in 24 hours.`;
  return consult(hasOperator, 'fees_per_day', reason);
}
