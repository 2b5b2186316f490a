import { hasCode, WaybillError } from '../../core/errors.js';
import { raiseDigest } from '../../core/intent.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { isSigned, suspectsOf } from '../../machines/context.js';
import { accepts, hasTag, signsMessage } from '../../machines/request.js';
import { approveChange } from '../admin/changes.js';
import { expireIfLapsed, liveRequest } from '../checks/expiry.js';
import { assertStillReady } from '../checks/gate.js';
import { assertApprovable } from '../checks/precheck.js';
import {
  assertAccepts,
  assertDigest,
  assertNotEnded,
  assertNotFrozen,
  notPending,
} from '../checks/refusals.js';
import { addApproval, signatureBy } from '../checks/signatures.js';
import type { Engine } from '../engine.js';
import { judgeRaise, raiseDenied } from '../signing/raise-ceiling.js';
import { commitReplacement, signReplacement } from '../signing/re-sign.js';
import { sign } from '../signing/sign.js';
import { decidableOf } from '../signing/steps.js';
import type { Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';
import type { State } from '../state/state.js';
import { awaitsOperator } from './execute.js';
import { prepareReplacement } from './speed-up.js';
import { current, deliver, status, type WaitOptions } from './status.js';

/** The digest that an operator would sign now: that of a higher ceiling if one is proposed. */
export const digestToApprove = ({ pendingRaise, digest }: Request): string =>
  pendingRaise ? raiseDigest(pendingRaise) : digest;

/** Approving a possible duplicate pays again, and the digest does not cover suspects found after the simulation. */
export function assertSuspectsShown(request: Request, shown: readonly string[]): void {
  if (suspectsOf(request).every((hash) => shown.includes(hash))) return;
  throw new WaybillError('possible_duplicate', {
    message: request.verdict.reason ?? '',
    hint: 'Nothing was approved. Look at the request again.',
    requestId: request.id,
  });
}

/** A retry may give the digest of a ceiling that is already approved, unless a newer proposal is waiting. */
function assertShown(request: Request, digest: string): void {
  const { pendingRaise, raised } = request;
  if (pendingRaise || !raised || raiseDigest(raised.raise) !== digest)
    assertDigest(digestToApprove(request), digest, request.id);
}

/** A cancel and a change sign no payment, and a freeze is when they are most needed. */
export const isApprovableWhileFrozen = ({ pendingRaise, flow }: Request): boolean =>
  pendingRaise?.purpose === 'cancel' || flow === 'change';

/** Whether somebody waits for the decision. Otherwise its caller has only simulated it. */
export const isAskedFor = ({ asked, pendingRaise }: Request): boolean =>
  asked === true || pendingRaise !== undefined;

/** What is waiting for an operator, oldest first. */
export function inbox(state: State, nowMs: number): Request[] {
  const isWaiting = (request: Request) =>
    state.pendingRaiseOf(request, nowMs) || (awaitsOperator(request) && !state.isExpired(request, nowMs));
  return state.openRequests().filter(isWaiting);
}

async function approveRaise(
  engine: Engine,
  actor: Actor,
  seen: Request,
  digest: string,
  operator: Operator,
): Promise<Request> {
  const market = await prepareReplacement(engine, seen, seen.pendingRaise?.purpose ?? 'bump');
  return commitReplacement(engine, actor, seen.id, (commit) => {
    const request = requestOf(commit.state, seen.id);
    const { id, pendingRaise, raised } = request;
    if (raised && raiseDigest(raised.raise) === digest) return request;
    if (!pendingRaise) throw notPending(request, 'it no longer needs a higher ceiling');
    assertDigest(raiseDigest(pendingRaise), digest, id);
    if (!commit.state.pendingRaiseOf(request, commit.now)) {
      throw new WaybillError('simulation_expired', {
        message: 'The proposal of a higher ceiling has expired.',
        hint: 'Ask again with `waybill requests speed-up` or `cancel`.',
        requestId: id,
      });
    }
    const { purpose, idempotencyKey } = pendingRaise;
    if (purpose === 'bump') assertNotFrozen(commit.state);
    const verdict = judgeRaise(commit, request, pendingRaise);
    if (verdict.decision === 'deny') throw raiseDenied(verdict, id);
    const approval = { by: 'operator', ...signatureBy(commit.state, operator, digest) } as const;
    // Signed before anything is recorded, so that the proposal still waits if a remote signer fails.
    const approved = { ...request, ceiling: pendingRaise.ceiling, raised: { raise: pendingRaise, approval } };
    const resigned = signReplacement(engine, commit, approved, { purpose, market, idempotencyKey });
    commit.record(id, { type: 'CeilingApproved', digest, approval });
    return commit.record(id, resigned);
  });
}

/** Signs `digest`, which is the one that the operator was shown. Approving twice changes nothing. */
export async function recordApproval(
  engine: Engine,
  actor: Actor,
  shown: Request,
  digest: string,
  operator: Operator,
): Promise<Request> {
  if (shown.pendingRaise) return approveRaise(engine, actor, shown, digest, operator);
  return engine.ledger.commit(actor, (commit) => {
    const request = liveRequest(commit, shown.id);
    assertDigest(request.digest, digest, request.id);
    if (!accepts(request, 'Approved')) return request;
    if (request.flow === 'change') return approveChange(engine, commit, request, operator);
    assertSuspectsShown(request, suspectsOf(shown));
    assertNotFrozen(commit.state);
    assertStillReady(engine, commit, request);
    assertApprovable(commit.state, request.id, commit.now);
    return addApproval(commit, request, operator);
  });
}

/** Takes an approved request to the chain. If it cannot be signed now it stays approved, for any process to finish. */
export async function signAndSend(
  engine: Engine,
  actor: Actor,
  approved: Request,
  waitOptions: WaitOptions,
): Promise<Request> {
  if (signsMessage(approved) || approved.flow === 'change')
    return assertNotEnded(await current(engine, approved.id));
  if (
    hasTag(approved, 'unsigned') &&
    approved.state === 'approved' &&
    engine.drivers.has(approved.intent.chain)
  ) {
    await sign(engine, actor, approved).catch((error: unknown) => {
      if (hasCode(error, 'outcome_unknown')) throw error;
    });
  }
  const request = assertNotEnded(await current(engine, approved.id));
  return isSigned(request) ? deliver(engine, request, waitOptions) : status(engine, request.id, waitOptions);
}

export interface Decision {
  requestId: string;
  /** The digest and the possible duplicates that the operator has already been shown. */
  shown?: { digest?: string; suspects?: readonly string[] };
  /** Shows the request to an operator and unlocks their key. It is called only if there is something that they can approve. */
  confirm(request: Request): Promise<Operator>;
}

/** An operator approves a request, or a higher fee ceiling for it, and it goes on to the chain. It is safe to repeat. */
export async function approve(
  engine: Engine,
  actor: Actor,
  { requestId, shown = {}, confirm }: Decision,
  waitOptions: WaitOptions,
): Promise<Request> {
  const named = assertNotEnded(await current(engine, requestId));
  const request = await engine.read((state) => decidableOf(state, named));
  if (shown.digest !== undefined) assertShown(request, shown.digest);
  if (shown.suspects) assertSuspectsShown(request, shown.suspects);
  if (!accepts(request, 'Approved') && !request.pendingRaise)
    return signAndSend(engine, actor, request, waitOptions);
  await engine.read((state) => {
    if (!isApprovableWhileFrozen(request)) assertNotFrozen(state);
    assertApprovable(state, request.id, engine.clock.now());
  });
  const operator = await confirm(request);
  const approved = await recordApproval(engine, actor, request, digestToApprove(request), operator);
  return signAndSend(engine, actor, approved, waitOptions);
}

/** Rejecting adds no authority, so it needs no operator's signature. */
export function reject(engine: Engine, actor: Actor, requestId: string, reason: string): Promise<Request> {
  return engine.ledger.commit(actor, (commit) => {
    const request = decidableOf(commit.state, expireIfLapsed(commit, requestOf(commit.state, requestId)));
    if (request.state === 'rejected') return request;
    if (request.pendingRaise && !request.settled)
      return commit.record(request.id, { type: 'CeilingRejected', reason });
    assertAccepts(request, 'Rejected');
    return commit.record(request.id, { type: 'Rejected', reason });
  });
}
