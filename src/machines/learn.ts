import { isAcknowledged } from '../core/outcomes.js';
import { phaseOf } from '../core/plan.js';
import { attemptOf, endingOf, type RequestContext, suspectsOf, type TrackedAttempt } from './context.js';
import type { Attempt, TimedEvent } from './events.js';
import { conclusionOf, withStep } from './steps.js';

const REVERTED = { code: 'reverted', message: 'The transaction reverted on chain.' };

function amend(
  context: RequestContext,
  hash: string,
  change: (attempt: TrackedAttempt) => Partial<TrackedAttempt>,
): Partial<RequestContext> {
  return {
    attempts: context.attempts.map((each) => (each.hash === hash ? { ...each, ...change(each) } : each)),
  };
}

function add(context: RequestContext, attempt: Attempt, at: string): Partial<RequestContext> {
  return {
    attempts: [...context.attempts, { signedAt: at, reply: undefined, drops: 0, ...attempt }],
    current: attempt.hash,
  };
}

const unmatch = ({ unmatched = [] }: RequestContext, hashes: string[]) => ({
  unmatched: [...unmatched, ...hashes],
});

/** What an event that the machine has accepted adds to the facts. */
export function learn(context: RequestContext, event: TimedEvent): Partial<RequestContext> {
  switch (event.type) {
    case 'OperatorAsked':
      return { approver: 'operator', asked: true, approval: undefined, verdict: event.verdict };
    case 'Approved':
      return {
        approval: event.approval,
        decidedAt: event.at,
        byHand: event.byHand,
        approver: event.approval.by === 'operator' ? 'operator' : context.approver,
        // The operator was shown them, so to approve is to pay again.
        ...(event.approval.by === 'operator' &&
          context.verdict.duplicateOf &&
          unmatch(context, suspectsOf(context))),
      };
    case 'Rejected':
      return { failure: { code: 'request_rejected', message: event.reason } };
    case 'Refused':
      if (context.signedSteps)
        return { stop: { code: event.code, message: event.message, mayHavePaid: event.mayHavePaid } };
      return {
        failure: { code: event.code, message: event.message },
        verdict: event.verdict ?? context.verdict,
      };
    case 'Matched':
      return { matched: true, sighting: { hash: event.hash, block: event.block } };
    case 'Unmatched':
      // Policy is asked again at signing, and sends it back to the operator if it must.
      return { ...unmatch(context, event.hashes), approver: 'caller' };
    case 'Signed': {
      const { nonce, verdict, held, draws, block, at } = event;
      return { nonce, verdict, held, draws, revalidation: { at, block }, ...add(context, event.attempt, at) };
    }
    case 'Tried':
      return { trial: { transfers: event.transfers } };
    case 'TrialFailed':
      return {
        trial: { transfers: [], failure: { code: event.code, message: event.message, quoted: event.quoted } },
      };
    case 'Released':
      return { held: undefined };
    case 'Broadcast':
      return {
        held: undefined,
        ...amend(context, event.hash, ({ reply }) => ({
          reply: isAcknowledged(reply) ? reply : event.reply,
        })),
      };
    case 'Dropped':
      return amend(context, event.hash, ({ drops }) => ({ reply: undefined, drops: drops + 1 }));
    case 'CeilingProposed':
      if (event.verdict.decision === 'deny') return {};
      return {
        pendingRaise: event.raise,
        raiseRejection: undefined,
        approver: event.verdict.decision === 'ask' ? 'operator' : context.approver,
      };
    case 'CeilingApproved': {
      const raise = context.pendingRaise;
      return raise
        ? { raised: { raise, approval: event.approval }, ceiling: raise.ceiling, pendingRaise: undefined }
        : {};
    }
    case 'CeilingRejected':
      return { pendingRaise: undefined, raiseRejection: event.reason };
    case 'Resigned': {
      // Approving a faster payment after a cancel has gone out would undo the cancel.
      const overtaken = event.attempt.purpose === 'cancel' && context.pendingRaise?.purpose === 'bump';
      return {
        ...add(context, event.attempt, event.at),
        held: undefined,
        pendingRaise: overtaken ? undefined : context.pendingRaise,
      };
    }
    case 'Abandoned':
      return { abandoned: true, pendingRaise: undefined };
    case 'Included':
    case 'Confirmed':
      return { inclusion: event.inclusion, pendingRaise: undefined };
    case 'Finalized': {
      const ending = endingOf(context, event.inclusion);
      const { failure: cause, outcome } = event.inclusion;
      const told = cause && { ...cause, quoted: outcome === 'reverted' };
      const failure = ending === 'failed' || ending === 'unknown' ? (told ?? REVERTED) : undefined;
      return {
        inclusion: event.inclusion,
        pendingRaise: undefined,
        failure: ending === 'cancelled' ? context.trial?.failure : failure,
      };
    }
    case 'Reorged': {
      // The caller may have been told of the attempt that was mined, so that is the one to land again.
      const current = attemptOf(context, context.inclusion?.hash)?.hash ?? context.current ?? '';
      return { ...amend(context, current, () => ({ reply: undefined })), current, inclusion: undefined };
    }
    case 'ChainReset':
      return {
        inclusion: undefined,
        pendingRaise: undefined,
        failure: { code: 'chain_reset', message: 'The chain was reset.' },
      };
    case 'HandedOver':
      return { handover: { until: event.until } };
    case 'Answered':
      return { handover: context.handover && { ...context.handover, answer: event.answer } };
    case 'Declined':
      return {
        handover: undefined,
        failure: { code: event.code, message: event.message, quoted: true },
        retryAt: event.retryAt,
      };
    case 'Accepted':
      return { handover: { until: event.until, ticket: event.ticket } };
    case 'Completed':
      return { completion: { result: event.result, sealed: event.sealed } };
    case 'Witnessed':
      return { sighting: event.sighting };
    case 'Tracked':
      return {
        sent: event.sent,
        failure: phaseOf(context.intent, event.sent) === 'failed' ? REVERTED : undefined,
      };
    case 'StepChanged':
      return { signedSteps: withStep(context, event.step) };
    case 'CleanupDropped':
      return { cleanupFailure: { code: event.code, message: event.message } };
    case 'Concluded':
      return { failure: conclusionOf(context)?.failure };
    case 'Cancelled':
      return { stop: 'cancelled' };
    case 'Lapsed':
    case 'Expired':
      return {};
  }
}
