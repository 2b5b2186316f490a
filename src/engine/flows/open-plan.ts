import { type Intent, intentDigest, NONE } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import type { PlanDraft } from '../../core/plan.js';
import type { Actor } from '../../journal/line.js';
import type { Verdict } from '../../policy/policy.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import type { Request } from '../state/archive.js';
import { assertMayAsk } from '../state/owners.js';

// A person may take hours to sign.
const OPEN_MS = 24 * 60 * 60_000;

const VERDICT: Verdict = {
  decision: 'allow',
  rule: 'plan',
  reason: 'Another wallet decides whether to sign it.',
};

/**
 * Open plans are capped, to leave room for payments. At the cap, the owner with the most unsent plans loses its oldest,
 * so one connect token cannot push out another's. A plan that is closed early can still be tracked.
 */
function makeRoom(commit: Commit): void {
  const open = commit.state.openRequests().filter(({ flow }) => flow === 'plan');
  if (open.length < LIMITS.openPlans) return;
  const unsent = open.filter(({ state, handover }) => state === 'approved' && handover);
  const [oldest] = [...new Set(unsent.map(({ intent }) => intent.owner))]
    .map((owner) => unsent.filter(({ intent }) => intent.owner === owner))
    .reduce((most, each) => (each.length > most.length ? each : most), []);
  if (oldest) commit.record(oldest.id, { type: 'Lapsed' });
}

export function recordPlan(
  engine: Engine,
  commit: Commit,
  draft: PlanDraft & Pick<Intent, 'owner'>,
): Request {
  makeRoom(commit);
  const after = (ms: number) => new Date(commit.now + ms).toISOString();
  const requestId = engine.parts.newId();
  const intent: Intent = {
    ...draft,
    requestId,
    accountId: NONE,
    fees: {},
    simulatedAt: after(0),
    expiresAt: after(engine.parts.expiryMs.caller),
  };
  const digest = intentDigest(intent);
  commit.record(requestId, { type: 'Simulated', intent, digest, verdict: VERDICT });
  commit.record(requestId, { type: 'Approved', digest, approval: { by: 'caller' }, byHand: true });
  return commit.record(requestId, { type: 'HandedOver', until: after(OPEN_MS) });
}

/** A plan is on disk before its transactions are shown. */
export const handOverPlan = (engine: Engine, actor: Actor, draft: PlanDraft): Promise<Request> =>
  engine.ledger.commit(actor, (commit) => {
    assertMayAsk(commit.state, actor.token, { chain: draft.chain }, commit.now);
    return recordPlan(engine, commit, { ...draft, owner: actor.token });
  });
