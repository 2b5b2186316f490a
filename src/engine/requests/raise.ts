import type { WaybillError } from '../../core/errors.js';
import { type Raise, raiseDigest } from '../../core/intent.js';
import { askForToken } from '../../policy/budget.js';
import { evaluate, judgeFee } from '../../policy/evaluate.js';
import type { Verdict } from '../../policy/policy.js';
import type { Engine } from '../engine.js';
import type { Tx } from '../ledger/draft.js';
import type { Request } from '../replay/archive.js';
import { denial } from './refusals.js';
import type { Replacement } from './replace.js';
import { ceilingOfOtherSteps } from './steps.js';

/** The amount already counts as spent, so the daily limit has no say. A cancel or a step answers to the fee limit alone. */
export function judgeRaise(
  { state }: Pick<Tx, 'state'>,
  request: Request,
  { ceiling, purpose }: Raise,
): Verdict {
  const { intent } = request;
  const onFee = judgeFee(state.policy, intent.chain, BigInt(ceiling) + ceilingOfOtherSteps(state, request));
  const verdict =
    purpose === 'cancel' || intent.step || onFee.decision === 'deny'
      ? onFee
      : evaluate(state.policy, intent, () => 0n);
  return intent.owner !== undefined && verdict.decision === 'allow'
    ? askForToken("Only the operator lifts the fee ceiling of a connect token's request.")
    : verdict;
}

export const raiseDenied = (verdict: Verdict, requestId: string): WaybillError =>
  denial(verdict, requestId, verdict.rule === 'max_fee' ? 'fee_above_policy' : 'policy_denied');

/** Over stdio the caller's `maxFee` is the new approval, unless the request is the operator's to approve. */
export function raiseCeiling(
  engine: Engine,
  tx: Tx,
  request: Request,
  { purpose, idempotencyKey }: Replacement,
  ceiling: bigint,
): Request {
  const { id } = request;
  const proposal = tx.state.standingProposal(request, tx.now);
  const standing = proposal?.ceiling === `${ceiling}` && proposal.purpose === purpose;
  if (standing && request.approver === 'operator') return request;
  const expiresAt = new Date(tx.now + engine.parts.expiryMs.operator).toISOString();
  const raise: Raise = {
    intentDigest: request.digest,
    ceiling: `${ceiling}`,
    purpose,
    idempotencyKey,
    expiresAt,
  };
  const verdict = judgeRaise(tx, request, raise);
  const proposed = tx.record(id, { type: 'CeilingProposed', raise, verdict });
  if (verdict.decision === 'deny') throw raiseDenied(verdict, id);
  if (proposed.approver === 'operator') return proposed;
  return tx.record(id, { type: 'CeilingApproved', digest: raiseDigest(raise), approval: { by: 'caller' } });
}
