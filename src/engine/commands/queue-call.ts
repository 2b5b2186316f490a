import { WaybillError } from '../../core/errors.js';
import { type Intent, intentDigest, type Operation } from '../../core/intent.js';
import { NO_ACCOUNT } from '../../core/plan.js';
import { type ActionCall, NO_CHAIN } from '../../core/service.js';
import type { Actor } from '../../journal/line.js';
import type { Verdict } from '../../policy/policy.js';
import { admitRequest } from '../checks/admission.js';
import { type Asked, duplicateOf } from '../checks/idempotency.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import type { Opened } from './open.js';

export interface ActionDraft {
  operation: Operation;
  call: ActionCall;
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

export const askedFor = (actor: Actor, { operation, idempotencyKey }: ActionDraft): Asked => ({
  accountId: NO_ACCOUNT,
  chain: NO_CHAIN,
  operation,
  idempotencyKey,
  owner: actor.token,
});

/** Under the lock. One that rests on a grant is approved at once, and any other awaits an operator. */
export function openAction(engine: Engine, commit: Commit, actor: Actor, draft: ActionDraft): Opened {
  const asked = askedFor(actor, draft);
  const duplicate = duplicateOf(commit.state, asked, commit.now);
  if (duplicate) return { request: duplicate, deduplicated: true };
  const { call, summary, warnings = [] } = draft;
  if (!call.grant && commit.state.operators.size === 0) {
    throw new WaybillError('operator_required', {
      message: 'This needs an operator to approve it, and the home has none.',
      hint: 'Nothing was queued. The user becomes the operator with `waybill operator init`.',
    });
  }
  const { requestId, idempotencyKey } = admitRequest(engine, commit, asked);
  const intent: Intent = {
    ...asked,
    requestId,
    idempotencyKey,
    lane: { signer: NO_ACCOUNT, epoch: 0 },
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
  const request = commit.record(
    requestId,
    call.grant
      ? { type: 'Approved', digest, approval: { by: 'caller' } }
      : { type: 'OperatorAsked', verdict: ASK },
  );
  return { request, deduplicated: false };
}

export const queueAction = (engine: Engine, actor: Actor, draft: ActionDraft): Promise<Opened> =>
  engine.ledger.commit(actor, (commit) => openAction(engine, commit, actor, draft));
