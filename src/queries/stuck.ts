import { type Engine, type State, type WaitReason, waitOf } from '../engine/index.js';

const STUCK_AFTER_MS = 5 * 60_000;

/** Waiting will not fix these. */
const NEEDS_A_PERSON: WaitReason[] = ['nonce_drift', 'unfunded', 'ceiling_reached', 'no_finality'];

/** These are slow by nature, or a person already knows of them. */
const NEVER_STUCK: WaitReason[] = [
  'operator',
  'outside_signer',
  'confirmations',
  'finality',
  'abandoned',
  'caller',
  'signature_use',
  'delivery',
  'rows',
];

/** Approved requests that will not finish by themselves, or have taken too long. */
export function stuckRequests(engine: Engine, state: State) {
  const nowMs = engine.clock.now();
  return state.openRequests().flatMap((request) => {
    if (request.state === 'simulated' || request.intent.step || request.flow === 'plan') return [];
    const wait = waitOf(engine, state, request);
    if (!wait || NEVER_STUCK.includes(wait.reason)) return [];
    // From the first signature, since resending and bumping would keep a later time fresh for ever.
    const since = Date.parse(request.revalidation?.at ?? request.updatedAt);
    return NEEDS_A_PERSON.includes(wait.reason) || nowMs - since >= STUCK_AFTER_MS ? { request, wait } : [];
  });
}
