import { isAcknowledged } from '../core/outcomes.js';
import { phaseOf } from '../core/plan.js';
import { attemptOf, endingOf, type Facts, suspectsOf, type TrackedAttempt } from './context.js';
import type { Attempt, TimedEvent } from './events.js';
import { conclusionOf, withRun } from './steps.js';

const REVERTED = { code: 'reverted', message: 'The transaction reverted on chain.' };

function amend(
  facts: Facts,
  hash: string,
  change: (attempt: TrackedAttempt) => Partial<TrackedAttempt>,
): Partial<Facts> {
  return {
    attempts: facts.attempts.map((each) => (each.hash === hash ? { ...each, ...change(each) } : each)),
  };
}

function add(facts: Facts, attempt: Attempt, at: string): Partial<Facts> {
  return {
    attempts: [...facts.attempts, { signedAt: at, reply: undefined, drops: 0, ...attempt }],
    current: attempt.hash,
  };
}

const unmatch = ({ unmatched = [] }: Facts, hashes: string[]) => ({ unmatched: [...unmatched, ...hashes] });

/** What an event that the machine has accepted adds to the facts. */
export function learn(facts: Facts, event: TimedEvent): Partial<Facts> {
  switch (event.type) {
    case 'OperatorAsked':
      return { approver: 'operator', asked: true, approval: undefined, verdict: event.verdict };
    case 'Approved':
      return {
        approval: event.approval,
        decidedAt: event.at,
        byHand: event.byHand,
        approver: event.approval.by === 'operator' ? 'operator' : facts.approver,
        // The operator was shown them, so to approve is to pay again.
        ...(event.approval.by === 'operator' &&
          facts.verdict.duplicateOf &&
          unmatch(facts, suspectsOf(facts))),
      };
    case 'Rejected':
      return { failure: { code: 'request_rejected', message: event.reason } };
    case 'Refused':
      if (facts.runs)
        return { stop: { code: event.code, message: event.message, mayHavePaid: event.mayHavePaid } };
      return {
        failure: { code: event.code, message: event.message },
        verdict: event.verdict ?? facts.verdict,
      };
    case 'Matched':
      return { matched: true, sighting: { hash: event.hash, block: event.block } };
    case 'Unmatched':
      // Policy is asked again at signing, and sends it back to the operator if it must.
      return { ...unmatch(facts, event.hashes), approver: 'caller' };
    case 'Signed': {
      const { nonce, verdict, held, draws, block, at } = event;
      return { nonce, verdict, held, draws, revalidation: { at, block }, ...add(facts, event.attempt, at) };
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
        ...amend(facts, event.hash, ({ reply }) => ({ reply: isAcknowledged(reply) ? reply : event.reply })),
      };
    case 'Dropped':
      return amend(facts, event.hash, ({ drops }) => ({ reply: undefined, drops: drops + 1 }));
    case 'CeilingProposed':
      if (event.verdict.decision === 'deny') return {};
      return {
        proposal: event.raise,
        proposalRejection: undefined,
        approver: event.verdict.decision === 'ask' ? 'operator' : facts.approver,
      };
    case 'CeilingApproved': {
      const raise = facts.proposal;
      return raise
        ? { raised: { raise, approval: event.approval }, ceiling: raise.ceiling, proposal: undefined }
        : {};
    }
    case 'CeilingRejected':
      return { proposal: undefined, proposalRejection: event.reason };
    case 'Resigned': {
      // Approving a faster payment after a cancel has gone out would undo the cancel.
      const overtaken = event.attempt.purpose === 'cancel' && facts.proposal?.purpose === 'bump';
      return {
        ...add(facts, event.attempt, event.at),
        held: undefined,
        proposal: overtaken ? undefined : facts.proposal,
      };
    }
    case 'Abandoned':
      return { abandoned: true, proposal: undefined };
    case 'Included':
    case 'Confirmed':
      return { inclusion: event.inclusion, proposal: undefined };
    case 'Finalized': {
      const ending = endingOf(facts, event.inclusion);
      const { failure: cause, outcome } = event.inclusion;
      const told = cause && { ...cause, quoted: outcome === 'reverted' };
      const failure = ending === 'failed' || ending === 'unknown' ? (told ?? REVERTED) : undefined;
      return {
        inclusion: event.inclusion,
        proposal: undefined,
        failure: ending === 'cancelled' ? facts.trial?.failure : failure,
      };
    }
    case 'Reorged': {
      // The caller may have been told of the attempt that was mined, so that is the one to land again.
      const current = attemptOf(facts, facts.inclusion?.hash)?.hash ?? facts.current ?? '';
      return { ...amend(facts, current, () => ({ reply: undefined })), current, inclusion: undefined };
    }
    case 'ChainReset':
      return {
        inclusion: undefined,
        proposal: undefined,
        failure: { code: 'chain_reset', message: 'The chain was reset.' },
      };
    case 'HandedOver':
      return { errand: { until: event.until } };
    case 'Answered':
      return { errand: facts.errand && { ...facts.errand, answer: event.answer } };
    case 'Declined':
      return {
        errand: undefined,
        failure: { code: event.code, message: event.message, quoted: true },
        retryAt: event.retryAt,
      };
    case 'Accepted':
      return { errand: { until: event.until, ticket: event.ticket } };
    case 'Completed':
      return { completion: { result: event.result, sealed: event.sealed } };
    case 'Witnessed':
      return { sighting: event.sighting };
    case 'Tracked':
      return {
        sent: event.sent,
        failure: phaseOf(facts.intent, event.sent) === 'failed' ? REVERTED : undefined,
      };
    case 'StepChanged':
      return { runs: withRun(facts, event.run) };
    case 'CleanupDropped':
      return { cleanupFailure: { code: event.code, message: event.message } };
    case 'Concluded':
      return { failure: conclusionOf(facts)?.failure };
    case 'Cancelled':
      return { stop: 'cancelled' };
    case 'Lapsed':
    case 'Expired':
      return {};
  }
}
