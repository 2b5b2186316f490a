import { formatAmount } from '../core/amounts.js';
import { signaturesOf } from '../core/approval.js';
import { WaybillError } from '../core/errors.js';
import { feeOf, type OperatorSignature, recipientOf } from '../core/intent.js';
import { nameOfPayee } from '../core/payees.js';
import { counted } from '../core/text.js';
import {
  cautionsNow,
  type Point,
  type Request,
  requestNotFound,
  Scan,
  type Source,
  type State,
  type Transition,
} from '../engine/index.js';
import type { Actor, Entry } from '../journal/line.js';
import type { StateName } from '../machines/states.js';
import type { Verdict } from '../policy/policy.js';
import { cautionsView, requestView } from './transaction-view.js';

/** A client chooses its own name, so the connect token's name comes first, behind a prefix that it cannot forge. */
export function actorName({ kind, name, token }: Actor): string {
  if (token !== undefined) return name === undefined ? `token:${token}` : `token:${token} via ${name}`;
  return name === undefined ? kind : `${kind}:${name}`;
}

const verdictText = ({ decision, rule, reason }: Verdict) =>
  `policy: ${decision} (${rule})${reason ? `: ${reason}` : ''}`;

const signerText = ({ operator, passkey }: OperatorSignature) =>
  `operator ${operator}${passkey ? ' with a passkey' : ''}`;

/** One line on what an event says beyond its name. */
export function describeTransition(event: Transition, request: Request): string {
  const fee = (baseUnits: string) => formatAmount(baseUnits, feeOf(request.intent).decimals);
  switch (event.type) {
    case 'Simulated':
    case 'OperatorAsked':
      return verdictText(event.verdict);
    case 'Approved':
    case 'CeilingApproved':
      if (event.type === 'Approved' && request.intent.step) return "by its parent's approval";
      if (event.type === 'Approved' && request.intent.payout && !request.asked)
        return `by the approval of payout ${request.intent.payout.of}`;
      if (event.approval.by === 'operator')
        return `signed by ${signaturesOf(event.approval).map(signerText).join(' and ')}`;
      if (request.intent.owner === undefined) return "by the caller's digest";
      return "by the digest of a connect token's bearer";
    case 'ApprovalAdded':
      return `signed by ${signerText(event.signature)}`;
    case 'Rejected':
    case 'CeilingRejected':
      return event.reason;
    case 'Matched':
      return `paid by ${event.hash}, which Waybill has no record of signing`;
    case 'Unmatched':
      return `not paid by ${event.hashes.join(', ')}${event.forget ? ', nor is any other request' : ''}`;
    case 'RowsOpened':
      return counted(event.requestIds.length, 'row');
    case 'RowsEnded':
      return `${event.paid} of ${counted(request.intent.rows?.length ?? 0, 'row')} paid${event.unknown ? `, and ${event.unknown} more may be` : ''}`;
    case 'HandedOver':
      return `looked for until ${event.until}`;
    case 'Answered':
      return [event.answer.kind, event.answer.hash, event.answer.text && `(it said "${event.answer.text}")`]
        .filter(Boolean)
        .join(' ');
    case 'Tracked':
      return event.sent
        .map(
          ({ step, hash, stage, inclusion }) =>
            `transaction ${step + 1} is ${hash}, ${inclusion ? `${inclusion.outcome}, ` : ''}${stage}`,
        )
        .join('; ');
    case 'Accepted':
      return `queued by the service as ${JSON.stringify(event.ticket)}`;
    case 'Completed':
      return JSON.stringify(event.result);
    case 'Witnessed':
      return `seen at block ${event.sighting.block.number}`;
    case 'Tried':
      return event.transfers
        .map(({ amountBaseUnits, asset, to }) => `sends ${amountBaseUnits} base units of ${asset} to ${to}`)
        .join('; ');
    case 'TrialFailed':
      return `${event.code}: ${event.quoted ? JSON.stringify(event.message) : event.message}`;
    case 'CleanupDropped':
    case 'Declined':
    case 'Refused':
      return `${event.code}: ${event.message}`;
    case 'Signed':
      return `nonce ${event.nonce}, ${event.attempt.hash}, ${verdictText(event.verdict)}${event.held ? ', held' : ''}`;
    case 'MessageSigned':
      return `${event.nonce ? `nonce ${event.nonce}, ` : ''}${verdictText(event.verdict)}`;
    case 'PaymentSent':
      return `answer awaited until ${event.until}`;
    case 'SellerReplied':
      return (
        event.reply.failure ?? `status ${event.reply.status}, ${counted(event.reply.bytes ?? 0, 'byte')}`
      );
    case 'MessageEnded':
      return `${event.outcome}${event.sighting.hash ? ` in ${event.sighting.hash}` : ''}, by block ${event.sighting.block.number}`;
    case 'Resigned':
      return `${event.attempt.purpose}, ${event.attempt.hash}, fee up to ${fee(event.attempt.worstCaseFee)}`;
    case 'Broadcast':
      return `${event.hash}, node: ${event.reply.kind}${event.reply.text ? ` (it said "${event.reply.text}")` : ''}`;
    case 'Dropped':
      return event.hash;
    case 'CeilingProposed':
      return `${fee(event.raise.ceiling)} for a ${event.raise.purpose}, ${verdictText(event.verdict)}`;
    case 'Included':
    case 'Confirmed':
    case 'Finalized': {
      const { hash, block, outcome, feePaid } = event.inclusion;
      return `${hash} in block ${block.number}, ${outcome}${feePaid ? `, fee ${fee(feePaid)}` : ''}`;
    }
    default:
      return '';
  }
}

