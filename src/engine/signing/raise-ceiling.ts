import { askForConnectToken } from '../../access/budget.js';
import type { WaybillError } from '../../core/errors.js';
import { feeOf, type Raise, raiseDigest } from '../../core/intent.js';
import { evaluate, judgeFee, strictest } from '../../policy/evaluate.js';
import { FEES, judgeDailyFees, payerOf } from '../../policy/fees.js';
import type { Verdict } from '../../policy/policy.js';
import { judgeFeeQuorum } from '../../policy/quorum.js';
import { limitTime } from '../../policy/spending.js';
import { circumstancesOf } from '../checks/policy.js';
import { denial, notPending } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { checkedBlockOf, type Request } from '../state/archive.js';
import type { Replacement } from './re-sign.js';
import { ceilingOfOtherSteps } from './steps.js';

/** Undefined if the day's fees have room for the higher ceiling. */
export function judgeHigherFees(
  { state, now }: Pick<Commit, 'state' | 'now'>,
  request: Request,
  higher: bigint,
): Verdict | undefined {
  const { intent, ceiling } = request;
  const at = limitTime(now, checkedBlockOf(request));
  const counted = circumstancesOf(state, intent, at).spent(payerOf(intent), FEES);
  const rules = state.policy.chains[intent.chain];
  return judgeDailyFees(rules, higher - BigInt(ceiling), counted, state.operators.size > 0);
}

/**
 * Judges a higher fee ceiling. The amount already counts as spent, so its daily limit is skipped. A step is checked only
 * against the fee limits, and a cancel only against `max_fee`, unless it offers more than the market price.
 */
export function judgeRaise(
  commit: Pick<Commit, 'state' | 'now'>,
  request: Request,
  { ceiling, purpose }: Raise,
  isNeededToCancel = false,
): Verdict {
  const { state } = commit;
  const { intent } = request;
  const onFee = judgeFee(state.policy, intent.chain, BigInt(ceiling) + ceilingOfOtherSteps(state, request));
  const circumstances = {
    kind: state.kindOf(intent.operation),
    spent: () => 0n,
    router: state.registry.routerOf(intent.chain),
    feeCounted: BigInt(ceiling),
    payees: state.payees,
  };
  const onEffects =
    purpose === 'bump' && !intent.step ? evaluate(state.policy, intent, circumstances) : undefined;
  const onDailyFees = isNeededToCancel ? undefined : judgeHigherFees(commit, request, BigInt(ceiling));
  // One operator approves a higher ceiling, so it may not be a sum that would need several.
  const [onQuorum] = judgeFeeQuorum(state.policy, intent.chain, {
    ...feeOf(intent),
    amountBaseUnits: ceiling,
  });
  const denied = onQuorum && ({ ...onQuorum, decision: 'deny' } as const);
  const verdict = strictest(
    [denied, onFee, onEffects && { ...onEffects, operators: undefined }, onDailyFees],
    onFee,
  );
  return intent.owner !== undefined && verdict.decision === 'allow'
    ? askForConnectToken("Only the operator lifts the fee ceiling of a connect token's request.")
    : verdict;
}

export function raiseDenied(verdict: Verdict, requestId: string): WaybillError {
  const isOverFeeLimit = verdict.rule === 'max_fee' || verdict.rule === 'fees_per_day';
  return denial(verdict, requestId, isOverFeeLimit ? 'fee_above_policy' : 'policy_denied');
}

/** Over stdio the caller's `maxFee` is the new approval, unless the request is the operator's to approve. */
export function raiseCeiling(
  engine: Engine,
  commit: Commit,
  request: Request,
  { purpose, idempotencyKey }: Replacement,
  ceiling: bigint,
  isNeededToCancel: boolean,
): Request {
  const { id, digest: intentDigest } = request;
  const pendingRaise = commit.state.pendingRaiseOf(request, commit.now);
  const isProposed = pendingRaise?.ceiling === `${ceiling}` && pendingRaise.purpose === purpose;
  if (isProposed && request.approver === 'operator') return request;
  // It would take the cancel's place in the inbox, even while the operator is approving that.
  if (pendingRaise?.purpose === 'cancel' && purpose === 'bump')
    throw notPending(request, "a cancel of it awaits the operator's approval");
  const expiresAt = new Date(commit.now + engine.parts.expiryMs.operator).toISOString();
  const raise: Raise = { intentDigest, ceiling: `${ceiling}`, purpose, idempotencyKey, expiresAt };
  const verdict = judgeRaise(commit, request, raise, isNeededToCancel);
  const proposed = commit.record(id, { type: 'CeilingProposed', raise, verdict });
  if (verdict.decision === 'deny') throw raiseDenied(verdict, id);
  if (proposed.approver === 'operator') return proposed;
  const digest = raiseDigest(raise);
  return commit.record(id, { type: 'CeilingApproved', digest, approval: { by: 'caller' } });
}
