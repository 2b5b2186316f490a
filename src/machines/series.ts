import { and, not } from 'xstate';
import { base, record, when } from './base.js';
import { initialContext } from './context.js';
import type { StateName } from './states.js';
import { conclusionOf, dueStep, isHalted, stepWithRole, withStep } from './steps.js';

const endsAs = (state: StateName) => when('Concluded', (context) => conclusionOf(context)?.state === state);

/**
 * Several transactions under one approval. Each step is a request of its own, whose lines reach this machine as
 * `StepChanged`. A series has no nonce, and ends only when none of its steps can change.
 */
export const series = base
  .extend({
    guards: {
      isKnownOrDue: when(
        'StepChanged',
        (context, { step }) =>
          context.signedSteps?.some(({ requestId }) => requestId === step.requestId) ||
          step.index === dueStep(context),
      ),
      isStepSent: when('StepChanged', (_, { step }) => step.state !== 'signed'),
      isMainConfirmed: when(
        'StepChanged',
        (context, { step }) =>
          stepWithRole({ ...context, signedSteps: withStep(context, step) }, 'main')?.state === 'confirmed',
      ),

      isCleanupOpen: ({ context }) => isHalted(context) && !context.cleanupFailure,
      endsConfirmed: endsAs('confirmed'),
      endsFailed: endsAs('failed'),
      endsUnknown: endsAs('unknown'),
      endsCancelled: endsAs('cancelled'),
      endsReplaced: endsAs('replaced'),
    },
    actions: {
      recordStep: record('StepChanged', (context, { step }) => ({ signedSteps: withStep(context, step) })),
      dropCleanup: record('CleanupDropped', (_, { code, message }) => ({
        cleanupFailure: { code, message },
      })),
      conclude: record('Concluded', (context) => ({ failure: conclusionOf(context)?.failure })),
    },
  })
  .createMachine({
    id: 'series',
    context: ({ input }) => initialContext(input),
    initial: 'unsigned',
    on: { ChainReset: { target: '.failed', actions: 'recordReset' } },
    states: {
      unsigned: {
        tags: 'unsigned',
        initial: 'simulated',
        on: {
          OperatorAsked: { target: '.simulated', actions: 'askOperator' },
          Rejected: { target: 'rejected', actions: 'recordRejection' },
          Expired: 'expired',
          Cancelled: 'cancelled',
          Refused: [
            { guard: 'mayHavePaid', target: 'unknown', actions: 'recordRefusal' },
            { target: 'failed', actions: 'recordRefusal' },
          ],
        },
        states: {
          simulated: {
            initial: 'awaitingExecution',
            on: {
              ApprovalAdded: { guard: 'isValidSignature', actions: 'addSignature' },
              Approved: { guard: 'isValidApproval', target: 'approved', actions: 'recordApproval' },
              Matched: { target: '#confirmed', actions: 'recordMatch' },
              Unmatched: { target: '.awaitingExecution', actions: 'dismissSuspects' },
            },
            states: {
              awaitingExecution: {
                meta: { wait: 'execution' },
                always: [
                  { guard: 'isDenied', target: '#failed', actions: 'recordDenial' },
                  { guard: 'mayBeDuplicate', target: 'possibleDuplicate' },
                  { guard: 'isWithOperator', target: 'awaitingOperator' },
                ],
              },
              awaitingOperator: { meta: { wait: 'operator' } },
              possibleDuplicate: { meta: { wait: 'possible_duplicate' } },
            },
          },
          approved: {
            tags: 'ready',
            meta: { wait: 'signing' },
            on: {
              StepChanged: {
                guard: and(['isKnownOrDue', 'isUnexpired']),
                target: '#series.committed',
                actions: 'recordStep',
              },
            },
          },
        },
      },
      committed: {
        tags: 'committed',
        meta: { wait: 'finality', refusal: 'it is already signed, so it can only be cancelled' },
        initial: 'signed',
        on: { StepChanged: { guard: 'isKnownOrDue', actions: 'recordStep' } },
        states: {
          // `Refused` and `Cancelled` stop the steps that are not yet signed. Only the chain can end the signed ones.
          signed: {
            on: {
              StepChanged: {
                guard: and(['isKnownOrDue', 'isStepSent']),
                target: 'broadcast',
                actions: 'recordStep',
              },
              Refused: { guard: 'isRunning', actions: 'stopAsRefused' },
              Cancelled: { guard: 'isRunning', actions: 'stopAsCancelled' },
              CleanupDropped: { guard: 'isCleanupOpen', actions: 'dropCleanup' },
            },
          },
          broadcast: {
            on: {
              StepChanged: {
                guard: and(['isKnownOrDue', 'isMainConfirmed']),
                target: 'confirmed',
                actions: 'recordStep',
              },
              Refused: { guard: 'isRunning', actions: 'stopAsRefused' },
              Cancelled: { guard: 'isRunning', actions: 'stopAsCancelled' },
              CleanupDropped: { guard: 'isCleanupOpen', actions: 'dropCleanup' },
              Concluded: [
                { guard: 'endsFailed', target: '#failed', actions: 'conclude' },
                { guard: 'endsUnknown', target: '#unknown', actions: 'conclude' },
                { guard: 'endsCancelled', target: '#cancelled', actions: 'conclude' },
                { guard: 'endsReplaced', target: '#replaced', actions: 'conclude' },
              ],
            },
          },
          confirmed: {
            on: {
              StepChanged: {
                guard: and(['isKnownOrDue', not('isMainConfirmed')]),
                target: 'broadcast',
                actions: 'recordStep',
              },
              Concluded: { guard: 'endsConfirmed', target: '#confirmed', actions: 'conclude' },
            },
          },
        },
      },
      confirmed: { id: 'confirmed', type: 'final', tags: 'settled' },
      rejected: { id: 'rejected', type: 'final', tags: 'settled' },
      expired: { id: 'expired', type: 'final', tags: 'settled' },
      cancelled: { id: 'cancelled', type: 'final', tags: 'settled' },
      failed: { id: 'failed', type: 'final', tags: 'settled' },
      replaced: { id: 'replaced', type: 'final', tags: 'settled' },
      unknown: { id: 'unknown', type: 'final', tags: 'settled' },
    },
  });
