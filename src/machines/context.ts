import type { Result } from '../core/action.js';
import { type Approval, type Approver, type Block, feeOf, type Intent, type Raise } from '../core/intent.js';
import type { Inclusion, Reply, Sighting } from '../core/outcomes.js';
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
  abandoned?: boolean;
  inclusion?: Inclusion;
  /** Set while somebody else may do, or has done, what was asked. */
  errand?: { until: string; answer?: Answer; ticket?: Result };
  /** For an action: what its service gave back. */
  completion?: { result: Result; sealed?: string };
  retryAt?: string;
  sighting?: Sighting;
  /** For a plan: the other wallet's transactions. */
  sent?: Sent[];
  /** For a write with steps: those that have been signed, in order. */
  runs?: Run[];
  /** Why its remaining steps will not be signed. */
  stop?: 'cancelled' | { code: string; message: string };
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

/** Whether it may take effect with no further word from us: it is signed, or was handed to somebody else. */
export const isCommitted = (facts: Facts): boolean => isSigned(facts) || facts.errand !== undefined;

export const attemptOf = (facts: Facts, hash: string | undefined): TrackedAttempt | undefined =>
  facts.attempts.find((attempt) => attempt.hash === hash);

/** How an inclusion ends the request once it is final. Undefined if it contradicts the attempts. */
export function endingOf(
  facts: Facts,
  inclusion: Inclusion,
): 'confirmed' | 'failed' | 'cancelled' | 'replaced' | undefined {
  const attempt = attemptOf(facts, inclusion.hash);
  if (inclusion.outcome === 'void') return 'failed';
  if (inclusion.outcome === 'foreign') return attempt ? undefined : 'replaced';
  if (Boolean(attempt) === Boolean(inclusion.twin)) return undefined;
  if (attemptOf(facts, inclusion.twinOf ?? inclusion.hash)?.purpose === 'cancel') return 'cancelled';
  return inclusion.outcome === 'succeeded' ? 'confirmed' : 'failed';
}
