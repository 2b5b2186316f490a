import type { Row } from '../../core/intent.js';
import { accepts } from '../../machines/request.js';
import { liveRequest } from '../checks/expiry.js';
import { judge } from '../checks/policy.js';
import { assertNotFrozen } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { isApproved } from '../signing/sign.js';
import type { Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';

/** A corrected file takes the place of its caller's earlier one, so that nobody approves the old amounts. */
function supersede(engine: Engine, commit: Commit, { seq, intent, askedBy }: Request): void {
  const invoiceIn = ({ idempotencyKey, operation }: Row) => `${operation.to} ${idempotencyKey}`;
  const invoices = new Set(intent.rows?.map(invoiceIn));
  for (const other of commit.state.openRequests()) {
    const isOwn = other.intent.owner === intent.owner && other.askedBy.kind === askedBy.kind;
    if (
      !isOwn ||
      other.seq >= seq ||
      other.state !== 'simulated' ||
      other.approver !== 'operator' ||
      !other.intent.rows?.some((row) => row.simulated && invoices.has(invoiceIn(row)))
    )
      continue;
    commit.record(other.id, { type: 'Cancelled' });
    if (other.asked)
      engine.parts.report(
        `Payout ${other.id}, which awaited the operator, is cancelled: a newer one has some of its invoices.`,
      );
  }
}

/** Under the lock: the caller's digest approves a payout, unless policy, asked again now, wants the operator. */
export function executePayout(engine: Engine, commit: Commit, requestId: string): Request {
  const payout = liveRequest(commit, requestId);
  if (!accepts(payout, 'Approved') || payout.asked) return payout;
  if (payout.approver === 'caller') assertNotFrozen(commit.state);
  const verdict =
    payout.approver === 'caller' ? judge(commit, payout.intent, payout.intent.block) : payout.verdict;
  if (isApproved(commit, payout, verdict, { approve: true }))
    commit.record(payout.id, { type: 'Approved', digest: payout.digest, approval: { by: 'caller' } });
  supersede(engine, commit, payout);
  return requestOf(commit.state, payout.id);
}
