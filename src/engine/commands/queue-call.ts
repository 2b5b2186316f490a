import { WaybillError } from '../../core/errors.js';
import { type Intent, intentDigest, NONE, type Operation } from '../../core/intent.js';
import type { ServiceCall } from '../../core/service.js';
import type { Actor } from '../../journal/line.js';
import type { Verdict } from '../../policy/policy.js';
import { admitRequest } from '../checks/admission.js';
import { type Asked, duplicateOf } from '../checks/idempotency.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import type { State } from '../state/state.js';
import type { Opened } from './open.js';

export interface CallDraft {
  operation: Operation;
  call: ServiceCall;
  summary: string;
  warnings?: string[];
  idempotencyKey?: string;
}

const ASK: Verdict = { decision: 'ask', rule: 'action', reason: 'An operator approves every such action.' };
const GRANTED: Verdict = {
  decision: 'allow',
  rule: 'grant',
  reason: 'It is within what an operator granted.',
};

export const askedOfCall = (actor: Actor, { operation, idempotencyKey }: CallDraft): Asked => ({
  accountId: NONE,
  chain: NONE,
  operation,
  idempotencyKey,
  owner: actor.token,
});

/** Under the lock. A call that names a grant is approved at once, and any other awaits an operator. */
function openCall(engine: Engine, commit: Commit, draft: CallDraft): Opened {
  const asked = askedOfCall(commit.actor, draft);
  const duplicate = duplicateOf(commit.state, asked, commit.now);
  if (duplicate) return { request: duplicate, deduplicated: true };
  const { call, summary, warnings = [] } = draft;
  if (!call.grant && commit.state.operators.size === 0) {
    throw new WaybillError('operator_required', {
      message: 'This needs an operator to approve it, and the home has none.',
      hint: 'Nothing was queued. The user becomes the operator with `waybill operator init`.',
    });
  }
  const { requestId, idempotencyKey } = admitRequest(engine, commit, asked, {});
  const intent: Intent = {
    ...asked,
    requestId,
    idempotencyKey,
    lane: { signer: NONE, epoch: 0 },
    call,
    fees: {},
    outflows: [],
    completeness: 'complete',
    warnings,
    summary,
    block: { number: 0, hash: '', timestamp: 0 },
    simulatedAt: new Date(commit.now).toISOString(),
    expiresAt: new Date(commit.now + engine.parts.expiryMs[call.grant ? 'caller' : 'operator']).toISOString(),
  };
  const digest = intentDigest(intent);
  commit.record(requestId, { type: 'Simulated', intent, digest, verdict: call.grant ? GRANTED : ASK });
  const request = call.grant
    ? commit.record(requestId, { type: 'Approved', digest, approval: { by: 'caller' } })
    : commit.record(requestId, { type: 'OperatorAsked', verdict: ASK });
  return { request, deduplicated: false };
}

/** `objection` runs under the lock. If it gives anything, that is returned and nothing is opened. */
export function queueCall<Objection = never>(
  engine: Engine,
  actor: Actor,
  draft: CallDraft,
  objection?: (state: State, nowMs: number) => Objection | undefined,
): Promise<Opened | Objection> {
  return engine.ledger.commit(
    actor,
    (commit) => objection?.(commit.state, commit.now) ?? openCall(engine, commit, draft),
  );
}
