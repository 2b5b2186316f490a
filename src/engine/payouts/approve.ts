import { accepts } from '../../machines/request.js';
import { liveRequest } from '../checks/expiry.js';
import { judge } from '../checks/policy.js';
import { assertNotFrozen } from '../checks/refusals.js';
import type { Commit } from '../ledger/commit.js';
import { isApproved } from '../signing/sign.js';
import type { Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';

/** A corrected file takes the place of its caller's earlier one, so that nobody approves the old amounts. */
function supersede(commit: Commit, { seq, intent, askedBy }: Request): void {
  const keys = new Set(intent.rows?.map(({ idempotencyKey }) => idempotencyKey));
  for (const other of commit.state.openRequests()) {
    const isOlder = other.seq < seq && other.state === 'simulated';
    const isOwn = other.intent.owner === intent.owner && other.askedBy.kind === askedBy.kind;
    if (isOlder && isOwn && other.intent.rows?.some((row) => row.simulated && keys.has(row.idempotencyKey)))
      commit.record(other.id, { type: 'Cancelled' });
  }
}

/** Under the lock: the caller's digest approves a payout, unless policy, asked again now, wants the operator. */
export function executePayout(commit: Commit, requestId: string): Request {
  const payout = liveRequest(commit, requestId);
  if (!accepts(payout, 'Approved') || payout.asked) return payout;
  if (payout.approver === 'caller') assertNotFrozen(commit.state);
  const verdict =
    payout.approver === 'caller' ? judge(commit, payout.intent, payout.intent.block) : payout.verdict;
  if (isApproved(commit, payout, verdict, { approve: true }))
    commit.record(payout.id, { type: 'Approved', digest: payout.digest, approval: { by: 'caller' } });
  supersede(commit, payout);
  return requestOf(commit.state, payout.id);
}
