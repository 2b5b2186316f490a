import { and } from 'xstate';
import { initialContext } from './context.js';
import { messageSetup } from './message-setup.js';

/** A message whose signature goes to its caller. One that can move funds stays open until the chain ends it. */
export const signature = messageSetup.createMachine({
  id: 'signature',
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
          initial: 'awaitingCaller',
          on: {
            ApprovalAdded: { guard: 'isValidSignature', actions: 'addSignature' },
            Approved: { guard: 'isValidApproval', target: 'approved', actions: 'recordApproval' },
          },
          states: {
            awaitingCaller: {
              meta: { wait: 'caller' },
              always: [
                { guard: 'isDenied', target: '#failed', actions: 'recordDenial' },
                { guard: 'isWithOperator', target: 'awaitingOperator' },
              ],
            },
            awaitingOperator: { meta: { wait: 'operator' } },
          },
        },
        approved: {
          meta: { wait: 'caller' },
          on: {
            MessageSigned: [
              { guard: and(['maySign', 'movesFunds']), target: '#open', actions: 'recordSignature' },
              { guard: 'maySign', target: '#confirmed', actions: 'recordSignature' },
            ],
          },
        },
      },
    },
    committed: {
      tags: 'committed',
      meta: { refusal: 'it is signed, and ends only by being used or by expiring' },
      initial: 'signed',
      states: {
        signed: {
          id: 'open',
          meta: { wait: 'signature_use' },
          on: {
            Witnessed: { target: 'confirmed', actions: 'recordObservation' },
            MessageEnded: [
              { guard: 'wasUsed', target: '#confirmed', actions: 'recordUse' },
              { guard: 'isUnexplained', target: '#unknown' },
              { target: '#failed', actions: 'recordNoUse' },
            ],
          },
        },
        confirmed: {
          meta: { wait: 'finality' },
          on: {
            Reorged: { target: 'signed', actions: 'forgetUse' },
            MessageEnded: { guard: 'wasUsed', target: '#confirmed' },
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
