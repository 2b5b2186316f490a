import { raiseDigest } from '../core/intent.js';
import { type Inclusion, isAcknowledged, isInDoubt } from '../core/outcomes.js';
import { base, isBefore, REVERTED, record, suffices, when } from './base.js';
import {
  attemptOf,
  awaitsTrial,
  endingOf,
  type Failure,
  type RequestContext,
  type TimedEvent,
  type TrackedAttempt,
} from './context.js';
import type { Attempt } from './events.js';
import type { StateName } from './states.js';

function amend(
  { attempts }: RequestContext,
  hash: string,
  change: (attempt: TrackedAttempt) => Partial<TrackedAttempt>,
) {
  return { attempts: attempts.map((each) => (each.hash === hash ? { ...each, ...change(each) } : each)) };
}

const add = ({ attempts }: RequestContext, attempt: Attempt, signedAt: string) => ({
  attempts: [...attempts, { signedAt, reply: undefined, drops: 0, ...attempt }],
  current: attempt.hash,
});

const isWithinCeiling = ({ ceiling }: RequestContext, { worstCaseFee }: Attempt) =>
  BigInt(worstCaseFee) <= BigInt(ceiling);

const isNewAttempt = (context: RequestContext, attempt: Attempt) =>
  attemptOf(context, attempt.hash) === undefined && isWithinCeiling(context, attempt);

/** Whether the event's inclusion would end the request in that state. */
const endsAs =
  (state: StateName) =>
  ({ context, event }: { context: RequestContext; event: TimedEvent }) =>
    'inclusion' in event && endingOf(context, event.inclusion) === state;

function failureOf(context: RequestContext, inclusion: Inclusion): Failure | undefined {
  const { failure, outcome } = inclusion;
  const ending = endingOf(context, inclusion);
  if (ending === 'cancelled') return context.trial?.failure;
  if (ending !== 'failed' && ending !== 'unknown') return undefined;
  return failure ? { ...failure, quoted: outcome === 'reverted' } : REVERTED;
}

/** The guards and actions of the `transaction` machine. */
export const transactionSetup = base.extend({
  guards: {
    isByHand: when('Approved', (_, { byHand }) => byHand === true),
    maySign: when(
      'Signed',
      (context, { attempt, verdict, at }) =>
        attempt.purpose === 'original' &&
        isWithinCeiling(context, attempt) &&
        isBefore(at, context.intent.expiresAt) &&
        (verdict.decision === 'allow' || (verdict.decision === 'ask' && context.approval?.by === 'operator')),
    ),
    isHeld: when('Signed', (_, { held }) => held === true),
    needsTrial: ({ context }) => awaitsTrial(context),
    isUntried: ({ context }) => context.trial === undefined,
    isOurAttempt: ({ context, event }) => 'hash' in event && attemptOf(context, event.hash) !== undefined,
    isAlreadyKnown: when('Broadcast', (_, { reply }) => reply.kind === 'known'),
    isCancel: when(
      'Resigned',
      (context, { attempt }) => attempt.purpose === 'cancel' && isNewAttempt(context, attempt),
    ),
    isBump: when('Resigned', (context, { attempt }) => {
      const { intent, trial } = context;
      const isCleared = !intent.trialFees || (trial !== undefined && !trial.failure);
      return attempt.purpose === 'bump' && isCleared && isNewAttempt(context, attempt);
    }),
    isHigherCeiling: when(
      'CeilingProposed',
      ({ digest, ceiling }, { raise }) =>
        raise.intentDigest === digest && BigInt(raise.ceiling) > BigInt(ceiling),
    ),
    approvesRaise: when('CeilingApproved', (context, { digest, approval, at }) => {
      const raise = context.pendingRaise;
      return (
        raise !== undefined &&
        digest === raiseDigest(raise) &&
        suffices(context, approval) &&
        isBefore(at, raise.expiresAt)
      );
    }),
    hasPendingRaise: ({ context }) => context.pendingRaise !== undefined,
    wasAbandoned: ({ context }) => context.abandoned === true,
    isInBlock: ({ context }) => context.inclusion !== undefined,
    isPaidInBlock: ({ context }) =>
      context.inclusion !== undefined && endingOf(context, context.inclusion) === 'confirmed',
    fitsAttempts: when('Included', (context, { inclusion }) => endingOf(context, inclusion) !== undefined),
    isEffectUnseen: ({ context }) => isInDoubt(context.inclusion),
    paid: endsAs('confirmed'),
    reverted: endsAs('failed'),
    mayOrMayNotHavePaid: endsAs('unknown'),
    cancelWon: endsAs('cancelled'),
    outsideWon: endsAs('replaced'),
    signerLostAuthority: when('Finalized', (_, { inclusion }) => inclusion.outcome === 'void'),
  },
  actions: {
    recordSignature: record('Signed', (context, { nonce, verdict, draws, block, attempt, at }) => ({
      nonce,
      verdict,
      draws,
      revalidation: { at, block },
      ...add(context, attempt, at),
    })),
    recordTrial: record('Tried', (_, { transfers }) => ({ trial: { transfers } })),
    recordFailedTrial: record('TrialFailed', (_, { code, message, quoted }) => ({
      trial: { transfers: [], failure: { code, message, quoted } },
    })),
    recordReply: record('Broadcast', (context, event) =>
      amend(context, event.hash, ({ reply }) => ({ reply: isAcknowledged(reply) ? reply : event.reply })),
    ),
    recordDrop: record('Dropped', (context, { hash }) =>
      amend(context, hash, ({ drops }) => ({ reply: undefined, drops: drops + 1 })),
    ),
    proposeRaise: record('CeilingProposed', ({ approver }, { raise, verdict: { decision } }) =>
      decision === 'deny'
        ? {}
        : {
            pendingRaise: raise,
            raiseRejection: undefined,
            approver: decision === 'ask' ? 'operator' : approver,
          },
    ),
    raiseCeiling: record('CeilingApproved', ({ pendingRaise: raise }, { approval }) =>
      raise ? { raised: { raise, approval }, ceiling: raise.ceiling, pendingRaise: undefined } : {},
    ),
    rejectRaise: record('CeilingRejected', (_, { reason }) => ({
      pendingRaise: undefined,
      raiseRejection: reason,
    })),
    addAttempt: record('Resigned', (context, { attempt, at }) => ({
      ...add(context, attempt, at),
      // Approving a faster payment after a cancel has gone out would undo the cancel.
      ...(attempt.purpose === 'cancel' &&
        context.pendingRaise?.purpose === 'bump' && { pendingRaise: undefined }),
    })),
    abandon: record('Abandoned', () => ({ abandoned: true, pendingRaise: undefined })),
    recordInclusion: record('Included', (_, { inclusion }) => ({ inclusion, pendingRaise: undefined })),
    recordConfirmation: record('Confirmed', (_, { inclusion }) => ({ inclusion, pendingRaise: undefined })),
    recordOutcome: record('Finalized', (context, { inclusion }) => ({
      inclusion,
      pendingRaise: undefined,
      failure: failureOf(context, inclusion),
    })),
    forgetInclusion: record('Reorged', (context) => {
      // The caller may have been told of the attempt that was mined, so that is the one to send again.
      const current = attemptOf(context, context.inclusion?.hash)?.hash ?? context.current ?? '';
      return { ...amend(context, current, () => ({ reply: undefined })), current, inclusion: undefined };
    }),
  },
});
