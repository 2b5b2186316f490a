import * as z from 'zod';
import { parseAmount } from '../core/amounts.js';
import { namespaceOf } from '../core/chain.js';
import type { Depths } from '../core/driver.js';
import { WaybillError } from '../core/errors.js';
import { BaseUnits, Count } from '../core/intent.js';

/** What an asset and the dollar stablecoins together can both be bounded by. */
const Bounds = z.strictObject({
  perTransaction: BaseUnits.optional(),
  perDay: BaseUnits.optional(),
  perWeek: BaseUnits.optional(),
  perMonth: BaseUnits.optional(),
  askAbove: BaseUnits.optional(),
  askAbovePerPayee: BaseUnits.optional(),
  /** How many operators must approve an amount above each threshold, lowest first. */
  quorum: z.array(z.strictObject({ above: BaseUnits, operators: Count })).optional(),
});
export type Bounds = z.infer<typeof Bounds>;

const AssetRules = z.strictObject({
  /** What the settings call a token. Its key is its address. */
  name: z.string().optional(),
  decimals: Count,
  ...Bounds.shape,
  perPurchase: BaseUnits.optional(),
  perOriginDay: BaseUnits.optional(),
});
export type AssetRules = z.infer<typeof AssetRules>;

/** Each bound of an asset as the settings spell it. */
export const BOUND_SETTINGS = {
  perTransaction: 'per_transaction',
  perDay: 'per_day',
  perWeek: 'per_week',
  perMonth: 'per_month',
  askAbove: 'ask_above',
  askAbovePerPayee: 'ask_above_per_payee',
  perPurchase: 'per_purchase',
  perOriginDay: 'per_origin_day',
} as const satisfies Record<Exclude<keyof AssetRules, 'name' | 'decimals' | 'quorum'>, string>;
export type BoundName = keyof typeof BOUND_SETTINGS;
export const BOUND_NAMES = Object.keys(BOUND_SETTINGS) as BoundName[];

export const DOLLAR_DECIMALS = 18;

/** Bounds on all dollar stablecoins together. `tokens` has the decimals of each, by chain and address. */
const DollarRules = Bounds.extend({ tokens: z.record(z.string(), z.record(z.string(), Count)) });
export type DollarRules = z.infer<typeof DollarRules>;

/** An omitted bound does not restrict. Lists are lower case and sorted. A recipient may be a payee's name. */
const ChainRules = z.strictObject({
  feeDecimals: Count,
  maxFee: BaseUnits.optional(),
  feesPerDay: BaseUnits.optional(),
  accounts: z.array(z.string()).optional(),
  recipients: z.array(z.string()).optional(),
  assets: z.record(z.string(), AssetRules).optional(),
  origins: z.array(z.string()).optional(),
  /** These five are permissions, so omitting one permits nothing. */
  signInDomains: z.array(z.string()).optional(),
  contractRecipients: z.array(z.string()).optional(),
  spenders: z.array(z.string()).optional(),
  contracts: z.array(z.string()).optional(),
  allowDeploys: z.literal(true).optional(),
  maxSlippageBps: Count.optional(),
  /** Lets scripts run without the operator, although no limit sees what they move. */
  allowScripts: z.literal(true).optional(),
});
export type ChainRules = z.infer<typeof ChainRules>;

/** The policy as it is journalled: in base units, with all that it relies on. */
export const Policy = z.strictObject({
  /** CAIP-2 namespaces in which a chain without rules is off. */
  restricted: z.array(z.string()),
  chains: z.record(z.string(), ChainRules),
  dollars: DollarRules.optional(),
  /** Only those that differ from the chain's defaults. */
  depths: z.record(
    z.string(),
    z.strictObject({ confirmations: Count.optional(), finalDepth: Count.optional() }),
  ),
});
export type Policy = z.infer<typeof Policy>;

/** An asset's bounds in whole units, as the setting `field` has them. */
interface StatedBounds {
  field: string;
  name?: string;
  bounds: Partial<Record<(typeof BOUND_SETTINGS)[BoundName], string>> & Pick<Bounds, 'quorum'>;
}

/** A token whose decimals must be read from the chain. Until they are stored it is unlisted, and so denied. */
export type UnpinnedToken = StatedBounds & { chain: string; address: string; isDollar?: true };

export function boundsIn(
  { field, bounds }: StatedBounds,
  decimals: number,
): Omit<AssetRules, 'name' | 'decimals'> {
  const amount = (text: string, setting: string) => {
    try {
      return parseAmount(text, decimals, `${field}.${setting}`).toString();
    } catch (error) {
      if (!(error instanceof WaybillError)) throw error;
      throw new WaybillError('invalid_config', { message: error.message, hint: error.hint });
    }
  };
  const amounts = BOUND_NAMES.flatMap((name) => {
    const text = bounds[BOUND_SETTINGS[name]];
    return text === undefined ? [] : [[name, amount(text, BOUND_SETTINGS[name])] as const];
  });
  const quorum = bounds.quorum
    ?.map(({ above, operators }, index) => ({ above: amount(above, `quorum[${index}].above`), operators }))
    .sort((a, b) => Number(BigInt(a.above) - BigInt(b.above)));
  return { ...Object.fromEntries(amounts), ...(quorum?.[0] && { quorum }) };
}

export const assetRules = (stated: StatedBounds, decimals: number): AssetRules => ({
  ...(stated.name && { name: stated.name }),
  decimals,
  ...boundsIn(stated, decimals),
});

/** What one process's settings say. At a start, what they leave out stays as the journal has it. */
export interface StatedPolicy {
  rules?: Omit<Policy, 'depths'>;
  depths: Policy['depths'];
  unpinned?: UnpinnedToken[];
}

export const OPEN_POLICY: Policy = { restricted: [], chains: {}, depths: {} };

export const Verdict = z.strictObject({
  decision: z.enum(['allow', 'ask', 'deny']),
  /** The bound that decided, spelt as in `config.toml`. */
  rule: z.string(),
  reason: z.string().optional(),
  /** The hashes of outside transactions that have the same effect. */
  duplicateOf: z.array(z.string()).optional(),
  /** How many operators must approve, if more than one. */
  operators: Count.optional(),
});
export type Verdict = z.infer<typeof Verdict>;

export function isChainOn(policy: Pick<Policy, 'restricted' | 'chains'>, chain: string): boolean {
  return policy.chains[chain] !== undefined || !policy.restricted.includes(namespaceOf(chain));
}

export const noPolicyOn = (chain: string): string =>
  `${chain} has no policy, so an agent may spend everything there. The operator sets limits under [policy] in config.toml.`;

/** A script could evade limits on amounts and recipients, so if there are any it needs the operator. */
export const asksForScripts = (rules: ChainRules | undefined): boolean =>
  Boolean(rules?.assets ?? rules?.recipients) && !rules?.allowScripts;

export function depthsOf(
  policy: Pick<Policy, 'depths'>,
  chain: string,
  byDefault: { finalDepth?: number },
): Depths {
  const { confirmations = 1, finalDepth = byDefault.finalDepth } = policy.depths[chain] ?? {};
  return { confirmations, finalDepth };
}

/** A proposal goes to the operator even where policy would let its caller pay. */
export const forOperator = (verdict: Verdict): Verdict =>
  verdict.decision === 'allow'
    ? { decision: 'ask', rule: 'proposal', reason: 'A proposal always waits for the operator.' }
    : verdict;
