import { type FlowName, hasTag, stageOf } from '../../machines/request.js';
import type { Engine } from '../engine.js';
import { quorumOf } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import type { State } from '../state/state.js';
import type { Flow, Wait } from './flow.js';
import { manualFlow, seriesFlow, transactionFlow } from './lane.js';
import { messageFlow } from './message.js';
import { payoutFlow } from './payout.js';
import { planFlow } from './plan.js';
import { serviceFlow } from './service.js';

/** Each machine with the I/O that drives it. */
export const FLOWS: Record<FlowName, Flow> = {
  transaction: transactionFlow,
  series: seriesFlow,
  plan: planFlow,
  manual: manualFlow,
  service: serviceFlow,
  purchase: messageFlow,
  signature: messageFlow,
  payout: payoutFlow,
  // Only its operators move it.
  change: { advance: async () => undefined },
};

/** Whether the engine advances the request with no further call. */
export const isUnderway = (request: Request): boolean =>
  hasTag(request, 'committed') || (hasTag(request, 'ready') && !request.intent.step);

/** Why a request that is not settled is waiting, as far as this process knows. */
export function waitOf(engine: Engine, state: State, request: Request): Wait | undefined {
  const { wait } = stageOf(request);
  if (!wait) return undefined;
  const explained = FLOWS[request.flow].explain?.(engine, state, request, wait) ?? { reason: wait };
  const quorum = quorumOf(state, request);
  return quorum ? { ...explained, quorum } : explained;
}
