import type { Wording } from '../core/next-step.js';

/** The reader is the operator, and the page follows each request by itself. */
export const FOR_CONSOLE: Wording = {
  reader: 'person',
  actions: (id) => ({
    execute: 'Its caller has not yet asked for it to be executed.',
    executeAgain: '',
    askAgain: 'Its caller can ask again with the same idempotency key.',
    approve: 'Approve it or reject it.',
    tellOperator: '',
    follow: '',
    readStatus: 'Find it under History.',
    raiseFee: `Wait for fees to fall, or run \`waybill requests speed-up ${id}\` with a higher --max-fee.`,
    cancel: `If this lasts, run \`waybill requests cancel ${id}\`.`,
    showLimits: 'The limits are under Spending.',
    listAccounts: 'See Accounts.',
    listRequests: 'See History.',
  }),
};
