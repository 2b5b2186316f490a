import type { ErrorCode } from '../../core/error-codes.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { isAcknowledged } from '../../core/outcomes.js';
import { awaitsTrial, isSigned } from '../../machines/context.js';
import { hasTag, stageOf } from '../../machines/request.js';
import type { StageWait } from '../../machines/states.js';
import { dueStep, pendingStep } from '../../machines/steps.js';
import type { Engine } from '../engine.js';
import { advance } from '../lanes/advance.js';
import { isNonceOffered } from '../lanes/examine.js';
import { isCancelling, price } from '../signing/re-sign.js';
import { seriesAhead } from '../signing/steps.js';
import { currentAttempt, type Request } from '../state/archive.js';
import { laneRefOf, type State } from '../state/state.js';
import type { Flow, Wait, WaitReason } from './flow.js';

function whyUnmined(engine: Engine, state: State, request: Request): WaitReason {
  const ref = laneRefOf(request.intent);
  const { nonce = 0 } = request;
  const { counts, gap, probed } = engine.memory(ref);
  const mined = counts?.mined;
  const reply = currentAttempt(request)?.reply;
  if ((mined !== undefined && nonce < mined) || reply?.kind === 'nonce_used') return 'receipt';
  if (gap !== undefined && gap === mined && nonce > gap && !isNonceOffered(state.signedRequests(ref), gap))
    return 'nonce_gap';
  if (!reply) return state.frozen && awaitsTrial(request) ? 'frozen' : 'queued';
  const driver = engine.drivers.get(ref.chain);
  const purpose = isCancelling(request) ? 'cancel' : 'bump';
  const outOfRoom = () => driver && 'needs' in price(engine, state, request, { purpose, sparesCancel: true });
  const waited = probed.height - (request.attempts[0]?.height ?? 0);
  const overdue = request.attempts.length > 1 || waited >= (driver?.info.bumpAfterBlocks ?? Infinity);
  if (isAcknowledged(reply)) return overdue && outOfRoom() ? 'ceiling_reached' : 'block';
  if (reply.kind === 'underpriced') return outOfRoom() ? 'ceiling_reached' : 'underpriced';
  const { kind } = reply;
  return kind === 'unfunded' || kind === 'rival' || kind === 'refused' ? kind : 'send_unconfirmed';
}

const REASON_OF_FAULT: Partial<Record<ErrorCode, WaitReason>> = {
  signer_unavailable: 'signer',
  signer_refused: 'signer',
  fee_above_ceiling: 'fees',
};

/** What stopped this process's last pass over the request's lane, if anything did. */
export function blockageOf(engine: Engine, request: Request): Wait | undefined {
  const memory = engine.memory(laneRefOf(request.intent));
  const fault = memory.lastError ?? memory.faults.get(request.id);
  if (!fault) return undefined;
  // The fault may come from another request's call, so drop its "Nothing was signed" if this one is signed.
  const hint = fault.next.filter((advice) => advice !== NOTHING_SIGNED || !isSigned(request));
  const awaitsSignature = !isSigned(request) || dueStep(request) !== undefined;
  const reason = (awaitsSignature && REASON_OF_FAULT[fault.code]) || 'lane_blocked';
  return { reason, cause: fault.with({ requestId: undefined, hint }) };
}

export function whyUnsigned(
  engine: Engine,
  state: State,
  request: Request,
  wait: StageWait,
): Wait | undefined {
  if (state.frozen) return { reason: 'frozen' };
  if (state.lane(laneRefOf(request.intent))?.drift !== undefined) return { reason: 'nonce_drift' };
  if (wait !== 'signing') return undefined;
  if (seriesAhead(state, request)) return { reason: 'earlier_steps' };
  const isRemote = state.accounts.get(request.intent.accountId)?.signer !== undefined;
  return blockageOf(engine, request) ?? (isRemote ? { reason: 'signer' } : undefined);
}

export const transactionFlow = {
  advance: (engine, { intent }, pass) => pass ?? advance(engine, laneRefOf(intent)),
  explain(engine, state, request, wait) {
    if (hasTag(request, 'unsigned')) return whyUnsigned(engine, state, request, wait);
    if (state.pendingRaiseOf(request, engine.clock.now())) return { reason: 'operator' };
    const { disputed, lacksFinality } = engine.memory(laneRefOf(request.intent));
    const blockage = blockageOf(engine, request);
    if (blockage) return blockage;
    if (disputed.has(request.id)) return { reason: 'nodes_disagree' };
    if (wait === 'finality' && lacksFinality) return { reason: 'no_finality' };
    return wait === 'queued' || wait === 'block' ? { reason: whyUnmined(engine, state, request) } : undefined;
  },
} satisfies Flow;

/** Each step is a transaction on the same lane, so a series waits for whatever its open step does. */
export const seriesFlow: Flow = {
  advance: transactionFlow.advance,
  explain(engine, state, request, wait) {
    const { signedSteps } = request;
    if (!signedSteps) return whyUnsigned(engine, state, request, wait);
    if (dueStep(request) !== undefined)
      return whyUnsigned(engine, state, request, 'signing') ?? { reason: 'signing' };
    const open = pendingStep(request) ?? signedSteps.findLast(({ settled }) => !settled);
    const step = state.request(open?.requestId);
    const reason = step && stageOf(step).wait;
    return reason && (transactionFlow.explain(engine, state, step, reason) ?? { reason });
  },
};

/** A pass over the lane looks for the effect of what the person signs. */
export const manualFlow: Flow = {
  advance: transactionFlow.advance,
  explain: (engine, state, request, wait) =>
    request.handover ? blockageOf(engine, request) : whyUnsigned(engine, state, request, wait),
};
