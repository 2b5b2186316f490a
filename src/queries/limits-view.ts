import { formatAmount, max } from '../core/amounts.js';
import type { AssetRules, ChainRules, Policy } from '../policy/policy.js';

const show = (baseUnits: string | undefined, decimals: number) =>
  baseUnits === undefined ? undefined : formatAmount(baseUnits, decimals);

function boundsView({ decimals, perTransaction, perDay, askAbove }: AssetRules) {
  return {
    perTransaction: show(perTransaction, decimals),
    perDay: show(perDay, decimals),
    askAbove: show(askAbove, decimals),
  };
}

export function rulesView({ maxFee, feesPerDay, feeDecimals, assets, ...others }: ChainRules) {
  const bounds =
    assets &&
    Object.entries(assets).map(
      ([asset, rules]) =>
        [
          rules.name ?? asset,
          { address: asset === 'native' ? undefined : asset, ...boundsView(rules) },
        ] as const,
    );
  return {
    maxFee: show(maxFee, feeDecimals),
    feesPerDay: show(feesPerDay, feeDecimals),
    ...others,
    assets: bounds && Object.fromEntries(bounds),
  };
}

/** How much of a daily limit is used and left. */
export function dailyLimitView(spent: bigint, perDay: string, decimals: number) {
  return {
    spent: formatAmount(spent, decimals),
    remaining: formatAmount(max(BigInt(perDay) - spent, 0n), decimals),
  };
}

export function policyView({ restricted, chains, depths }: Policy) {
  return {
    restricted,
    chains: Object.fromEntries(Object.entries(chains).map(([chain, rules]) => [chain, rulesView(rules)])),
    depths,
  };
}
