import { fingerprint, type Intent, intentDigest, recipientOf } from '../../core/intent.js';
import { nameOfPayee } from '../../core/payees.js';
import { PlanCall } from '../../core/plan.js';
import { isRowOf } from '../../core/rows.js';
import { ServiceCall } from '../../core/service.js';
import type { Entry } from '../../journal/line.js';
import { isCommitted } from '../../machines/context.js';
import type { Simulated } from '../../machines/events.js';
import { begin, signsMessage } from '../../machines/request.js';
import { checkOwner } from './apply-connect-token.js';
import { moved } from './apply-step.js';
import type { Request } from './archive.js';
import { assertLegal } from './illegal.js';
import {
  callLink,
  grantLink,
  keyLink,
  latestLink,
  resumedLink,
  spellingsLink,
  trimKey,
  unreportedLink,
} from './links.js';
import { placeOf } from './owners.js';
import { payoutOf } from './rows.js';
import { laneRefOf, type RequestWithMachine, type State } from './state.js';

export type RequestLine<Event> = Entry<Event> & { request: string };

export const isOfPastEpoch = (state: State, request: Request): boolean =>
  request.uses === 'account' && laneOf(state, request)?.epoch !== request.intent.lane.epoch;

/** Whether a request's idempotency key may go to another: it can never pay, or paid on a chain that is gone. */
export function hasGivenUpKey(state: State, request: Request): boolean {
  if (isOfPastEpoch(state, request)) return true;
  const endedUnsigned = request.settled && !isCommitted(request);
  return endedUnsigned && request.state !== 'rejected' && request.state !== 'unknown';
}

/** A plan has no lane, even if this home also holds its wallet's key. */
export const laneOf = (state: State, { intent, uses }: Pick<Request, 'intent' | 'uses'>) =>
  uses === 'account' ? state.lane(laneRefOf(intent)) : undefined;

/** Files a request as a line has left it: among the open ones, or in the archive. */
export function storeRequest(state: State, { running, request }: RequestWithMachine): void {
  if (request.settled) {
    state.open.delete(request.id);
    state.archive.settled(request);
    if (!request.intent.step) state.endings.set(request.state, (state.endings.get(request.state) ?? 0) + 1);
  } else {
    state.open.set(request.id, { running, request });
  }
}

function noteSpelling({ archive }: State, { idempotencyKey: key, owner }: Intent): void {
  if (key === undefined || key === trimKey(key)) return;
  const spellings = archive.resolve(spellingsLink(key, owner))?.split('\n') ?? [];
  archive.link(spellingsLink(key, owner), [...new Set([...spellings, key])].join('\n'));
}

export function applyOpening(state: State, line: RequestLine<Simulated>): void {
  const { request: id, event, seq, time, actor } = line;
  const { intent, digest, verdict } = event;
  const kind = state.kindOf(intent.operation);
  const { flow, uses = 'account' } = kind;
  assertLegal(intent.requestId === id && !state.request(id), "reuses or misstates a request's id");
  const call = uses === 'nothing' ? ServiceCall.safeParse(intent.call).data : undefined;
  const hasCeiling = intent.outflows.some(({ kind }) => kind === 'network_fee');
  const isOffChain = call !== undefined || flow === 'change';
  const isFree = signsMessage(kind) || (isOffChain && intent.outflows.length === 0);
  assertLegal(hasCeiling || isFree, 'has no fee ceiling');
  assertLegal(intentDigest(intent) === digest, 'has a digest that is not that of its intent');
  const plan = flow === 'plan' ? PlanCall.safeParse(intent.call).data : undefined;
  const lane = laneOf(state, { intent, uses });
  assertLegal(plan || isOffChain || lane?.epoch === intent.lane.epoch, 'is not on an open lane');
  const link = intent.idempotencyKey === undefined ? undefined : keyLink(intent.idempotencyKey, intent.owner);
  const holder = link === undefined ? undefined : state.request(state.archive.resolve(link));
  assertLegal(!holder || hasGivenUpKey(state, holder), 'reuses an idempotency key');
  const payout = payoutOf(state, { intent });
  assertLegal(
    !intent.payout || (payout?.approval && !payout.stop && isRowOf(intent, payout)),
    'opens a row that no approved payout has',
  );
  assertLegal((flow === 'payout') === (intent.rows !== undefined), 'misstates whether it is a payout');
  // A step, a row or the successor of a plan has the owner of the request that it continues, whoever records it.
  if (!intent.step && !payout && !plan?.resumes)
    checkOwner(state, intent, placeOf({ intent, uses }), actor, time);
  assertLegal(
    (intent.owner ?? intent.initcodeHash) === undefined ||
      intent.initcodeHash === kind.gatedCode?.(intent.operation),
    'hides its code from the deploy gate',
  );

  const running = begin(flow, { intent, digest, verdict, uses, isSound: kind.isSound(intent) });
  const payee = nameOfPayee(state.payees, recipientOf(intent));
  const request = moved({ id, seq, trail: [], askedBy: payout?.askedBy ?? actor, payee }, running, seq, time);
  state.archive.opened(request);
  storeRequest(state, { running, request });
  if (plan?.resumes) state.archive.link(resumedLink(plan.resumes), id);
  if (call?.grant) state.archive.link(grantLink(call.grant), id);
  if (call) state.archive.link(callLink(intent.operation.type, seq), id);
  if (plan || flow === 'change') return;
  if (lane) lane.route = intent.lane.route;
  // A call that policy refused outright takes no key, like any other refused call.
  if (request.settled || intent.step) return;
  if (intent.rows) {
    state.hasPayouts = true;
    return;
  }
  state.archive.link(latestLink(intent.accountId, intent.operation.type), id);
  state.archive.link(link ?? unreportedLink(fingerprint(intent)), id);
  noteSpelling(state, intent);
}
