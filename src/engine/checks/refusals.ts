import type { ErrorCode } from '../../core/error-codes.js';
import { WaybillError } from '../../core/errors.js';
import { ASK_AGAIN, NOTHING_SIGNED, SHOW_LIMITS, TELL_OPERATOR } from '../../core/next-step.js';
import { isCommitted } from '../../machines/context.js';
import type { RequestEvent } from '../../machines/events.js';
import { accepts, stageOf } from '../../machines/request.js';
import { isHalted } from '../../machines/steps.js';
import type { Verdict } from '../../policy/policy.js';
import type { Commit } from '../ledger/commit.js';
import type { Request } from '../state/archive.js';
import type { State } from '../state/state.js';

const SIMULATE_AGAIN = [NOTHING_SIGNED, ASK_AGAIN];

export function denial(
  { rule, reason = '' }: Verdict,
  requestId?: string,
  code: ErrorCode = 'policy_denied',
): WaybillError {
  return new WaybillError(code, {
    message: `Policy refuses this. ${reason}`,
    hint: [NOTHING_SIGNED, SHOW_LIMITS, 'Only the operator can raise a limit.'],
    rule,
    requestId,
  });
}

export function keyRetired(requestId?: string): WaybillError {
  return new WaybillError('idempotency_key_retired', {
    message: 'The account paid something that the journal does not know of, and it may have been this.',
    hint: [
      TELL_OPERATOR,
      'A person must check on chain whether it was paid. Use a new key only if it was not.',
    ],
    requestId,
  });
}

export function refuseAsRetired(commit: Commit, { id, intent, rowRequests = [] }: Request): void {
  // The rows that a payout has not opened hold no key yet, so a later payout would not know of them.
  const idempotencyKeys = (intent.rows ?? [])
    .slice(rowRequests.length)
    .flatMap((row) => (row.earlier ? [] : row.idempotencyKey));
  if (idempotencyKeys.length > 0) commit.act({ type: 'KeysRetired', idempotencyKeys });
  const { code, message } = keyRetired();
  commit.record(id, { type: 'Refused', code, message, mayHavePaid: true });
}

/** Why a request that ended unsigned cannot go on. */
function endedError({ id: requestId, state, failure, verdict, intent, uses }: Request): WaybillError {
  const hint = uses === 'nothing' ? 'Nothing was done. Its caller can ask again.' : SIMULATE_AGAIN;
  if (state === 'expired') {
    const message = `The simulation has expired: it was good until ${intent.expiresAt}.`;
    return new WaybillError('simulation_expired', { message, hint, requestId });
  }
  if (state === 'rejected') {
    return new WaybillError('request_rejected', {
      message: 'The operator rejected this request.',
      hint: [NOTHING_SIGNED, 'Do not ask for the same payment under another key.'],
      reason: failure?.message,
      requestId,
    });
  }
  if (!failure)
    return new WaybillError('request_cancelled', { message: 'The request was cancelled.', hint, requestId });
  if (failure.code === 'policy_denied') return denial(verdict, requestId);
  if (failure.code === 'idempotency_key_retired') return keyRetired(requestId);
  // Only Waybill's own errors end a request that is unsigned.
  return new WaybillError(failure.code as ErrorCode, { message: failure.message, hint, requestId });
}

/** Ends an unsigned request, which frees its key, or the remaining steps of a series. Then throws `error`. */
export function refuse(commit: Commit, request: Request, error: WaybillError, verdict?: Verdict): never {
  const { code, message } = error;
  if (isHalted(request)) commit.record(request.id, { type: 'CleanupDropped', code, message });
  else commit.record(request.id, { type: 'Refused', code, message, verdict });
  throw error;
}

export function assertNotEnded(request: Request): Request {
  if (request.settled && !isCommitted(request)) throw endedError(request);
  return request;
}

export function notPending({ id, state }: Request, why = `it is ${state}`): WaybillError {
  return new WaybillError('request_not_pending', {
    message: `That cannot be done to this request: ${why}.`,
    hint: 'Read its status for the next step.',
    requestId: id,
    state,
  });
}

/** Asks the request's machine, which also gives the reason for a refusal. */
export function assertAccepts(request: Request, type: RequestEvent['type']): void {
  if (!accepts(request, type)) throw notPending(request, stageOf(request).refusal);
}

export function assertDigest(expected: string, given: string, requestId: string): void {
  if (given === expected) return;
  throw new WaybillError('digest_mismatch', {
    message: 'The digest is not the one of this request.',
    hint: 'Nothing was approved. Read the request again, and give the digest that it shows.',
    requestId,
  });
}

export function assertNotFrozen({ frozen }: State): void {
  if (!frozen) return;
  throw new WaybillError('frozen', {
    message: `The home has been frozen since ${frozen.time}, so nothing new is signed.`,
    hint: [TELL_OPERATOR, 'An operator lifts it with `waybill unfreeze`. Then repeat the same call.'],
  });
}

export const quorumRaised = (): WaybillError =>
  new WaybillError('operator_required', {
    message: 'The policy now needs more operators than approved the payout.',
    hint: [NOTHING_SIGNED, 'Send the same rows again.'],
  });
