import type { Actor } from '../../journal/line.js';
import { isCommitted, isSigned } from '../../machines/context.js';
import { accepts, signsMessage } from '../../machines/request.js';
import { assertDecidable } from '../checks/duplicates.js';
import { liveRequest } from '../checks/expiry.js';
import { assertDigest, assertNotEnded, assertNotFrozen, notPending } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { executePayout } from '../payouts/approve.js';
import { sign } from '../signing/sign.js';
import type { Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';
import { current, deliver, NO_WAIT, status, type WaitOptions, waitFor } from './status.js';

export const awaitsOperator = (request: Request): boolean =>
  request.state === 'simulated' && request.approver === 'operator' && !request.intent.step;

function askOperator(commit: Commit, requestId: string): Request {
  const request = liveRequest(commit, requestId);
  return awaitsOperator(request) && !request.asked
    ? commit.record(request.id, { type: 'OperatorAsked', verdict: request.verdict })
    : request;
}

/** Takes a simulated request as far as it may go. Repeating it, at any point, returns the same request. */
export async function execute(
  engine: Engine,
  actor: Actor,
  requestId: string,
  digest: string,
  waitOptions: WaitOptions,
): Promise<Request> {
  let request = await current(engine, requestId);
  assertDigest(request.digest, digest, request.id);
  if (isCommitted(assertNotEnded(request)) || request.uses !== 'account' || signsMessage(request))
    return status(engine, request.id, waitOptions);
  if (request.intent.rows) {
    const payout = await engine.ledger.commit(actor, (commit) => executePayout(engine, commit, requestId));
    return isCommitted(payout) ? status(engine, requestId, waitOptions) : payout;
  }
  if (awaitsOperator(request))
    request = await engine.ledger.commit(actor, (commit) => askOperator(commit, requestId));
  else request = await sign(engine, actor, request, { approve: true });
  if (isSigned(request)) return deliver(engine, request, waitOptions);
  await engine.read((state) => assertDecidable(state, request));
  return request.state === 'approved' ? waitFor(engine, request, waitOptions) : request;
}

// The same steps one at a time, for maintenance. Each may be repeated.

function assertOneStep(request: Request): void {
  if (signsMessage(request)) throw notPending(request, 'it is a message, which is not signed by hand');
  if (request.intent.rows) throw notPending(request, 'it is a payout, which is not signed by hand');
  if (request.intent.steps) throw notPending(request, 'it has several steps, which are not signed by hand');
}

export function approveByHand(
  engine: Engine,
  actor: Actor,
  requestId: string,
  digest: string,
): Promise<Request> {
  return engine.ledger.commit(actor, (commit) => {
    assertDigest(requestOf(commit.state, requestId).digest, digest, requestId);
    assertOneStep(requestOf(commit.state, requestId));
    const request = askOperator(commit, requestId);
    assertDecidable(commit.state, request);
    if (!accepts(request, 'Approved') || awaitsOperator(request)) return request;
    return commit.record(request.id, { type: 'Approved', digest, approval: { by: 'caller' }, byHand: true });
  });
}

export async function signByHand(engine: Engine, actor: Actor, requestId: string): Promise<Request> {
  const request = assertNotEnded(await current(engine, requestId));
  if (request.handover || request.uses !== 'account')
    throw notPending(request, 'somebody else carries it out');
  assertOneStep(request);
  if (request.state === 'simulated') throw notPending(request, 'it has not been approved');
  return accepts(request, 'Signed') ? sign(engine, actor, request, { hold: true }) : request;
}

export async function broadcastByHand(
  engine: Engine,
  actor: Actor,
  requestId: string,
  waitOptions: WaitOptions,
): Promise<Request> {
  const request = await engine.ledger.commit(actor, (commit) => {
    const signed = liveRequest(commit, requestId);
    if (!isSigned(signed)) throw notPending(signed, 'it has not been signed');
    if (signsMessage(signed)) throw notPending(signed, 'it is a message, which is not broadcast');
    // If it has expired, the next pass cancels it on chain.
    if (!accepts(signed, 'Released') || commit.state.isExpired(signed, commit.now)) return signed;
    assertNotFrozen(commit.state);
    return commit.record(signed.id, { type: 'Released' });
  });
  return deliver(engine, await status(engine, request.id, NO_WAIT), waitOptions);
}
