import { hasCode, WaybillError } from '../../core/errors.js';
import { type Approval, raiseDigest } from '../../core/intent.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { isSigned, suspectsOf } from '../../machines/context.js';
import type { Engine } from '../engine.js';
import { requestOf } from '../lookup.js';
import type { Request } from '../replay/archive.js';
import { isOperator, operatorRequired, signAs } from '../replay/authority.js';
import type { State } from '../replay/state.js';
import { prepareReplacement } from './amend.js';
import { awaitsOperator } from './execute.js';
import { expireIfLapsed, liveRequest } from './expiry.js';
import { current, deliver, type Patience, status } from './follow.js';
import { assertApprovable } from './foresight.js';
import { assertStillReady } from './gate.js';
import { judgeRaise, raiseDenied } from './raise.js';
import { assertDigest, assertNotEnded, assertNotFrozen, notPending } from './refusals.js';
import { resign } from './replace.js';
import { sign } from './sign.js';
import { decidableOf } from './steps.js';

/** The digest that an operator would sign now: that of a higher ceiling if one is proposed. */
export const digestToApprove = ({ proposal, digest }: Request): string =>
  proposal ? raiseDigest(proposal) : digest;

/** The digest does not cover what was found after the simulation, and to approve a possible duplicate pays it again. */
export function assertSuspectsShown(request: Request, shown: readonly string[]): void {
  if (suspectsOf(request).every((hash) => shown.includes(hash))) return;
  throw new WaybillError('possible_duplicate', {
    message: request.verdict.reason ?? '',
    hint: 'Nothing was approved. Look at the request again.',
    requestId: request.id,
  });
}

/** The digest of a ceiling that is already approved passes too, as a repeat, unless a newer proposal waits. */
export function assertShown(request: Request, digest: string): void {
  const { proposal, raised } = request;
  if (proposal || !raised || raiseDigest(raised.raise) !== digest)
    assertDigest(digestToApprove(request), digest, request.id);
}

export const takesApproval = (request: Request): boolean =>
  request.state === 'simulated' || request.proposal !== undefined;

/** What is waiting for an operator, oldest first. */
export function inbox(state: State, nowMs: number): Request[] {
  return state
    .openRequests()
    .filter(
      (request) =>
        state.standingProposal(request, nowMs) ||
        (awaitsOperator(request) && !state.isExpired(request, nowMs)),
    );
}

function approvalBy(state: State, operator: Operator, digest: string): Approval {
  const signature = signAs(operator, digest);
  if (!isOperator(state, signature)) throw operatorRequired();
  return { by: 'operator', ...signature };
}

async function approveRaise(
  engine: Engine,
  actor: Actor,
  seen: Request,
  digest: string,
  operator: Operator,
): Promise<Request> {
  const market = await prepareReplacement(engine, seen, seen.proposal?.purpose ?? 'bump');
  return engine.ledger.commit(actor, (tx) => {
    const request = requestOf(tx.state, seen.id);
    const { id, proposal, raised } = request;
    if (raised && raiseDigest(raised.raise) === digest) return request;
    if (!proposal) throw notPending(request, 'it no longer needs a higher ceiling');
    assertDigest(raiseDigest(proposal), digest, id);
    if (!tx.state.standingProposal(request, tx.now)) {
      throw new WaybillError('simulation_expired', {
        message: 'The proposal of a higher ceiling has expired.',
        hint: 'Ask again with `waybill requests speed-up` or `cancel`.',
        requestId: id,
      });
    }
    if (proposal.purpose === 'bump') assertNotFrozen(tx.state);
    const verdict = judgeRaise(tx, request, proposal);
    if (verdict.decision === 'deny') throw raiseDenied(verdict, id);
    const approved = tx.record(id, {
      type: 'CeilingApproved',
      digest,
      approval: approvalBy(tx.state, operator, digest),
    });
    return resign(engine, tx, approved, {
      purpose: proposal.purpose,
      market,
      idempotencyKey: proposal.idempotencyKey,
    });
  });
}

/** Signs `digest`, which is the one that the operator was shown. Approving twice changes nothing. */
export async function approve(
  engine: Engine,
  actor: Actor,
  shown: Request,
  digest: string,
  operator: Operator,
): Promise<Request> {
  if (shown.proposal) return approveRaise(engine, actor, shown, digest, operator);
  return engine.ledger.commit(actor, (tx) => {
    const request = liveRequest(tx, shown.id);
    assertDigest(request.digest, digest, request.id);
    if (request.state !== 'simulated') return request;
    assertSuspectsShown(request, suspectsOf(shown));
    assertNotFrozen(tx.state);
    assertStillReady(engine, tx, request);
    assertApprovable(tx.state, request.id, tx.now);
    return tx.record(request.id, {
      type: 'Approved',
      digest,
      approval: approvalBy(tx.state, operator, digest),
    });
  });
}

/** Takes an approved request to the chain. If it cannot be signed now it stays approved, for any process to finish. */
export async function carryThrough(
  engine: Engine,
  actor: Actor,
  approved: Request,
  patience: Patience,
): Promise<Request> {
  if (approved.state === 'approved' && engine.drivers.has(approved.intent.chain)) {
    await sign(engine, actor, approved).catch((error: unknown) => {
      if (hasCode(error, 'outcome_unknown')) throw error;
    });
  }
  const request = assertNotEnded(await current(engine, approved.id));
  return isSigned(request) ? deliver(engine, request, patience) : status(engine, request.id, patience);
}

/** Refusing widens nothing, so it needs no signature. */
export function reject(engine: Engine, actor: Actor, requestId: string, reason: string): Promise<Request> {
  return engine.ledger.commit(actor, (tx) => {
    const request = decidableOf(tx.state, expireIfLapsed(tx, requestOf(tx.state, requestId)));
    if (request.state === 'rejected') return request;
    if (request.proposal && !request.settled)
      return tx.record(request.id, { type: 'CeilingRejected', reason });
    if (request.settled || request.errand) throw notPending(request);
    if (isSigned(request)) throw notPending(request, 'it is already signed, so it can only be cancelled');
    return tx.record(request.id, { type: 'Rejected', reason });
  });
}
