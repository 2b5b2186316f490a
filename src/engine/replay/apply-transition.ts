import { ActionCall, actionOf, isAction } from '../../core/action.js';
import { gatedCodeOf } from '../../core/gate.js';
import { fingerprint, type Intent, intentDigest } from '../../core/intent.js';
import { isPlan, PlanCall } from '../../core/plan.js';
import type { Entry } from '../../journal/line.js';
import { isCommitted } from '../../machines/context.js';
import type { RequestEvent, Simulated } from '../../machines/events.js';
import { begin, type Running, statusOf, step } from '../../machines/request.js';
import { limitTime } from '../../policy/spending.js';
import { gatedOf, gateFailures } from '../requests/gate.js';
import { isCleaningUp } from '../requests/steps.js';
import type { Transition } from './acts.js';
import { checkStep, moved, parentAfter, parentOf } from './apply-step.js';
import { checkBudget, checkOwner } from './apply-token.js';
import type { Request } from './archive.js';
import { isOperator, isSignedByOperator } from './authority.js';
import { commitmentOf, vacantNonces } from './commitments.js';
import { budgetSettled, budgetSigned, countSettled, countSigned } from './counting.js';
import { allow } from './illegal.js';
import {
  actionLink,
  grantLink,
  hashLink,
  keyLink,
  latestLink,
  resumedLink,
  unreportedLink,
} from './links.js';
import { type Lane, laneRefOf, type State } from './state.js';

const RECENT_KEPT = 64;

type Line<Event> = Entry<Event> & { request: string };

export const isOfPastEpoch = (state: State, intent: Intent): boolean =>
  !isAction(intent) && state.lane(laneRefOf(intent))?.epoch !== intent.lane.epoch;

/** Whether a request's idempotency key may go to another: it can never pay, or paid on a chain that is gone. */
export function hasGivenUpKey(state: State, request: Request): boolean {
  if (isOfPastEpoch(state, request.intent)) return true;
  return request.settled && !isCommitted(request) && request.state !== 'rejected';
}

/** A plan has none, even if its wallet's key is also here. */
const laneOf = (state: State, intent: Intent) => (isPlan(intent) ? undefined : state.lane(laneRefOf(intent)));

function keep(state: State, running: Running, request: Request): void {
  if (request.settled) {
    state.open.delete(request.id);
    state.archive.settled(request);
    if (!request.intent.step) state.endings.set(request.state, (state.endings.get(request.state) ?? 0) + 1);
  } else {
    state.open.set(request.id, { running, request });
  }
}

function open(state: State, { request: id, event, seq, time, actor }: Line<Simulated>): void {
  const { intent } = event;
  allow(intent.requestId === id && !state.request(id), "reuses or misstates a request's id");
  const action = isAction(intent) ? ActionCall.safeParse(intent.call).data : undefined;
  allow(
    (action && intent.outflows.length === 0) || intent.outflows.some(({ kind }) => kind === 'network_fee'),
    'has no fee ceiling',
  );
  allow(intentDigest(intent) === event.digest, 'has a digest that is not that of its intent');
  const plan = isPlan(intent) ? PlanCall.safeParse(intent.call).data : undefined;
  const lane = laneOf(state, intent);
  allow(plan || action || lane?.epoch === intent.lane.epoch, 'is not on an open lane');
  const link = intent.idempotencyKey === undefined ? undefined : keyLink(intent.idempotencyKey, intent.owner);
  const holder = link === undefined ? undefined : state.request(state.archive.resolve(link));
  allow(!holder || hasGivenUpKey(state, holder), 'reuses an idempotency key');
  checkOwner(state, intent, actor, time);
  allow(
    (intent.owner ?? intent.initcodeHash) === undefined ||
      intent.initcodeHash === gatedCodeOf(intent.operation),
    'hides its code from the deploy gate',
  );
  const running = begin(event);
  allow(running, 'is for an unknown kind of write');

  const status = statusOf(running);
  const trail = [[seq, status.state] as const];
  const request: Request = { id, seq, version: seq, trail, updatedAt: time, askedBy: actor, ...status };
  state.archive.opened(request);
  keep(state, running, request);
  if (plan?.resumes) state.archive.link(resumedLink(plan.resumes), id);
  if (action?.grant) state.archive.link(grantLink(action.grant), id);
  if (action) state.archive.link(actionLink(intent.operation.type, seq), id);
  if (plan) return;
  if (lane) lane.route = intent.lane.route;
  // A call that policy refused outright takes no key, like any other refused call.
  if (request.settled || intent.step) return;
  state.archive.link(latestLink(intent.accountId, intent.operation.type), id);
  state.archive.link(link ?? unreportedLink(fingerprint(intent)), id);
}

