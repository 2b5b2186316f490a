import { formatAmount, totalOf } from '../core/amounts.js';
import {
  assetKey,
  type Concern,
  feeOf,
  type Inflow,
  type Intent,
  type Outflow,
  transfersOf,
} from '../core/intent.js';
import { originOf } from '../core/message.js';
import { FEES, judgeDailyFees, payerOf } from './fees.js';
import { consult, judgeAllowance, judgeOperation, judgeSpender, type KindRules } from './kind-rules.js';
import { type ChainRules, isChainOn, type Policy, type Verdict } from './policy.js';
import { countedAgainst, type Spent } from './spending.js';

export type Effects = Pick<
  Intent,
  'accountId' | 'chain' | 'lane' | 'operation' | 'outflows' | 'inflows' | 'completeness' | 'concerns'
>;

/** What a verdict depends on, beside the policy and the write. */
export interface Circumstances {
  kind: KindRules;
  spent: Spent;
  hasOperator?: boolean;
  /** The router that is trusted on the chain. */
  router?: string;
  /** The part of the fee ceiling that has been signed for, and so is already in `spent`. */
  feeCounted?: bigint;
}

const CONCERNS: Record<Concern, [rule: string, reason: string]> = {
  contract_recipient: ['contract_recipients', 'The recipient is a contract that the policy does not list.'],
  odd_token: ['odd_token', 'The token does not behave as its standard says. The warnings tell how.'],
};

const deny = (rule: string, reason: string): Verdict => ({ decision: 'deny', rule, reason });

const exceeds = (amount: bigint, bound: string | undefined): bound is string =>
  bound !== undefined && amount > BigInt(bound);

function judgeChain(policy: Policy, chain: string): Verdict | undefined {
  return isChainOn(policy, chain) ? undefined : deny('chains', `${chain} has no policy, so it is off.`);
}

/** A denial that needs no simulation. */
export function judgeAsked(
  policy: Policy,
  kind: KindRules,
  { chain, operation }: Pick<Intent, 'chain' | 'operation'>,
  hasOperator: boolean,
): Verdict | undefined {
  const verdict =
    judgeChain(policy, chain) ?? judgeOperation(kind, policy.chains[chain], operation, hasOperator);
  return verdict?.decision === 'deny' ? verdict : undefined;
}

export function judgeFee(policy: Policy, chain: string, ceiling: bigint): Verdict {
  const rules = policy.chains[chain];
  if (!rules || !exceeds(ceiling, rules.maxFee)) return { decision: 'allow', rule: 'max_fee' };
  const show = (amount: bigint | string) => formatAmount(amount, rules.feeDecimals);
  return deny('max_fee', `A fee of up to ${show(ceiling)} is above the limit of ${show(rules.maxFee)}.`);
}

function judgeParties(rules: ChainRules, effects: Effects, ownPayee?: string): Verdict | undefined {
  const names = [effects.accountId, effects.lane.signer.toLowerCase()];
  if (rules.accounts && !names.some((name) => rules.accounts?.includes(name))) {
    return deny('accounts', `This account may not spend on ${effects.chain}.`);
  }
  const stranger = transfersOf(effects).find(
    ({ kind, to }) =>
      kind === 'transfer' && rules.recipients?.includes(to.toLowerCase()) === false && to !== ownPayee,
  );
  return stranger && deny('recipients', `${stranger.to} is not a listed recipient.`);
}

function judgeListing({ assets }: ChainRules, flow: Inflow | Outflow): Verdict | undefined {
  const { asset, assetName, decimals } = flow;
  if (!assets) return undefined;
  const bounds = assets[assetKey(asset)];
  if (!bounds) return deny('assets', `The asset ${assetName ?? asset} is not listed.`);
  if (bounds.decimals === decimals) return undefined;
  const reason = `The node gives ${bounds.name ?? asset} ${decimals} decimals, and the policy was made for ${bounds.decimals}.`;
  return deny(`assets.${bounds.name ?? assetKey(asset)}`, reason);
}

