import type { Result } from '../core/action.js';
import {
  type Approval,
  type Approver,
  type Block,
  feeOf,
  type Intent,
  type Outflow,
  type Raise,
} from '../core/intent.js';
import { type Inclusion, isInDoubt, type Reply, type Sighting } from '../core/outcomes.js';
import type { Sent } from '../core/plan.js';
import type { Verdict } from '../policy/policy.js';
import type { Answer, Attempt, Simulated } from './events.js';
import type { Run } from './steps.js';

export interface TrackedAttempt extends Attempt {
  signedAt: string;
  /** Undefined until it is sent, and again once it is dropped. */
  reply?: Reply;
  drops: number;
}

/** All that is known of a request, apart from its state. */
export interface Facts {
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
  proposal?: Raise;
  proposalRejection?: string;
  raised?: { raise: Raise; approval: Approval };
  nonce?: number;
  revalidation?: { at: string; block: Block };
  attempts: TrackedAttempt[];
  /** The hash of the attempt that is being sent. */
  current?: string;
  held?: boolean;
  draws?: string;
  /** For an intent with `trialFees`: what the simulation of its first signature showed. */
  trial?: { transfers: Outflow[]; failure?: Facts['failure'] };
  abandoned?: boolean;
  inclusion?: Inclusion;
  /** Set while somebody else may do, or has done, what was asked. */
  errand?: { until: string; answer?: Answer; ticket?: Result };
  /** For an action: what its service gave back. */
  completion?: { result: Result; sealed?: string };
  retryAt?: string;
  sighting?: Sighting;
  /** A person has said that the outside transaction in `sighting` was its payment. */
  matched?: true;
  /** Outside transactions with the same effect, which a person has said were not. */
  unmatched?: string[];
  /** For a plan: the other wallet's transactions. */
  sent?: Sent[];
  /** For a write with steps: those that have been signed, in order. */
  runs?: Run[];
  /** Why its remaining steps will not be signed. */
  stop?: 'cancelled' | { code: string; message: string; mayHavePaid?: true };
  cleanupFailure?: { code: string; message: string };
  /** A `quoted` message is outside text. */
  failure?: { code: string; message: string; quoted?: boolean };
}

export function initialFacts({ intent, digest, verdict }: Simulated): Facts {
  const approver = verdict.decision === 'ask' ? 'operator' : 'caller';
  return { intent, digest, verdict, approver, ceiling: feeOf(intent).amountBaseUnits, attempts: [] };
}

/** It, or a step of it, has a signature. */
export const isSigned = (facts: Facts): boolean => facts.nonce !== undefined || facts.runs !== undefined;

/** Whether it may take effect with no further word from us: it is signed, was handed to somebody else, or has. */
export const isCommitted = (facts: Facts): boolean =>
  isSigned(facts) || facts.errand !== undefined || facts.matched === true;

/** The outside transactions that its verdict names, and on which no person has yet decided. */
export const suspectsOf = ({ verdict, unmatched, matched }: Facts): string[] =>
  (!matched && verdict.duplicateOf?.filter((hash) => !unmatched?.includes(hash))) || [];

/** A transaction that Waybill did not sign is counted as its payment. */
export const isSignedElsewhere = ({ matched, inclusion, runs }: Facts): boolean =>
  matched ??
  [inclusion, ...(runs ?? []).map((run) => run.inclusion)].some((each) => each?.twin && !each.twinOf);

/** Of a write that has ended unconfirmed: nothing proves that it did not pay. Format 1 called some of these `failed`. */
export const mayHavePaid = ({
  state,
  errand,
  failure,
  inclusion,
  runs,
}: Facts & { state: string }): boolean =>
  (state === 'unknown' && !errand) ||
  failure?.code === 'idempotency_key_retired' ||
  isInDoubt(inclusion) ||
  (runs?.some((run) => run.state === 'failed' && isInDoubt(run.inclusion)) ?? false);

/** For a request that an outside transaction paid, the time of that one's block. */
export const signedAtOf = ({ revalidation, matched, sighting }: Facts): string | undefined =>
  matched && sighting ? new Date(sighting.block.timestamp * 1000).toISOString() : revalidation?.at;

export const attemptOf = (facts: Facts, hash: string | undefined): TrackedAttempt | undefined =>
  facts.attempts.find((attempt) => attempt.hash === hash);

/** Its only signature is the one that is for simulating, and is never broadcast. */
export const awaitsTrial = (facts: Facts): boolean =>
  facts.intent.trialFees !== undefined && facts.attempts.length === 1 && !facts.inclusion;

/** How an inclusion ends the request once it is final. Undefined if it contradicts the attempts. */
export function endingOf(
  facts: Facts,
  inclusion: Inclusion,
): 'confirmed' | 'failed' | 'cancelled' | 'replaced' | 'unknown' | undefined {
  const attempt = attemptOf(facts, inclusion.hash);
  if (inclusion.outcome === 'void') return 'failed';
  if (inclusion.outcome === 'foreign') return attempt ? undefined : 'replaced';
  if (Boolean(attempt) === Boolean(inclusion.twin)) return undefined;
  if (attemptOf(facts, inclusion.twinOf ?? inclusion.hash)?.purpose === 'cancel') return 'cancelled';
  if (inclusion.outcome === 'unknown') return 'unknown';
  return inclusion.outcome === 'succeeded' ? 'confirmed' : 'failed';
}
