import { formatAmount, totalOf } from '../core/amounts.js';
import {
  assetKey,
  type Concern,
  feeOf,
  type Inflow,
  type Intent,
  type Outflow,
  type Row,
  transfersOf,
} from '../core/intent.js';
import { originOf } from '../core/message.js';
import { type AddressBook, nameOfPayee, payeeKey } from '../core/payees.js';
import { outflowsOfRows } from '../core/rows.js';
import {
  exceeds,
  judgePayeeThreshold,
  judgePeriods,
  judgeSize,
  judgeThreshold,
  measuresOf,
} from './bounds.js';
import { FEES, judgeDailyFees, payerOf } from './fees.js';
import { consult, judgeAllowance, judgeOperation, judgeSpender, type KindRules } from './kind-rules.js';
import { type ChainRules, isChainOn, type Policy, type Verdict } from './policy.js';
import { judgeQuorum } from './quorum.js';
import { countedAgainst, type Spent } from './spending.js';

export type Effects = Pick<
  Intent,
  'accountId' | 'chain' | 'lane' | 'operation' | 'outflows' | 'inflows' | 'completeness' | 'concerns' | 'rows'
>;

/** What a verdict depends on, beside the policy and the write. */
export interface Circumstances {
  kind: KindRules;
  spent: Spent;
  hasOperator?: boolean;
  /** The router that is trusted on the chain. */
  router?: string;
  /** For the names among a policy's recipients. */
  payees?: AddressBook;
  /** The part of the fee ceiling that has been signed for, and so is already in `spent`. */
  feeCounted?: bigint;
}

const CONCERNS: Record<Concern, [rule: string, reason: string]> = {
  contract_recipient: ['contract_recipients', 'The recipient is a contract that the policy does not list.'],
  odd_token: ['odd_token', 'The token does not behave as its standard says. The warnings tell how.'],
};

const deny = (rule: string, reason: string): Verdict => ({ decision: 'deny', rule, reason });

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

function judgeParties(
  rules: ChainRules,
  effects: Effects,
  payees?: AddressBook,
  ownRecipient?: string,
): Verdict | undefined {
  const names = [effects.accountId, effects.lane.signer.toLowerCase()];
  if (rules.accounts && !names.some((name) => rules.accounts?.includes(name))) {
    return deny('accounts', `This account may not spend on ${effects.chain}.`);
  }
  const isListed = (to: string) => {
    const name = payees && nameOfPayee(payees, to);
    return (
      rules.recipients?.some(
        (entry) => entry === to.toLowerCase() || (name !== undefined && entry === payeeKey(name)),
      ) ?? true
    );
  };
  const stranger = transfersOf(effects).find(
    ({ kind, to }) => kind === 'transfer' && !isListed(to) && to !== ownRecipient,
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

/** The verdict on a row of a payout, as if nothing else had been spent. */
export function evaluateRow(
  policy: Policy,
  payout: Effects,
  { operation, simulated }: Row,
  circumstances: Circumstances,
): Verdict | undefined {
  const { accountId, chain, lane } = payout;
  return (
    simulated &&
    evaluate(
      policy,
      { accountId, chain, lane, operation, ...simulated },
      { ...circumstances, spent: () => 0n },
    )
  );
}

/** Each row must pass by itself. Limits and thresholds then apply to all of them together. */
function evaluateRows(
  policy: Policy,
  effects: Effects,
  rows: readonly Row[],
  circumstances: Circumstances,
): (Verdict | undefined)[] {
  const { spent, hasOperator = true } = circumstances;
  const transfers = transfersOf({ outflows: outflowsOfRows(rows) });
  const fees = BigInt(feeOf(effects).amountBaseUnits);
  return [
    ...measuresOf(policy, effects, spent).flatMap((measure) =>
      [judgePeriods, judgeThreshold, judgePayeeThreshold].map((judge) => judge(measure, transfers)),
    ),
    ...rows.map((row) => evaluateRow(policy, effects, row, circumstances)),
    judgeDailyFees(policy.chains[effects.chain], fees, spent(payerOf(effects), FEES), hasOperator),
  ];
}

export function evaluate(policy: Policy, effects: Effects, circumstances: Circumstances): Verdict {
  const { kind, spent, hasOperator = true, router, payees, feeCounted = 0n } = circumstances;
  const off = judgeChain(policy, effects.chain);
  if (off) return off;
  const rules = policy.chains[effects.chain];
  const allowed: Verdict = { decision: 'allow', rule: rules ? 'within_limits' : 'no_policy' };
  // First, so that it is the reason that is given for asking.
  const quorum = judgeQuorum(policy, effects, kind);
  if (effects.rows)
    return strictest([quorum, ...evaluateRows(policy, effects, effects.rows, circumstances)], allowed);
  const transfers = transfersOf(effects);
  const verdicts = [
    quorum,
    judgeOperation(kind, rules, effects.operation, hasOperator),
    ...transfers
      .filter(({ kind }) => kind === 'allowance')
      .map(({ to }) => judgeSpender(rules, router, to, hasOperator)),
  ];
  if (rules) {
    verdicts.push(
      judgeParties(rules, effects, payees, kind.ownRecipient?.(effects.operation, rules, router)),
    );
    const bought = (kind.listsInflows && effects.inflows) || [];
    verdicts.push(...[...transfers, ...bought].map((flow) => judgeListing(rules, flow)));
  }
  for (const measure of measuresOf(policy, effects, spent))
    verdicts.push(
      ...[judgeSize, judgePeriods, judgeThreshold, judgePayeeThreshold].map((judge) =>
        judge(measure, transfers),
      ),
    );
  if (rules) {
    for (const { asset } of transfers) {
      const amount = totalOf(transfers.filter((other) => other.asset === asset));
      verdicts.push(judgePurchase(rules, effects, assetKey(asset), amount, spent));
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
  return strictest(verdicts, allowed);
}
