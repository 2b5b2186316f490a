import { and, or } from 'xstate';
import { initialContext } from './context.js';
import { transactionSetup } from './transaction-setup.js';

/** One transaction that Waybill signs. Once a signature exists, only the chain ends the request. */
export const transaction = transactionSetup.createMachine({
  id: 'transaction',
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
            Approved: [
              {
                guard: and(['isByHand', 'isValidApproval']),
                target: 'approved.byHand',
                actions: 'recordApproval',
              },
              { guard: 'isValidApproval', target: 'approved', actions: 'recordApproval' },
            ],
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
          initial: 'ready',
          on: {
            Signed: [
              { guard: and(['isHeld', 'maySign']), target: '#held', actions: 'recordSignature' },
              { guard: 'maySign', target: '#released', actions: 'recordSignature' },
            ],
          },
          states: {
            ready: { tags: 'ready', meta: { wait: 'signing' } },
            byHand: { meta: { wait: 'signing_by_hand' } },
          },
        },
      },
    },
    committed: {
      tags: 'committed',
      meta: { refusal: 'it is already signed, so it can only be cancelled' },
      initial: 'signed',
      on: {
        CeilingApproved: { guard: 'approvesRaise', actions: 'raiseCeiling' },
        CeilingRejected: { guard: 'hasPendingRaise', actions: 'rejectRaise' },
      },
      states: {
        signed: {
          initial: 'released',
          on: {
            Finalized: [
              { guard: 'outsideWon', target: '#replaced', actions: 'recordOutcome' },
              { guard: 'signerLostAuthority', target: '#failed', actions: 'recordOutcome' },
            ],
          },
          states: {
            held: {
              id: 'held',
              tags: 'held',
              initial: 'waiting',
              on: {
                // The chain can know held bytes if the line that released them was lost.
                Broadcast: {
                  guard: and(['isOurAttempt', 'isAlreadyKnown']),
                  target: '#broadcast',
                  actions: 'recordReply',
                },
                Included: { guard: 'outsideWon', target: '.nonceTaken', actions: 'recordInclusion' },
              },
              states: {
                waiting: {
                  meta: { wait: 'held', refusal: 'it has not been broadcast, so it can be cancelled' },
                  on: {
                    CeilingProposed: { guard: 'isHigherCeiling', actions: 'proposeRaise' },
                    Released: { guard: 'isUnexpired', target: '#released' },
                    Resigned: { guard: 'isCancel', target: '#released', actions: 'addAttempt' },
                  },
                },
                nonceTaken: {
                  meta: { wait: 'finality', refusal: 'its nonce is already used in a block' },
                  on: {
                    Released: { guard: 'isUnexpired', target: '#released.nonceTaken' },
                    Reorged: { target: 'waiting', actions: 'forgetInclusion' },
                  },
                },
              },
            },
            released: {
              id: 'released',
              initial: 'queued',
              on: {
                Broadcast: { guard: 'isOurAttempt', target: '#broadcast', actions: 'recordReply' },
                Included: { guard: 'outsideWon', target: '.nonceTaken', actions: 'recordInclusion' },
              },
              states: {
                queued: {
                  meta: { wait: 'queued' },
                  always: { guard: 'wasAbandoned', target: 'abandoned' },
                  on: {
                    Tried: { guard: and(['needsTrial', 'isUntried']), actions: 'recordTrial' },
                    TrialFailed: { guard: and(['needsTrial', 'isUntried']), actions: 'recordFailedTrial' },
                    CeilingProposed: { guard: 'isHigherCeiling', actions: 'proposeRaise' },
                    Resigned: { guard: or(['isBump', 'isCancel']), actions: 'addAttempt' },
                    Abandoned: { target: 'abandoned', actions: 'abandon' },
                  },
                },
                abandoned: { meta: { wait: 'abandoned', refusal: 'it was abandoned' } },
                nonceTaken: {
                  meta: { wait: 'finality', refusal: 'its nonce is already used in a block' },
                  on: { Reorged: { target: 'queued', actions: 'forgetInclusion' } },
                },
              },
            },
          },
        },
        broadcast: {
          id: 'broadcast',
          initial: 'pending',
          on: {
            Broadcast: { guard: 'isOurAttempt', actions: 'recordReply' },
            Dropped: { guard: 'isOurAttempt', actions: 'recordDrop' },
            Included: { guard: 'fitsAttempts', target: '.included', actions: 'recordInclusion' },
            Confirmed: { guard: 'paid', target: 'confirmed', actions: 'recordConfirmation' },
            Finalized: [
              { guard: 'paid', target: '#confirmed', actions: 'recordOutcome' },
              { guard: 'reverted', target: '#failed', actions: 'recordOutcome' },
              { guard: 'mayOrMayNotHavePaid', target: '#unknown', actions: 'recordOutcome' },
              { guard: 'cancelWon', target: '#cancelled', actions: 'recordOutcome' },
              { guard: 'outsideWon', target: '#replaced', actions: 'recordOutcome' },
            ],
          },
          states: {
            pending: {
              meta: { wait: 'block' },
              always: [
                { guard: 'isInBlock', target: 'included' },
                { guard: 'wasAbandoned', target: 'abandoned' },
              ],
              on: {
                CeilingProposed: { guard: 'isHigherCeiling', actions: 'proposeRaise' },
                Resigned: { guard: or(['isBump', 'isCancel']), actions: 'addAttempt' },
                Abandoned: { target: 'abandoned', actions: 'abandon' },
              },
            },
            abandoned: { meta: { wait: 'abandoned', refusal: 'it was abandoned' } },
            included: {
              meta: { refusal: 'its nonce is already used in a block' },
              initial: 'unpaid',
              on: { Reorged: { target: 'pending', actions: 'forgetInclusion' } },
              states: {
                unpaid: {
                  meta: { wait: 'finality' },
                  always: [
                    { guard: 'isEffectUnseen', target: 'effectUnseen' },
                    { guard: 'isPaidInBlock', target: 'confirming' },
                  ],
                },
                effectUnseen: { meta: { wait: 'effect_unseen' } },
                confirming: { meta: { wait: 'confirmations' } },
              },
            },
          },
        },
        confirmed: {
          meta: { wait: 'finality', refusal: 'its nonce is already used in a block' },
          on: {
            Finalized: { guard: 'paid', target: '#confirmed', actions: 'recordOutcome' },
            Reorged: { target: 'broadcast', actions: 'forgetInclusion' },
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
