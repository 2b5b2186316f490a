import {
  type Approval,
  type Approver,
  type Block,
  feeOf,
  type Intent,
  type Outflow,
  type Raise,
} from '../core/intent.js';
import { type Inclusion, isInDoubt, type Observation, type Reply } from '../core/outcomes.js';
import type { Sent } from '../core/plan.js';
import type { Result } from '../core/service.js';
import type { Verdict } from '../policy/policy.js';
import type { Answer, Attempt, Simulated } from './events.js';
import type { StepState } from './steps.js';

export interface TrackedAttempt extends Attempt {
  signedAt: string;
  /** Undefined until it is sent, and again once it is dropped. */
  reply?: Reply;
  drops: number;
}

/** All that is known of a request, apart from its state. */
export interface RequestContext {
  intent: Intent;
  digest: string;
  verdict: Verdict;
  approver: Approver;
  /** The caller asked for it to be executed, and it went to the operator. */
  asked?: boolean;
  approval?: Approval;
  /** When it was approved. */
  decidedAt?: string;
  byHand?: boolean;
  /** The most that any attempt may cost. */
  ceiling: string;
  pendingRaise?: Raise;
  raiseRejection?: string;
  raised?: { raise: Raise; approval: Approval };
  nonce?: number;
  revalidation?: { at: string; block: Block };
  attempts: TrackedAttempt[];
  /** The hash of the attempt that is being sent. */
  current?: string;
  held?: boolean;
  draws?: string;
  /** For an intent with `trialFees`: what the simulation of its first signature showed. */
  trial?: { transfers: Outflow[]; failure?: RequestContext['failure'] };
  abandoned?: boolean;
  inclusion?: Inclusion;
  /** Set while somebody else may do, or has done, what was asked. */
  handover?: { until: string; answer?: Answer; ticket?: Result };
  /** For an action: what its service gave back. */
  completion?: { result: Result; sealed?: string };
  retryAt?: string;
  sighting?: Observation;
  /** A person has said that the outside transaction in `sighting` was its payment. */
  matched?: true;
  /** Outside transactions with the same effect, which a person has said were not. */
  unmatched?: string[];
  /** For a plan: the other wallet's transactions. */
  sent?: Sent[];
  /** For a write with steps: those that have been signed, in order. */
  signedSteps?: StepState[];
  /** Why its remaining steps will not be signed. */
  stop?: 'cancelled' | { code: string; message: string; mayHavePaid?: true };
  cleanupFailure?: { code: string; message: string };
  /** A `quoted` message is outside text. */
  failure?: { code: string; message: string; quoted?: boolean };
}

export function initialContext({ intent, digest, verdict }: Simulated): RequestContext {
  const approver = verdict.decision === 'ask' ? 'operator' : 'caller';
  return { intent, digest, verdict, approver, ceiling: feeOf(intent).amountBaseUnits, attempts: [] };
}

/** It, or a step of it, has a signature. */
export const isSigned = (context: RequestContext): boolean =>
  context.nonce !== undefined || context.signedSteps !== undefined;

/** Whether it may take effect with no further word from us: it is signed, was handed to somebody else, or has. */
export const isCommitted = (context: RequestContext): boolean =>
  isSigned(context) || context.handover !== undefined || context.matched === true;

/** The outside transactions that its verdict names, and on which no person has yet decided. */
export const suspectsOf = ({ verdict, unmatched, matched }: RequestContext): string[] =>
  (!matched && verdict.duplicateOf?.filter((hash) => !unmatched?.includes(hash))) || [];

/** A transaction that Waybill did not sign is counted as its payment. */
export const isSignedElsewhere = ({ matched, inclusion, signedSteps }: RequestContext): boolean =>
  matched ??
  [inclusion, ...(signedSteps ?? []).map((step) => step.inclusion)].some(
    (each) => each?.twin && !each.twinOf,
  );

/** Of a write that has ended unconfirmed: nothing proves that it did not pay. Format 1 called some of these `failed`. */
export const mayHavePaid = ({
  state,
  handover,
  failure,
  inclusion,
  signedSteps,
}: RequestContext & { state: string }): boolean =>
  (state === 'unknown' && !handover) ||
  failure?.code === 'idempotency_key_retired' ||
  isInDoubt(inclusion) ||
  (signedSteps?.some((step) => step.state === 'failed' && isInDoubt(step.inclusion)) ?? false);

/** For a request that an outside transaction paid, the time of that one's block. */
export const signedAtOf = ({ revalidation, matched, sighting }: RequestContext): string | undefined =>
  matched && sighting ? new Date(sighting.block.timestamp * 1000).toISOString() : revalidation?.at;

export const attemptOf = (context: RequestContext, hash: string | undefined): TrackedAttempt | undefined =>
  context.attempts.find((attempt) => attempt.hash === hash);

/** Its only signature is the one that is for simulating, and is never broadcast. */
export const awaitsTrial = (context: RequestContext): boolean =>
  context.intent.trialFees !== undefined && context.attempts.length === 1 && !context.inclusion;

/** How an inclusion ends the request once it is final. Undefined if it contradicts the attempts. */
export function endingOf(
  context: RequestContext,
  inclusion: Inclusion,
): 'confirmed' | 'failed' | 'cancelled' | 'replaced' | 'unknown' | undefined {
  const attempt = attemptOf(context, inclusion.hash);
  if (inclusion.outcome === 'void') return 'failed';
  if (inclusion.outcome === 'foreign') return attempt ? undefined : 'replaced';
  if (Boolean(attempt) === Boolean(inclusion.twin)) return undefined;
  if (attemptOf(context, inclusion.twinOf ?? inclusion.hash)?.purpose === 'cancel') return 'cancelled';
  if (inclusion.outcome === 'unknown') return 'unknown';
  return inclusion.outcome === 'succeeded' ? 'confirmed' : 'failed';
}
