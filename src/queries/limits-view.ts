import { formatAmount, max } from '../core/amounts.js';
import type { AssetRules, ChainRules, Policy } from '../policy/policy.js';

const show = (baseUnits: string | undefined, decimals: number) =>
  baseUnits === undefined ? undefined : formatAmount(baseUnits, decimals);

function assetView([asset, rules]: [string, AssetRules]) {
  const { name, decimals, perTransaction, perDay, askAbove, perPurchase, perOriginDay } = rules;
  const view = {
    address: asset === 'native' ? undefined : asset,
    perTransaction: show(perTransaction, decimals),
    perDay: show(perDay, decimals),
    askAbove: show(askAbove, decimals),
    perPurchase: show(perPurchase, decimals),
    perOriginDay: show(perOriginDay, decimals),
  };
  return [name ?? asset, view] as const;
}

export function rulesView({ maxFee, feesPerDay, feeDecimals, assets, ...others }: ChainRules) {
  return {
    maxFee: show(maxFee, feeDecimals),
    feesPerDay: show(feesPerDay, feeDecimals),
    ...others,
    assets: assets && Object.fromEntries(Object.entries(assets).map(assetView)),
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
