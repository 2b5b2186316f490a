import { signaturesOf } from '../../core/approval.js';
import { canonicalJson } from '../../core/digest.js';
import { fingerprint, type OperatorSignature } from '../../core/intent.js';
import { contractOf, messageIn } from '../../core/message.js';
import { serviceCallOf } from '../../core/service.js';
import { isCommitted, suspectsOf } from '../../machines/context.js';
import { type FirstSignature, isFirstSignature, type RequestEvent } from '../../machines/events.js';
import { applyEvent, hasTag } from '../../machines/request.js';
import { isCleaningUp } from '../../machines/steps.js';
import { limitTime } from '../../policy/spending.js';
import type { Transition } from './acts.js';
import { checkBudget } from './apply-connect-token.js';
import { applyOpening, laneOf, type RequestLine, storeRequest } from './apply-opening.js';
import { checkStep, moved, parentAfter, parentOf } from './apply-step.js';
import {
  hasQuorum,
  isOperator,
  isSignedByOperator,
  isStanding,
  lacksQuorum,
  operatorsNeeded,
  payoutLacksQuorum,
} from './approvals.js';
import type { Request } from './archive.js';
import { commitmentOf, vacantNonces } from './commitments.js';
import {
  budgetSettled,
  budgetSigned,
  countRaised,
  countSettled,
  countSigned,
  countTried,
} from './counting.js';
import { gatedOf, gateFailures } from './gate.js';
import { assertLegal } from './illegal.js';
import { linkInvoices } from './invoices.js';
import { authorizationLink, hashLink, unreportedLink } from './links.js';
import { noteOutside } from './outside.js';
import { payoutOf } from './rows.js';
import type { Lane, State } from './state.js';

const RECENT_KEPT = 64;

function checkHandOver(state: State, { intent, approval }: Request): void {
  const { grant } = serviceCallOf(intent);
  assertLegal(!state.frozen, 'carries out an action while the home is frozen');
  const isGranted = grant !== undefined && state.grants.has(grant);
  const isApproved = approval?.by === 'operator' ? isOperator(state, approval) : isGranted;
  assertLegal(isApproved, "carries out an action with neither an operator's approval nor a grant");
}

function checkFirstSignature(
  state: State,
  lane: Lane | undefined,
  request: Request,
  event: FirstSignature,
): void {
  assertLegal(lane, 'signs on no lane');
  if (request.intent.step) checkStep(state, request);
  const parent = parentOf(state, request);
  if (!parent || !isCleaningUp(parent)) {
    assertLegal(isStanding(state, request.approval), 'rests on a removed operator');
    assertLegal(
      !lacksQuorum(state, parent ?? request) && !payoutLacksQuorum(state, request),
      'signs without its quorum',
    );
  }
  assertLegal(!state.accounts.get(request.intent.accountId)?.retired, 'signs with a retired key');
  const gated = gatedOf(state, request);
  assertLegal(!gated || gateFailures(state, gated).length === 0, 'signs code that is not READY');
  assertLegal(lane.drift === undefined, 'signs on a lane that has drifted');
  const suspects = suspectsOf(parent ?? request);
  assertLegal(suspects.length === 0, 'signs a possible duplicate on which no person has decided');
  if (event.type === 'MessageSigned') assertLegal(!state.frozen, 'signs while the home is frozen');
  else {
    const isNonceFree = event.nonce === lane.nextNonce || vacantNonces(state, lane).includes(event.nonce);
    assertLegal(isNonceFree, 'skips or reuses a nonce');
  }
}

/** A row repeats its payout's approval, but not once it has been sent to the operator, who must then decide on it. */
function repeatsPayout(state: State, request: Request, event: RequestEvent): boolean {
  const approval = payoutOf(state, request)?.approval;
  if (!approval || event.type !== 'Approved' || request.asked || request.verdict.duplicateOf) return false;
  return canonicalJson(approval) === canonicalJson(event.approval);
}

function checkSignatures(state: State, signatures: OperatorSignature[], digest: string): void {
  const isGenuine = signatures.every((signature) => isSignedByOperator(state, signature, digest));
  assertLegal(isGenuine, 'holds an approval that no operator signed for this request');
}

