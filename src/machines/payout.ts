import { base, record, when } from './base.js';
import { initialContext, type RequestContext, rowsLeft } from './context.js';

const allRows = ({ intent }: RequestContext) => intent.rows?.length ?? 0;
const NOTHING_PAID = { code: 'rows_failed', message: 'No row was paid.' };

/**
 * Many transfers under one approval. A payout signs nothing itself: each row is a request of its own, with its
 * invoice number as its key. It ends when none of them can change.
 */
export const payout = base
  .extend({
    guards: {
      hasThoseRows: when('RowsOpened', (context, { requestIds }) => requestIds.length <= rowsLeft(context)),
      isAllOpened: ({ context }) => context.rowRequests?.length === allRows(context),
      paidAll: when('RowsEnded', (context, { paid }) => paid === allRows(context)),
      mayHavePaidMore: when('RowsEnded', (context, { unknown }) => rowsLeft(context) === 0 && unknown > 0),
      paidSome: when('RowsEnded', (context, { paid }) => rowsLeft(context) === 0 && paid > 0),
      wasCancelled: ({ context }) => context.stop === 'cancelled',
      hasNoRowsLeft: ({ context }) => rowsLeft(context) === 0,
    },
    actions: {
      start: record('Approved', () => ({ rowRequests: [] })),
      recordRows: record('RowsOpened', ({ rowRequests = [] }, { requestIds }) => ({
        rowRequests: [...rowRequests, ...requestIds],
      })),
      recordStop: record('RowsEnded', ({ stop }) => ({ failure: stop === 'cancelled' ? undefined : stop })),
      recordFailure: record('RowsEnded', ({ stop }) => ({
        failure: stop === 'cancelled' ? undefined : (stop ?? NOTHING_PAID),
      })),
    },
  })
  .createMachine({
    id: 'payout',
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
              Approved: {
                guard: 'isValidApproval',
                target: '#payout.committed',
                actions: ['recordApproval', 'start'],
              },
            },
            states: {
              awaitingExecution: {
                meta: { wait: 'execution' },
                always: [
                  { guard: 'isDenied', target: '#failed', actions: 'recordDenial' },
                  { guard: 'isWithOperator', target: 'awaitingOperator' },
                ],
              },
              awaitingOperator: { meta: { wait: 'operator' } },
            },
          },
        },
      },

      committed: {
        tags: 'committed',
        meta: { refusal: 'it is an approved payout, whose rows are requests of their own' },
        initial: 'approved',
        states: {
          // `Refused` and `Cancelled` stop the rows that are not yet signed. Only the chain can end the signed ones.
          approved: {
            meta: { wait: 'rows' },
            on: {
              RowsOpened: { guard: 'hasThoseRows', actions: 'recordRows' },
              Refused: { guard: 'isRunning', actions: 'stopAsRefused' },
              Cancelled: { guard: 'isRunning', actions: 'stopAsCancelled' },
              RowsConfirmed: { guard: 'isAllOpened', target: 'confirmed' },
              RowsEnded: [
                { guard: 'paidAll', target: '#confirmed' },
                { guard: 'mayHavePaidMore', target: '#unknown', actions: 'recordStop' },
                { guard: 'paidSome', target: '#partial', actions: 'recordStop' },
                { guard: 'wasCancelled', target: '#cancelled' },
                { guard: 'hasNoRowsLeft', target: '#failed', actions: 'recordFailure' },
              ],
            },
          },
          confirmed: {
            meta: { wait: 'finality' },
            on: { Reorged: 'approved', RowsEnded: { guard: 'paidAll', target: '#confirmed' } },
          },
        },
      },

      confirmed: { id: 'confirmed', type: 'final', tags: 'settled' },
      partial: { id: 'partial', type: 'final', tags: 'settled' },
      rejected: { id: 'rejected', type: 'final', tags: 'settled' },
      expired: { id: 'expired', type: 'final', tags: 'settled' },
      cancelled: { id: 'cancelled', type: 'final', tags: 'settled' },
      failed: { id: 'failed', type: 'final', tags: 'settled' },
      unknown: { id: 'unknown', type: 'final', tags: 'settled' },
    },
  });
