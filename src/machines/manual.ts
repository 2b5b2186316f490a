import { base } from './base.js';
import { initialContext } from './context.js';

/** A write that a person signs with their own wallet. Waybill learns of it only by seeing its effect on chain. */
export const manual = base.createMachine({
  id: 'manual',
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
          meta: { wait: 'execution' },
          always: { guard: 'isDenied', target: '#failed', actions: 'recordDenial' },
          on: { Approved: { guard: 'isValidApproval', target: 'approved', actions: 'recordApproval' } },
        },
        approved: {
          meta: { wait: 'outside_signer' },
          on: {
            HandedOver: { guard: 'isUnexpired', target: '#manual.committed', actions: 'recordHandover' },
          },
        },
      },
    },
    committed: {
      tags: 'committed',
      initial: 'approved',
      states: {
        approved: {
          meta: { wait: 'outside_signer' },
          on: {
            Witnessed: { target: '#confirmed', actions: 'recordObservation' },
            Cancelled: '#cancelled',
            Lapsed: '#expired',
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