function judgeAmount(rules: ChainRules, key: string, amount: bigint, spent: bigint): Verdict | undefined {
  const bounds = rules.assets?.[key];
  if (!bounds) return undefined;
  const asset = bounds.name ?? key;
  const show = (baseUnits: bigint | string) => formatAmount(baseUnits, bounds.decimals);
  if (exceeds(amount, bounds.perTransaction)) {
    const reason = `${show(amount)} is above the limit of ${show(bounds.perTransaction)} for one transaction.`;
    return deny(`assets.${asset}.per_transaction`, reason);
  }
  if (exceeds(spent + amount, bounds.perDay)) {
    const reason = `${show(amount)} on top of ${show(spent)} already spent is above the limit of ${show(bounds.perDay)} in 24 hours.`;
    return deny(`assets.${asset}.per_day`, reason);
  }
  if (!exceeds(amount, bounds.askAbove)) return undefined;
  const reason = `${show(amount)} is above the ${show(bounds.askAbove)} that may be paid without the operator.`;
  return { decision: 'ask', rule: `assets.${asset}.ask_above`, reason };
}

function judgePurchase(
  rules: ChainRules,
  { operation }: Effects,
  key: string,
  amount: bigint,
  spent: Spent,
): Verdict | undefined {
  const [origin, bounds] = [originOf(operation), rules.assets?.[key]];
  if (origin === undefined) return undefined;
  if (rules.origins?.includes(origin) === false) return deny('origins', `${origin} is not a listed origin.`);
  if (!bounds) return undefined;
  const { name = key, decimals, perPurchase, perOriginDay } = bounds;
  const show = (baseUnits: bigint | string) => formatAmount(baseUnits, decimals);
  if (exceeds(amount, perPurchase)) {
    const reason = `${show(amount)} is above the limit of ${show(perPurchase)} for one purchase.`;
    return deny(`assets.${name}.per_purchase`, reason);
  }
  const counted = countedAgainst(perOriginDay, key, (each) => spent(origin, each));
  if (!exceeds(counted + amount, perOriginDay)) return undefined;
  const reason = `${show(amount)} on top of ${show(counted)} already spent at ${origin} is above the limit of ${show(perOriginDay)} for one origin in 24 hours.`;
  return deny(`assets.${name}.per_origin_day`, reason);
}

/** `deny` outranks `ask`, which outranks `allow`. */
export const strictest = (verdicts: (Verdict | undefined)[], allowed: Verdict): Verdict =>
  verdicts.find((verdict) => verdict?.decision === 'deny') ??
  verdicts.find((verdict) => verdict?.decision === 'ask') ??
  allowed;

export function evaluate(
  policy: Policy,
  effects: Effects,
  { kind, spent, hasOperator = true, router, feeCounted = 0n }: Circumstances,
): Verdict {
  const off = judgeChain(policy, effects.chain);
  if (off) return off;
  const rules = policy.chains[effects.chain];
  const transfers = transfersOf(effects);
  const verdicts = [
    judgeOperation(kind, rules, effects.operation, hasOperator),
    ...transfers
      .filter(({ kind }) => kind === 'allowance')
      .map(({ to }) => judgeSpender(rules, router, to, hasOperator)),
  ];
  if (rules) {
    verdicts.push(judgeParties(rules, effects, kind.ownPayee?.(effects.operation, rules, router)));
    const bought = (kind.listsInflows && effects.inflows) || [];
    verdicts.push(...[...transfers, ...bought].map((flow) => judgeListing(rules, flow)));
    for (const { asset, from } of transfers) {
      const amount = totalOf(transfers.filter((other) => other.asset === asset));
      const key = assetKey(asset);
      const counted = countedAgainst(rules.assets?.[key]?.perDay, key, (each) => spent(from, each));
      verdicts.push(
        judgeAmount(rules, key, amount, counted),
        judgePurchase(rules, effects, key, amount, spent),
      );
    }
    const ceiling = BigInt(feeOf(effects).amountBaseUnits);
    verdicts.push(
      judgeFee(policy, effects.chain, ceiling),
      judgeDailyFees(rules, ceiling - feeCounted, spent(payerOf(effects), FEES), hasOperator),
    );
  }
  for (const each of transfers)
    if (each.kind === 'allowance') verdicts.push(judgeAllowance(each, hasOperator));
  for (const concern of effects.concerns ?? []) verdicts.push(consult(hasOperator, ...CONCERNS[concern]));
  if (effects.completeness === 'partial' && !kind.trustsPartial?.(effects, rules)) {
    const reason = 'The simulation cannot show all that this moves.';
    verdicts.push({ decision: 'ask', rule: 'completeness', reason });
  }
  return strictest(verdicts, { decision: 'allow', rule: rules ? 'within_limits' : 'no_policy' });
}
