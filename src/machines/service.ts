import { and } from 'xstate';
import { base, record } from './base.js';
import { initialContext } from './context.js';

/** One call to an external service. It is recorded before it is made and is never repeated, so it may end `unknown`. */
export const service = base
  .extend({
    guards: { hasEffectOnChain: ({ context }) => context.uses === 'account' },
    actions: {
      recordTicket: record('Accepted', (_, { until, ticket }) => ({ handover: { until, ticket } })),
      recordAnswer: record('Answered', ({ handover }, { answer }) => ({
        handover: handover && { ...handover, answer },
      })),
      recordResult: record('Completed', (_, { result, sealed }) => ({ completion: { result, sealed } })),
      // The service did nothing, so the request no longer counts as handed over, and its key is free again.
      recordDecline: record('Declined', (_, { code, message, retryAt }) => ({
        handover: undefined,
        failure: { code, message, quoted: true },
        retryAt,
      })),
    },
  })
  .createMachine({
    id: 'service',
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
            meta: { wait: 'operator' },
            always: { guard: 'isDenied', target: '#failed', actions: 'recordDenial' },
            on: { Approved: { guard: 'isValidApproval', target: 'approved', actions: 'recordApproval' } },
          },
          approved: {
            tags: 'ready',
            meta: { wait: 'back_end' },
            on: {
              HandedOver: [
                {
                  guard: and(['isUnexpired', 'hasEffectOnChain']),
                  target: '#awaitingEffect',
                  actions: 'recordHandover',
                },
                { guard: 'isUnexpired', target: '#awaitingReply', actions: 'recordHandover' },
              ],
            },
          },
        },
      },
      committed: {
        tags: 'committed',
        meta: { refusal: 'the service has already been asked' },
        initial: 'broadcast',
        states: {
          broadcast: {
            initial: 'awaitingReply',
            on: {
              Answered: { actions: 'recordAnswer' },
              Declined: { target: '#failed', actions: 'recordDecline' },
              Lapsed: '#unknown',
            },
            states: {
              awaitingReply: {
                id: 'awaitingReply',
                meta: { wait: 'service_answer' },
                on: {
                  Accepted: { actions: 'recordTicket' },
                  Completed: { target: '#confirmed', actions: 'recordResult' },
                },
              },
              awaitingEffect: {
                id: 'awaitingEffect',
                meta: { wait: 'service' },
                on: { Witnessed: { target: '#confirmed', actions: 'recordObservation' } },
              },
            },
          },
        },
      },
      confirmed: { id: 'confirmed', type: 'final', tags: 'settled' },
      rejected: { id: 'rejected', type: 'final', tags: 'settled' },
      expired: { id: 'expired', type: 'final', tags: 'settled' },
      cancelled: { id: 'cancelled', type: 'final', tags: 'settled' },
      failed: { id: 'failed', type: 'final', tags: 'settled' },
      unknown: { id: 'unknown', type: 'final', tags: 'settled' },
    },
  });
