import { base } from './base.js';
import { initialContext } from './context.js';

/** A change to the home, such as a looser policy, that waits for a quorum of operators. */
export const change = base.createMachine({
  id: 'change',
  context: ({ input }) => initialContext(input),
  initial: 'unsigned',
  states: {
    unsigned: {
      tags: 'unsigned',
      initial: 'simulated',
      on: {
        OperatorAsked: { target: '.simulated', actions: 'askOperator' },
        Rejected: { target: 'rejected', actions: 'recordRejection' },
        Expired: 'expired',
        Cancelled: 'cancelled',
        Refused: { target: 'failed', actions: 'recordRefusal' },
      },
      states: {
        simulated: {
          meta: { wait: 'operator' },
          always: { guard: 'isDenied', target: '#failed', actions: 'recordDenial' },
          on: {
            ApprovalAdded: { guard: 'isValidSignature', actions: 'addSignature' },
            Approved: { guard: 'isValidApproval', target: 'approved', actions: 'recordApproval' },
          },
        },
        approved: {
          meta: { wait: 'caller' },
          on: { Applied: { target: '#confirmed', actions: 'recordApplied' } },
        },
      },
    },
    confirmed: { id: 'confirmed', type: 'final', tags: 'settled' },
    rejected: { id: 'rejected', type: 'final', tags: 'settled' },
    expired: { id: 'expired', type: 'final', tags: 'settled' },
    cancelled: { id: 'cancelled', type: 'final', tags: 'settled' },
    failed: { id: 'failed', type: 'final', tags: 'settled' },
  },
});
