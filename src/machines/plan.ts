import { decisiveOf, type Sent } from '../core/plan.js';
import { base, REVERTED, record, when } from './base.js';
import { initialContext } from './context.js';

/** A guard on the transactions that decide the plan. There are several if the wallet sent one again at a higher fee. */
const decisive = (test: (sent: Sent[]) => boolean) =>
  when('Tracked', ({ intent }, { sent }) => test(decisiveOf(intent, sent)));

const succeeded = (stage: Sent['stage']) =>
  decisive((sent) => sent.some((each) => each.stage === stage && each.inclusion?.outcome === 'succeeded'));

/** Transactions that another wallet signs and sends. Each `Tracked` holds all that is known of them, so it also tells of a reorg. */
export const plan = base
  .extend({
    guards: {
      isFinalSuccess: succeeded('final'),
      isConfirmedSuccess: succeeded('confirmed'),
      isFinalFailure: decisive((sent) => {
        const mined = sent.filter(({ inclusion }) => inclusion);
        return mined.length > 0 && mined.every(({ stage }) => stage === 'final');
      }),
      isConfirmedFailure: decisive((sent) => sent.some(({ stage }) => stage === 'confirmed')),
      isInBlock: decisive((sent) => sent.some(({ stage }) => stage === 'included')),
      isSent: decisive((sent) => sent.length > 0),
      isUnsent: decisive((sent) => sent.length === 0),
    },
    actions: {
      recordSent: record('Tracked', (_, { sent }) => ({ sent })),
      recordRevert: record('Tracked', (_, { sent }) => ({ sent, failure: REVERTED })),
    },
  })
  .createMachine({
    id: 'plan',
    context: ({ input }) => initialContext(input),
    initial: 'unsigned',
    on: { ChainReset: { target: '.failed', actions: 'recordReset' } },
    states: {
      unsigned: {
        tags: 'unsigned',
        initial: 'simulated',
        on: {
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
            meta: { wait: 'outside_signer' },
            always: { guard: 'isDenied', target: '#failed', actions: 'recordDenial' },
            on: { Approved: { guard: 'isValidApproval', target: 'approved', actions: 'recordApproval' } },
          },
          approved: {
            meta: { wait: 'outside_signer' },
            on: {
              HandedOver: { guard: 'isUnexpired', target: '#plan.committed', actions: 'recordHandover' },
            },
          },
        },
      },
      committed: {
        tags: 'committed',
        meta: { refusal: 'another wallet has it, and only that wallet can cancel what it has sent' },
        initial: 'approved',
        on: {
          Tracked: [
            { guard: 'isFinalSuccess', target: 'confirmed', actions: 'recordSent' },
            { guard: 'isConfirmedSuccess', target: '.confirmed', actions: 'recordSent' },
            { guard: 'isFinalFailure', target: 'failed', actions: 'recordRevert' },
            { guard: 'isConfirmedFailure', target: '.broadcast.unpaid', actions: 'recordSent' },
            { guard: 'isInBlock', target: '.broadcast.confirming', actions: 'recordSent' },
            { guard: 'isSent', target: '.broadcast.pending', actions: 'recordSent' },
          ],
        },
        states: {
          approved: {
            meta: {
              wait: 'outside_signer',
              refusal: 'another wallet is to sign it, so it can only be cancelled',
            },
            on: {
              Tracked: { guard: 'isUnsent', actions: 'recordSent' },
              Cancelled: '#cancelled',
              Lapsed: '#expired',
            },
          },
          broadcast: {
            initial: 'pending',
            on: { Lapsed: '#unknown' },
            states: {
              pending: { meta: { wait: 'block' } },
              confirming: { meta: { wait: 'confirmations' } },
              unpaid: { meta: { wait: 'finality' } },
            },
          },
          confirmed: { meta: { wait: 'finality' } },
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