/** Sealed bytes mean nothing to a reader. */
function withoutSealed<Event extends { type: string }>(event: Event): object {
  if ('sealed' in event) return { ...event, sealed: undefined, envelope: undefined };
  return 'attempt' in event
    ? { ...event, attempt: { ...(event.attempt as object), sealed: undefined } }
    : event;
}

/** What the operator sees of a request: all that its caller does, and who asked and why. */
export function operatorView<View>(view: View, request: Request) {
  return { ...view, memo: request.intent.memo, askedBy: actorName(request.askedBy) };
}

/** A request as the journal alone has it. It omits why it waits and what to do, which depend on the present. */
export const recordedView = (request: Request) => operatorView(requestView(request), request);

/** The recorded view with its cautions and its payee's name worked out afresh, for an operator who is about to decide. */
export function viewToDecide(state: State, request: Request, nowMs: number) {
  const view = recordedView(request);
  if (request.state !== 'simulated') return view;
  const cautions = cautionsView(request.intent.warnings, cautionsNow(state, request, nowMs));
  return {
    ...view,
    payee: nameOfPayee(state.payees, recipientOf(request.intent)),
    preflight: { ...view.preflight, ...cautions },
  };
}

/** One line of a request's history. If `isStep`, the line and `request` belong to one of its steps. */
export function transitionLine(
  { seq, time, actor, event }: Entry<Transition>,
  request: Request,
  { isStep, from, to }: { isStep: boolean; from: StateName | undefined; to: StateName },
) {
  return {
    seq,
    time,
    actor: actorName(actor),
    type: event.type,
    step: isStep ? request.intent.operation.action : undefined,
    from,
    state: to,
    detail: describeTransition(event, request),
  };
}

export async function replayRequest(source: Source, requestId: string, until?: Point) {
  const transitions = [];
  let latest: Request | undefined;
  for await (const { entry, request, parent } of new Scan(source, until).lines()) {
    // The lines of a step move its parent too.
    const subject = [request, parent].find((each) => each?.id === requestId.toLowerCase());
    if (entry.request === undefined || !request || !subject) continue;
    const move = { isStep: subject === parent, from: latest?.state, to: subject.state };
    transitions.push({ ...transitionLine(entry, request, move), event: withoutSealed(entry.event) });
    latest = subject;
  }
  if (!latest && until)
    throw new WaybillError('request_not_found', {
      message: 'No such request had begun by then.',
      hint: 'Replay it without a point in time to see when it did.',
    });
  if (!latest) throw requestNotFound(requestId);
  return { ...recordedView(latest), transitions };
}

export type Story = Awaited<ReturnType<typeof replayRequest>>;
