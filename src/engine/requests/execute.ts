import { NO_ACCOUNT } from '../../core/plan.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted, isSigned } from '../../machines/context.js';
import type { Engine } from '../engine.js';
import type { Tx } from '../ledger/draft.js';
import { requestOf } from '../lookup.js';
import type { Request } from '../replay/archive.js';
import { assertDecidable } from './duplicates.js';
import { liveRequest } from './expiry.js';
import { AT_ONCE, current, deliver, type Patience, status, waitFor } from './follow.js';
import { assertDigest, assertNotEnded, assertNotFrozen, notPending } from './refusals.js';
import { sign } from './sign.js';

export const awaitsOperator = (request: Request): boolean =>
  request.state === 'simulated' && request.approver === 'operator' && !request.intent.step;

function askOperator(tx: Tx, requestId: string): Request {
  const request = liveRequest(tx, requestId);
  return awaitsOperator(request) && !request.asked
    ? tx.record(request.id, { type: 'OperatorAsked', verdict: request.verdict })
    : request;
}

/** Takes a simulated request as far as it may go. Repeating it, at any point, returns the same request. */
export async function execute(
  engine: Engine,
  actor: Actor,
  requestId: string,
  digest: string,
  patience: Patience,
): Promise<Request> {
  let request = await current(engine, requestId);
  assertDigest(request.digest, digest, request.id);
  if (isCommitted(assertNotEnded(request)) || request.intent.accountId === NO_ACCOUNT)
    return status(engine, request.id, patience);
  if (awaitsOperator(request))
    request = await engine.ledger.commit(actor, (tx) => askOperator(tx, requestId));
  else request = await sign(engine, actor, request, { approve: true });
  if (isSigned(request)) return deliver(engine, request, patience);
  await engine.ledger.read((state) => assertDecidable(state, request));
  return request.state === 'approved' ? waitFor(engine, request, patience) : request;
}

// The same steps one at a time, for maintenance. Each may be repeated.

function assertOneStep(request: Request): void {
  if (request.intent.steps) throw notPending(request, 'it has several steps, which are not signed by hand');
}

export function approveByHand(
  engine: Engine,
  actor: Actor,
  requestId: string,
  digest: string,
): Promise<Request> {
  return engine.ledger.commit(actor, (tx) => {
    assertDigest(requestOf(tx.state, requestId).digest, digest, requestId);
    assertOneStep(requestOf(tx.state, requestId));
    const request = askOperator(tx, requestId);
    assertDecidable(tx.state, request);
    if (request.state !== 'simulated' || awaitsOperator(request)) return request;
    return tx.record(request.id, { type: 'Approved', digest, approval: { by: 'caller' }, byHand: true });
  });
}

export async function signByHand(engine: Engine, actor: Actor, requestId: string): Promise<Request> {
  const request = assertNotEnded(await current(engine, requestId));
  if (request.errand || request.intent.accountId === NO_ACCOUNT)
    throw notPending(request, 'somebody else carries it out');
  assertOneStep(request);
  if (request.state === 'simulated') throw notPending(request, 'it has not been approved');
  return request.state === 'approved' ? sign(engine, actor, request, { hold: true }) : request;
}

export async function broadcastByHand(
  engine: Engine,
  actor: Actor,
  requestId: string,
  patience: Patience,
): Promise<Request> {
  const request = await engine.ledger.commit(actor, (tx) => {
    const signed = liveRequest(tx, requestId);
    if (!isSigned(signed)) throw notPending(signed, 'it has not been signed');
    // One that has expired is cancelled on chain by the pass that follows.
    if (!signed.held || tx.state.isExpired(signed, tx.now)) return signed;
    assertNotFrozen(tx.state);
    return tx.record(signed.id, { type: 'Released' });
  });
  return deliver(engine, await status(engine, request.id, AT_ONCE), patience);
}
