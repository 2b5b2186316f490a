import {
  type Approval,
  type Approver,
  type Block,
  feeOf,
  type OperatorSignature,
  type Outflow,
  type Raise,
} from '../core/intent.js';
import { isSuccess, type SellerReply } from '../core/message.js';
import { type Inclusion, isInDoubt, type Observation, type Reply } from '../core/outcomes.js';
import type { Sent } from '../core/plan.js';
import type { Result } from '../core/service.js';
import type { Answer, Attempt, RequestEvent, Simulated } from './events.js';
import type { StateName } from './states.js';

export interface TrackedAttempt extends Attempt {
  signedAt: string;
  /** Undefined until it is sent, and again once it is dropped. */
  reply?: Reply;
  drops: number;
}

/** A `quoted` message is outside text. */
export interface Failure {
  code: string;
  message: string;
  quoted?: boolean;
}

/** A step that has been signed, as its own request now stands. */
export interface StepState {
  index: number;
  requestId: string;
  state: StateName;
  settled: boolean;
  hash?: string;
  inclusion?: Inclusion;
  /** How it ends if that inclusion becomes final. */
  ending?: StateName;
  failure?: Failure;
}

/** What a machine starts from: the request's first line, and what its kind says of that. */
export interface Opening extends Pick<Simulated, 'intent' | 'digest' | 'verdict'> {
  /** Whether the outflows are ones that its kind may cause. Nothing else can be approved. */
  isSound: boolean;
  /** Only a request that uses an account has a lane. */
  uses: 'account' | 'chain' | 'nothing';
}

interface Approving {
  approver: Approver;
  /** It has been sent to the operator at some time, which a mere simulation has not. */
  asked?: true;
  /** The operators who have approved so far. They outlast an approval that a tighter policy finds too small. */
  signatures?: OperatorSignature[];
  approval?: Approval;
  approvedAt?: string;
  /** For a change: its act is in the journal. */
  applied?: true;
  /** A person has said that the outside transaction in `observation` was its payment. */
  matched?: true;
  /** Outside transactions with the same effect, which a person has said were not its payment. */
  unmatched?: string[];
}

interface Signing {
  /** The most that any attempt may cost. */
  ceiling: string;
  /** A higher ceiling that has been proposed, and not yet approved. */
  pendingRaise?: Raise;
  raiseRejection?: string;
  raised?: { raise: Raise; approval: Approval };
  nonce?: number;
  revalidation?: { at: string; block: Block };
  attempts: TrackedAttempt[];
  /** The hash of the attempt that is being sent. */
  current?: string;
  /** What it is expected to use of a session key's spending limit. */
  draws?: string;
  /** For an intent with `trialFees`: what the simulation of its first signature showed. */
  trial?: { transfers: Outflow[]; failure?: Failure };
  /** It has been abandoned at some time, so a reorg returns it to that stage. */
  abandoned?: true;
  inclusion?: Inclusion;
}

interface HandingOver {
  /** Set once a service, a person or another wallet has been given the request. */
  handover?: { until: string; answer?: Answer; ticket?: Result };
  /** What the service gave back. */
  completion?: { result: Result; sealed?: string };
  retryAt?: string;
  observation?: Observation;
  /** For a plan: the other wallet's transactions. */
  sent?: Sent[];
}

interface Stepping {
  signedSteps?: StepState[];
  /** Why the remaining steps or rows will not be signed. */
  stop?: 'cancelled' | (Failure & { mayHavePaid?: true });
  cleanupFailure?: Failure;
}

interface PayingRows {
  /** For an approved payout: the request of each row so far, in their order. */
  rowRequests?: readonly string[];
}

interface SigningMessage {
  signature?: { sealed: string; envelope?: string; nonce?: string; validBefore?: number };
  /** For a purchase: its latest sending, and how that ended. A reply that delivered is never replaced. */
  delivery?: { attempts: number; sentAt: string; until: string; reply?: SellerReply; receipt?: string };
}

/** The data of a request. Each machine fills the parts that it needs. */
export interface RequestContext
  extends Opening,
    Approving,
    Signing,
    HandingOver,
    Stepping,
    PayingRows,
    SigningMessage {
  failure?: Failure;
}

export function initialContext({ intent, digest, verdict, isSound, uses }: Opening): RequestContext {
  const approver = verdict.decision === 'ask' ? 'operator' : 'caller';
  return {
    intent,
    digest,
    verdict,
    isSound,
    uses,
    approver,
    ceiling: feeOf(intent).amountBaseUnits,
    attempts: [],
  };
}

/** It, or a step of it, has a signature. */
export const isSigned = (context: RequestContext): boolean =>
  context.nonce !== undefined || context.signedSteps !== undefined || context.signature !== undefined;

export const isDelivered = ({ delivery }: RequestContext): boolean => isSuccess(delivery?.reply?.status);

/** Whether it may take effect with nothing more from us: it is signed, handed over, matched to a payment, applied or an approved payout. */
export const isCommitted = (context: RequestContext): boolean =>
  isSigned(context) ||
  context.handover !== undefined ||
  context.matched === true ||
  context.applied === true ||
  context.rowRequests !== undefined;

/** How many rows of a payout are still to be opened. */
export const rowsLeft = ({ intent, rowRequests = [], stop }: RequestContext): number =>
  stop ? 0 : (intent.rows?.length ?? 0) - rowRequests.length;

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
export const signedAtOf = ({ revalidation, matched, observation }: RequestContext): string | undefined =>
  matched && observation ? new Date(observation.block.timestamp * 1000).toISOString() : revalidation?.at;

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

/** Not stored: each line of a signed step also sends this event to its parent. */
export interface StepChanged {
  type: 'StepChanged';
  step: StepState;
}

/** A machine has no clock, so each event brings the time of its line. */
export type TimedEvent = (RequestEvent | StepChanged) & { at: string };
