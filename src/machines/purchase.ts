import { initialContext } from './context.js';
import { messageSetup } from './message-setup.js';

/**
 * An HTTP resource that is paid for with one signed authorization. Only the chain says whether it is paid, and only
 * the seller's reply says whether it is delivered.
 */
export const purchase = messageSetup.createMachine({
  id: 'purchase',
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
            Matched: { target: '#confirmed', actions: 'recordMatch' },
            Unmatched: { target: '.awaitingCaller', actions: 'dismissSuspects' },
          },
          states: {
            awaitingCaller: {
              meta: { wait: 'caller' },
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
        // Only its caller has the HTTP request, and an authorization that was signed sooner would expire unsent.
        approved: {
          meta: { wait: 'caller' },
          on: { MessageSigned: { guard: 'maySign', target: '#open', actions: 'recordSignature' } },
        },
      },
    },
    committed: {
      tags: 'committed',
      meta: { refusal: 'its authorization is signed, and ends only by being used or by expiring' },
      initial: 'signed',
      on: {
        PaymentSent: { guard: 'isUndelivered', actions: 'recordSending' },
        SellerReplied: { guard: 'isUndelivered', actions: 'recordSellerReply' },
      },
      states: {
        signed: {
          id: 'open',
          meta: { wait: 'signature_use' },
          on: {
            Witnessed: { target: 'confirmed', actions: 'recordObservation' },
            MessageEnded: [
              { guard: 'wasUsed', target: 'confirmed.undelivered', actions: 'recordUse' },
              { guard: 'isUnexplained', target: '#unknown' },
              { target: '#failed', actions: 'recordNoUse' },
            ],
          },
        },
        confirmed: {
          initial: 'awaitingFinality',
          states: {
            awaitingFinality: {
              meta: { wait: 'finality' },
              on: {
                Reorged: { target: '#open', actions: 'forgetUse' },
                MessageEnded: { guard: 'wasUsed', target: 'undelivered' },
              },
            },
            undelivered: {
              meta: { wait: 'delivery' },
              always: { guard: 'isDelivered', target: '#confirmed' },
              on: { Lapsed: '#confirmed' },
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
