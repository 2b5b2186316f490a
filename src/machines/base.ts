import { assign, setup } from 'xstate';
import { signaturesOf } from '../core/approval.js';
import type { Approval } from '../core/intent.js';
import { type Opening, type RequestContext, suspectsOf, type TimedEvent } from './context.js';
import type { Meta, Tag } from './states.js';
import { isHalted } from './steps.js';

type EventOf<Type> = Extract<TimedEvent, { type: Type }>;
type Arguments = { context: RequestContext; event: TimedEvent };

/** A guard for one type of event. */
export const when =
  <Type extends TimedEvent['type']>(
    type: Type,
    test: (context: RequestContext, event: EventOf<Type>) => boolean,
  ) =>
  ({ context, event }: Arguments): boolean =>
    event.type === type && test(context, event as EventOf<Type>);

/** An action that adds what one type of event says to the context. */
export const record = <Type extends TimedEvent['type']>(
  type: Type,
  change: (context: RequestContext, event: EventOf<Type>) => Partial<RequestContext>,
) =>
  assign<RequestContext, TimedEvent, undefined, TimedEvent, never>(({ context, event }) =>
    event.type === type ? change(context, event as EventOf<Type>) : {},
  );

export const isBefore = (at: string, deadline: string): boolean => Date.parse(at) < Date.parse(deadline);

export const suffices = ({ approver }: RequestContext, approval: Approval): boolean =>
  approver === 'caller' || approval.by === 'operator';

export const REVERTED = { code: 'reverted', message: 'The transaction reverted on chain.' };

const unmatch = ({ unmatched = [] }: RequestContext, hashes: string[]) => ({
  unmatched: [...unmatched, ...hashes],
});

/** The guards and actions that several machines share. I/O results and deadlines arrive as events, so replay is pure. */
export const base = setup({
  types: {
    context: {} as RequestContext,
    events: {} as TimedEvent,
    input: {} as Opening,
    tags: '' as Tag,
    meta: {} as Meta,
  },
  guards: {
    isDenied: ({ context }) => context.verdict.decision === 'deny',
    mayBeDuplicate: ({ context }) => suspectsOf(context).length > 0,
    isWithOperator: ({ context }) => context.asked === true && context.approver === 'operator',
    isValidApproval: when(
      'Approved',
      (context, { digest, approval, at }) =>
        context.isSound &&
        digest === context.digest &&
        suffices(context, approval) &&
        isBefore(at, context.intent.expiresAt),
    ),
    isValidSignature: when(
      'ApprovalAdded',
      (context, { digest, at }) =>
        context.isSound && digest === context.digest && isBefore(at, context.intent.expiresAt),
    ),
    isRunning: ({ context }) => !isHalted(context),
    isUnexpired: ({ context, event }) => isBefore(event.at, context.intent.expiresAt),
    mayHavePaid: when('Refused', (_, { mayHavePaid }) => mayHavePaid === true),
  },
  actions: {
    recordDenial: assign({
      failure: ({ context }) => ({ code: 'policy_denied', message: context.verdict.reason ?? '' }),
    }),
    askOperator: record('OperatorAsked', ({ signatures }, { verdict }) => ({
      approver: 'operator',
      asked: true,
      approval: undefined,
      verdict,
      // Those who approved before were not shown the possible duplicates.
      ...(signatures && verdict.duplicateOf && { signatures: [] }),
    })),
    addSignature: record('ApprovalAdded', ({ signatures = [] }, { signature }) => ({
      signatures: [...signatures.filter(({ operator }) => operator !== signature.operator), signature],
    })),
    recordApproval: record('Approved', (context, { approval, at }) => ({
      approval,
      approvedAt: at,
      ...(approval.by === 'operator' && { approver: 'operator', signatures: signaturesOf(approval) }),
      // The operator was shown the possible duplicates, so to approve is to pay again.
      ...(approval.by === 'operator' && context.verdict.duplicateOf && unmatch(context, suspectsOf(context))),
    })),
    recordRejection: record('Rejected', (_, { reason }) => ({
      failure: { code: 'request_rejected', message: reason },
    })),
    recordRefusal: record('Refused', (context, { code, message, verdict = context.verdict }) => ({
      failure: { code, message },
      verdict,
    })),
    recordMatch: record('Matched', (_, { hash, block }) => ({ matched: true, observation: { hash, block } })),
    // Policy is asked again at signing, and sends it back to the operator if it must.
    dismissSuspects: record('Unmatched', (context, { hashes }) => ({
      ...unmatch(context, hashes),
      approver: 'caller',
    })),
    recordReset: record('ChainReset', () => ({
      inclusion: undefined,
      pendingRaise: undefined,
      failure: { code: 'chain_reset', message: 'The chain was reset.' },
    })),
    stopAsRefused: record('Refused', (_, { code, message, mayHavePaid }) => ({
      stop: { code, message, mayHavePaid },
    })),
    stopAsCancelled: record('Cancelled', () => ({ stop: 'cancelled' })),
    recordApplied: record('Applied', () => ({ applied: true })),
    recordHandover: record('HandedOver', (_, { until }) => ({ handover: { until } })),
    recordObservation: record('Witnessed', (_, { sighting }) => ({ observation: sighting })),
  },
});
