import { formatAmount, min, parseAmount } from '../core/amounts.js';
import { isDevelopment, namespaceOf } from '../core/chain-id.js';
import type { Intent } from '../core/intent.js';
import { consult } from './calls.js';
import type { ChainRules, Policy, Verdict } from './policy.js';

/** Stands for the asset when network fees are tallied. No asset's name has a space. */
export const FEES = 'network fees';

// In whole coins: some hundreds of payments a day at ordinary prices.
const MODEST_FEES: Record<string, string> = {
  'eip155:1': '0.05',
  'eip155:10': '0.01',
  'eip155:56': '0.05',
  'eip155:137': '20',
  'eip155:8453': '0.01',
  'eip155:42161': '0.01',
};

function modestFees(chain: string): string {
  if (namespaceOf(chain) === 'gno') return '20';
  return isDevelopment(chain) ? '1' : (MODEST_FEES[chain] ?? '0.2');
}

function defaultFeesPerDay(chain: string, { maxFee, recipients, assets, feeDecimals }: ChainRules) {
  if ((maxFee ?? recipients ?? assets) === undefined) return undefined;
  // A limit of nothing is for an account that pays only tokens, and those need fees too.
  return BigInt(assets?.native?.perDay ?? 0) || parseAmount(modestFees(chain), feeDecimals);
}

/**
 * Bounds the fees of each chain that has limits. The figure is journalled, so that replay needs no table. A default is
 * never above the limit in `inForce`, or adding a bound on the coin could count as loosening.
 */
export function withFeeLimits(policy: Policy, inForce?: Policy): Policy {
  const chains = Object.entries(policy.chains).map(([chain, rules]) => {
    const [usual, kept] = [defaultFeesPerDay(chain, rules), inForce?.chains[chain]?.feesPerDay];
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
  return consult(
    hasOperator,
    'fees_per_day',
    `A fee of up to ${show(more)} on top of ${show(counted)} already counted is above the limit of ${show(rules.feesPerDay)} for fees in 24 hours.`,
  );
}