function checkHandOver(state: State, { intent, approval }: Request): void {
  const { grant } = actionOf(intent);
  allow(!state.frozen, 'carries out an action while the home is frozen');
  allow(
    approval?.by === 'operator'
      ? isOperator(state, approval)
      : grant !== undefined && state.grants.has(grant),
    "carries out an action with neither an operator's approval nor a grant",
  );
}

/** The rules that span requests, which one request's machine cannot see. */
function check(state: State, lane: Lane | undefined, request: Request, event: RequestEvent): void {
  // A step repeats its parent's approval, which was checked on the parent's line.
  const isApproval = event.type === 'CeilingApproved' || (event.type === 'Approved' && !request.intent.step);
  if (isApproval && event.approval.by === 'operator') {
    allow(
      isSignedByOperator(state, event.approval, event.digest),
      'holds an approval that no operator signed for this request',
    );
  }
  if (event.type === 'HandedOver' && isAction(request.intent)) checkHandOver(state, request);
  if (event.type === 'Signed') {
    allow(lane, 'signs on no lane');
    if (request.intent.step) checkStep(state, request);
    const parent = parentOf(state, request);
    allow(
      request.approval?.by !== 'operator' ||
        isOperator(state, request.approval) ||
        (parent && isCleaningUp(parent)),
      'rests on a removed operator',
    );
    allow(!state.accounts.get(request.intent.accountId)?.retired, 'signs with a retired key');
    const gated = gatedOf(state, request);
    allow(!gated || gateFailures(state, gated).length === 0, 'signs code that is not READY');
    allow(lane.drift === undefined, 'signs on a lane that has drifted');
    allow(
      event.nonce === lane.nextNonce || vacantNonces(state, lane).includes(event.nonce),
      'skips or reuses a nonce',
    );
  }
  if (event.type === 'Signed' || event.type === 'Resigned') {
    allow(!state.frozen || event.attempt.purpose === 'cancel', 'signs while the home is frozen');
  }
}

function account(state: State, lane: Lane, request: Request, event: RequestEvent, time: string): void {
  const { id, nonce, inclusion } = request;
  if (nonce === undefined) return;
  if (event.type === 'Signed' || event.type === 'Resigned')
    state.archive.link(hashLink(event.attempt.hash), id);
  if (event.type === 'Finalized' && event.inclusion.twinOf)
    state.archive.link(hashLink(event.inclusion.hash), id);
  if (event.type === 'Signed' || event.type === 'CeilingApproved')
    lane.signed.set(id, commitmentOf(request, nonce));
  if (event.type === 'Abandoned') lane.abandoned.add(id);
  if (request.held && !request.settled) lane.held = id;
  else if (lane.held === id) lane.held = undefined;
  if (event.type === 'Signed') {
    lane.nextNonce = Math.max(lane.nextNonce, nonce + 1);
    lane.vacated.delete(nonce);
    const at = limitTime(Date.parse(time), event.block);
    countSigned(state.spending, request, at);
    budgetSigned(state.budgets, request, at);
  }
  if (!request.settled) return;

  const paid = request.state === 'confirmed';
  lane.signed.delete(id);
  lane.abandoned.delete(id);
  if (inclusion && inclusion.outcome !== 'void') lane.finalBelow = Math.max(lane.finalBelow, nonce + 1);
  if (paid && lane.recent.push(commitmentOf(request, nonce)) > RECENT_KEPT) lane.recent.shift();
  if (inclusion && inclusion.block.number >= (lane.checkpoint?.number ?? 0))
    lane.checkpoint = inclusion.block;
  countSettled(state.spending, request, state.operators.size > 0);
  budgetSettled(state.budgets, request);
}

export function applyTransition(state: State, line: Line<Transition>): void {
  const { event, seq, time } = line;
  if (event.type === 'Simulated') {
    open(state, { ...line, event });
    return;
  }
  const current = state.open.get(line.request);
  allow(current, `has ${event.type} for a request that is not open`);
  const lane = laneOf(state, current.request.intent);
  check(state, lane, current.request, event);
  checkBudget(state, current.request, event, time);
  const running = step(current.running, { at: time, ...event });
  allow(running, `has ${event.type}, which this request cannot take while it is ${current.request.state}`);

  const request = moved(current.request, running, seq, time);
  if (event.type === 'CeilingProposed' && event.verdict.decision !== 'deny') request.proposedAt = seq;
  const parent = parentAfter(state, request);
  keep(state, running, request);
  if (parent) keep(state, parent.running, parent.request);
  if (request.settled && !isCommitted(request) && request.intent.idempotencyKey === undefined)
    state.archive.link(unreportedLink(fingerprint(request.intent)), undefined);
  if (lane) account(state, lane, request, event, time);
}
