import type { WaybillError } from '../../core/errors.js';
import { isAcknowledged, isInDoubt } from '../../core/outcomes.js';
import { decisiveOf, isPlan } from '../../core/plan.js';
import { isAction } from '../../core/service.js';
import { attemptOf, awaitsTrial, isSigned, suspectsOf } from '../../machines/context.js';
import { dueStep } from '../../machines/steps.js';
import type { Engine } from '../engine.js';
import { isOffered } from '../lanes/examine.js';
import { awaitsConfirmations } from '../lanes/resting.js';
import { isCancelling, price } from '../signing/re-sign.js';
import { seriesAhead, transactionOf } from '../signing/steps.js';
import type { Request } from '../state/archive.js';
import { laneRefOf, type State } from '../state/state.js';

export type WaitReason =
  | 'execution'
  | 'operator'
  | 'possible_duplicate'
  | 'signing'
  | 'signing_by_hand'
  | 'earlier_steps'
  | 'frozen'
  | 'nonce_drift'
  | 'held'
  | 'lane_blocked'
  | 'queued'
  | 'send_unconfirmed'
  | 'underpriced'
  | 'unfunded'
  | 'rival'
  | 'refused'
  | 'nonce_gap'
  | 'receipt'
  | 'ceiling_reached'
  | 'abandoned'
  | 'block'
  | 'confirmations'
  | 'effect_unseen'
  | 'finality'
  | 'no_finality'
  | 'nodes_disagree'
  | 'outside_signer'
  | 'service'
  | 'back_end'
  | 'service_answer';

export interface Wait {
  reason: WaitReason;
  /** For `lane_blocked`: what stopped the last pass over the lane, or its signing of this request. */
  cause?: WaybillError;
}

function whyUnsigned(state: State, request: Request): WaitReason {
  if (state.frozen) return 'frozen';
  if (state.lane(laneRefOf(request.intent))?.drift !== undefined) return 'nonce_drift';
  if (request.signedSteps) return 'signing';
  if (suspectsOf(request).length > 0) return 'possible_duplicate';
  if (request.state === 'approved' && seriesAhead(state, request)) return 'earlier_steps';
  if (request.state === 'approved') return request.byHand ? 'signing_by_hand' : 'signing';
  return request.approver === 'operator' && request.asked ? 'operator' : 'execution';
}

function whyUnmined(engine: Engine, state: State, request: Request): WaitReason {
  const ref = laneRefOf(request.intent);
  const { nonce = 0 } = request;
  const { counts, gap, probed } = engine.memory(ref);
  const mined = counts?.mined;
  const reply = attemptOf(request, request.current)?.reply;
  if ((mined !== undefined && nonce < mined) || reply?.kind === 'nonce_used') return 'receipt';
  if (gap !== undefined && gap === mined && nonce > gap && !isOffered(state.signedRequests(ref), gap))
    return 'nonce_gap';
  if (!reply) return state.frozen && awaitsTrial(request) ? 'frozen' : 'queued';
  const outOfRoom = () =>
    engine.drivers.has(ref.chain) &&
    'needs' in
      price(engine, state, request, {
        purpose: isCancelling(request) ? 'cancel' : 'bump',
        sparesCancel: true,
      });
  const waited = probed.height - (request.attempts[0]?.height ?? 0);
  const overdue =
    request.attempts.length > 1 ||
    waited >= (engine.drivers.get(ref.chain)?.info.bumpAfterBlocks ?? Infinity);
  if (isAcknowledged(reply)) return overdue && outOfRoom() ? 'ceiling_reached' : 'block';
  if (reply.kind === 'underpriced') return outOfRoom() ? 'ceiling_reached' : 'underpriced';
  return reply.kind === 'unfunded' || reply.kind === 'rival' || reply.kind === 'refused'
    ? reply.kind
    : 'send_unconfirmed';
}

function whyPlanWaits({ intent, sent }: Request): WaitReason {
  const stages = decisiveOf(intent, sent).map(({ stage }) => stage);
  if (stages.includes('confirmed')) return 'finality';
  if (stages.includes('included')) return 'confirmations';
  return stages.length > 0 ? 'block' : 'outside_signer';
}

function whyActionWaits(state: State, request: Request): WaitReason {
  if (request.handover) return 'service_answer';
  if (state.frozen) return 'frozen';
  return request.state === 'approved' ? 'back_end' : 'operator';
}

/** Why a request that is not settled is waiting, as far as this process knows. */
export function waitOf(engine: Engine, state: State, request: Request): Wait | undefined {
  if (request.settled) return undefined;
  if (isAction(request.intent)) return { reason: whyActionWaits(state, request) };
  if (isPlan(request.intent)) return { reason: whyPlanWaits(request) };
  if (request.signedSteps && dueStep(request) === undefined) {
    const open = state.request(request.signedSteps.findLast(({ settled }) => !settled)?.requestId);
    const pending = transactionOf(state, request);
    const step = pending === request ? open : pending;
    return step ? waitOf(engine, state, step) : { reason: 'finality' };
  }
  const memory = engine.memory(laneRefOf(request.intent));
  const fault = memory.obstacle ?? memory.faults.get(request.id);
  // It was written for the call that failed, which may have been another request's, and may have signed nothing.
  const cause = fault?.with({
    requestId: undefined,
    hint: isSigned(request) ? fault.hint.replace('Nothing was signed. ', '') : fault.hint,
  });
  const blocked = cause && ({ reason: 'lane_blocked', cause } as const);
  if (request.handover)
    return blocked ?? { reason: request.state === 'approved' ? 'outside_signer' : 'service' };
  if (request.nonce === undefined) {
    const reason = whyUnsigned(state, request);
    return (reason === 'signing' && blocked) || { reason };
  }
  if (state.pendingRaiseOf(request, engine.clock.now())) return { reason: 'operator' };
  if (blocked) return blocked;
  if (memory.disputed.has(request.id)) return { reason: 'nodes_disagree' };
  if (isInDoubt(request.inclusion)) return { reason: 'effect_unseen' };
  if (request.inclusion) {
    if (awaitsConfirmations(request)) return { reason: 'confirmations' };
    return { reason: memory.lacksFinality ? 'no_finality' : 'finality' };
  }
  if (request.held) return { reason: 'held' };
  return { reason: request.abandoned ? 'abandoned' : whyUnmined(engine, state, request) };
}