/** The rules that span requests, which one request's machine cannot see. */
function check(state: State, lane: Lane | undefined, request: Request, event: RequestEvent): void {
  // A step repeats its parent's approval, which was checked on the parent's line.
  const isApproval = event.type === 'CeilingApproved' || (event.type === 'Approved' && !request.intent.step);
  if (isApproval && event.approval.by === 'operator' && !repeatsPayout(state, request, event)) {
    checkSignatures(state, signaturesOf(event.approval), event.digest);
    assertLegal(
      event.type !== 'Approved' || hasQuorum(state, request, event.approval),
      'approves without its quorum',
    );
  }
  if (event.type === 'Approved' && event.approval.by === 'caller' && request.intent.rows)
    assertLegal(operatorsNeeded(state, request) === 1, 'approves without its quorum');
  if (event.type === 'ApprovalAdded') checkSignatures(state, [event.signature], event.digest);
  if (event.type === 'Applied')
    assertLegal(state.appliedChanges.has(request.id), 'ends a change that was not made');
  if (event.type === 'Matched') {
    const isUnclaimed =
      suspectsOf(request).includes(event.hash) && !state.archive.resolve(hashLink(event.hash));
    assertLegal(isUnclaimed, 'counts as its payment a transaction that is not its own');
  }
  if (event.type === 'HandedOver' && request.uses === 'nothing') checkHandOver(state, request);
  if (isFirstSignature(event)) checkFirstSignature(state, lane, request, event);
  if (event.type === 'Signed' || event.type === 'Resigned') {
    assertLegal(!state.frozen || event.attempt.purpose === 'cancel', 'signs while the home is frozen');
  }
}

function updateLane(state: State, lane: Lane, request: Request, event: RequestEvent): void {
  const { id, nonce, inclusion } = request;
  if (nonce === undefined) return;
  if (event.type === 'Signed' || event.type === 'Resigned')
    state.archive.link(hashLink(event.attempt.hash), id);

  if (event.type === 'Signed' || event.type === 'CeilingApproved')
    lane.signed.set(id, commitmentOf(request, nonce));
  if (event.type === 'Tried') countTried(state.spending, request);
  if (event.type === 'Abandoned') lane.abandoned.add(id);
  if (hasTag(request, 'held')) lane.held = id;
  else if (lane.held === id) lane.held = undefined;
  if (event.type === 'Signed') {
    lane.nextNonce = Math.max(lane.nextNonce, nonce + 1);
    lane.vacated.delete(nonce);
  }
  if (!request.settled) return;

  const paid = request.state === 'confirmed';
  lane.signed.delete(id);
  lane.abandoned.delete(id);
  if (inclusion && inclusion.outcome !== 'void') lane.finalBelow = Math.max(lane.finalBelow, nonce + 1);
  if (paid && lane.recent.push(commitmentOf(request, nonce)) > RECENT_KEPT) lane.recent.shift();
  if (inclusion && inclusion.block.number >= (lane.lastFinal?.number ?? 0)) lane.lastFinal = inclusion.block;
}

function count(state: State, lane: Lane, request: Request, event: RequestEvent, time: string): void {
  if (isFirstSignature(event)) {
    const at = limitTime(Date.parse(time), event.block);
    countSigned(state.spending, request, state.policy, at);
    budgetSigned(state.budgets, request, at);
  }
  if (event.type === 'MessageSigned' && event.nonce)
    state.archive.link(
      authorizationLink(lane, contractOf(messageIn(request.intent)), event.nonce),
      request.id,
    );
  if (!request.settled || !request.revalidation) return;
  countSettled(state.spending, request, state.operators.size > 0);
  budgetSettled(state.budgets, request);
}

export function applyTransition(state: State, line: RequestLine<Transition>): void {
  const { event, seq, time } = line;
  if (event.type === 'Simulated') {
    applyOpening(state, { ...line, event });
    return;
  }
  const current = state.open.get(line.request);
  assertLegal(current, `has ${event.type} for a request that is not open`);
  const lane = laneOf(state, current.request);
  check(state, lane, current.request, event);
  checkBudget(state, current.request, event, time);
  const running = applyEvent(current.running, { at: time, ...event });
  assertLegal(
    running,
    `has ${event.type}, which this request cannot take while it is ${current.request.state}`,
  );

  const request = moved(current.request, running, seq, time);
  if (event.type === 'CeilingProposed' && event.verdict.decision !== 'deny') request.raiseProposedAt = seq;
  const parent = parentAfter(state, request);
  storeRequest(state, { running, request });
  if (parent) storeRequest(state, parent);
  if (request.settled && !isCommitted(request) && request.intent.idempotencyKey === undefined)
    state.archive.link(unreportedLink(fingerprint(request.intent)), undefined);
  if (event.type === 'CeilingApproved') countRaised(state.spending, request, current.request.ceiling);
  linkInvoices(state, request, event);
  if (!lane || request.intent.rows) return;
  noteOutside(state, lane, current.request, event);
  updateLane(state, lane, request, event);
  count(state, lane, request, event, time);
}
