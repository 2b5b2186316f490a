import { type Approval, raiseDigest } from '../core/intent.js';
import { attemptOf, awaitsTrial, endingOf, type RequestContext } from './context.js';
import type { TimedEvent } from './events.js';

type Guard = (step: { context: RequestContext; event: TimedEvent }) => boolean;

const before = (at: string, deadline: string) => Date.parse(at) < Date.parse(deadline);

const suffices = (context: RequestContext, approval: Approval) =>
  context.approver === 'caller' || approval.by === 'operator';

const ending =
  (expected: ReturnType<typeof endingOf>): Guard =>
  ({ context, event }) =>
    'inclusion' in event && endingOf(context, event.inclusion) === expected;

/** The nonce is not known to be used, and the request has not been given up. */
const contestable = (context: RequestContext) => !context.inclusion && !context.abandoned;

const isCleared = ({ intent, trial }: RequestContext) =>
  !intent.trialFees || (trial !== undefined && !trial.failure);

export const guards = {
  denied: ({ context }) => context.verdict.decision === 'deny',

  approves: ({ context, event }) =>
    event.type === 'Approved' &&
    event.digest === context.digest &&
    suffices(context, event.approval) &&
    before(event.at, context.intent.expiresAt),

  maySign: ({ context, event }) =>
    event.type === 'Signed' &&
    event.attempt.purpose === 'original' &&
    BigInt(event.attempt.worstCaseFee) <= BigInt(context.ceiling) &&
    before(event.at, context.intent.expiresAt) &&
    (event.verdict.decision === 'allow' ||
      (event.verdict.decision === 'ask' && context.approval?.by === 'operator')),

  mayRelease: ({ context, event }) => context.held === true && before(event.at, context.intent.expiresAt),

  // Held bytes are never sent. The chain can still know them, if the line that released them was lost.
  maySend: ({ context, event }) =>
    'hash' in event &&
    attemptOf(context, event.hash) !== undefined &&
    (!context.held || ('reply' in event && event.reply.kind === 'known')),

  mayTry: ({ context }) => awaitsTrial(context) && !context.trial && !context.held,
  mayResign: ({ context, event }) =>
    event.type === 'Resigned' &&
    contestable(context) &&
    (event.attempt.purpose === 'cancel' ||
      (event.attempt.purpose === 'bump' && !context.held && isCleared(context))) &&
    attemptOf(context, event.attempt.hash) === undefined &&
    BigInt(event.attempt.worstCaseFee) <= BigInt(context.ceiling),

  mayPropose: ({ context, event }) =>
    event.type === 'CeilingProposed' &&
    contestable(context) &&
    event.raise.intentDigest === context.digest &&
    BigInt(event.raise.ceiling) > BigInt(context.ceiling),

  approvesRaise: ({ context, event }) =>
    event.type === 'CeilingApproved' &&
    context.pendingRaise !== undefined &&
    event.digest === raiseDigest(context.pendingRaise) &&
    suffices(context, event.approval) &&
    before(event.at, context.pendingRaise.expiresAt),

  mayHandOver: ({ context, event }) => !context.handover && before(event.at, context.intent.expiresAt),
  isHandedOver: ({ context }) => context.handover !== undefined,

  hasProposal: ({ context }) => context.pendingRaise !== undefined,
  mayAbandon: ({ context }) => contestable(context) && !context.held,
  isIncluded: ({ context }) => context.inclusion !== undefined,

  fitsAttempts: ({ context, event }) =>
    'inclusion' in event && endingOf(context, event.inclusion) !== undefined,
  paid: ending('confirmed'),
  reverted: ending('failed'),
  inDoubt: ending('unknown'),
  mayHavePaid: ({ event }) => event.type === 'Refused' && event.mayHavePaid === true,
  cancelWon: ending('cancelled'),
  strangerWon: ending('replaced'),
  voided: ({ event }) => 'inclusion' in event && event.inclusion.outcome === 'void',
} satisfies Record<string, Guard>;
