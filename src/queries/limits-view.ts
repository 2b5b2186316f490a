import { formatAmount, max } from '../core/amounts.js';
import type { AssetRules, ChainRules, Policy } from '../policy/policy.js';
import { BOUND_NAMES, BOUND_SETTINGS, DOLLAR_DECIMALS, type DollarRules } from '../policy/policy.js';

const show = (baseUnits: string | undefined, decimals: number) =>
  baseUnits === undefined ? undefined : formatAmount(baseUnits, decimals);

type AnyBounds = Omit<AssetRules, 'name' | 'decimals'>;

const boundsView = (bounds: AnyBounds, decimals: number): AnyBounds => ({
  ...Object.fromEntries(BOUND_NAMES.map((name) => [name, show(bounds[name], decimals)])),
  quorum: bounds.quorum?.map(({ above, operators }) => ({ above: formatAmount(above, decimals), operators })),
});

/** The bounds that are set, under the names that config.toml uses. */
export const boundSettings = ({ quorum = [], ...bounds }: AnyBounds) => [
  ...BOUND_NAMES.flatMap((name) =>
    bounds[name] === undefined ? [] : [[BOUND_SETTINGS[name], bounds[name]] as const],
  ),
  ...quorum.map(({ above, operators }) => ['quorum', `${operators} operators above ${above}`] as const),
];

const assetView = ([asset, rules]: [string, AssetRules]) =>
  [
    rules.name ?? asset,
    { address: asset === 'native' ? undefined : asset, ...boundsView(rules, rules.decimals) },
  ] as const;

export const dollarsView = (dollars: DollarRules | undefined) =>
  dollars && boundsView(dollars, DOLLAR_DECIMALS);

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

export function policyView({ restricted, chains, dollars, depths }: Policy) {
  return {
    restricted,
    chains: Object.fromEntries(Object.entries(chains).map(([chain, rules]) => [chain, rulesView(rules)])),
    dollars: dollars && { ...dollarsView(dollars), tokens: dollars.tokens },
    depths,
  };
}
