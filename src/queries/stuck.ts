import {
  type Engine,
  type Request,
  type State,
  type Wait,
  type WaitReason,
  waitOf,
} from '../engine/index.js';

const STUCK_AFTER_MS = 5 * 60_000;

/** Waiting will not mend these. */
const NEEDS_A_PERSON: ReadonlySet<WaitReason> = new Set([
  'nonce_drift',
  'unfunded',
  'ceiling_reached',
  'no_finality',
] as const);

/** Slow by nature, or already in somebody's hands. */
const TAKES_ITS_TIME: ReadonlySet<WaitReason> = new Set([
  'operator',
  'outside_signer',
  'confirmations',
  'finality',
  'abandoned',
] as const);

/** Approved requests that will not finish by themselves, or have been too long about it. */
export function stuckRequests(engine: Engine, state: State): { request: Request; wait: Wait }[] {
  const nowMs = engine.clock.now();
  return state.openRequests().flatMap((request) => {
    if (request.state === 'simulated' || request.intent.step || request.flow === 'plan') return [];
    const wait = waitOf(engine, state, request);
    if (!wait || TAKES_ITS_TIME.has(wait.reason)) return [];
    // From the first signature, since resending and bumping would keep a later time fresh for ever.
    const since = Date.parse(request.revalidation?.at ?? request.updatedAt);
    return NEEDS_A_PERSON.has(wait.reason) || nowMs - since >= STUCK_AFTER_MS ? { request, wait } : [];
  });
}
