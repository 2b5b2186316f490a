import type { Wording } from '../../core/next-step.js';

export const FOR_TERMINAL: Wording = {
  reader: 'person',
  actions: (id) => ({
    execute: 'To go ahead, send it with the same idempotency key before it expires.',
    executeAgain: 'Then send it again with the same idempotency key.',
    askAgain: 'To try again, send it with the same idempotency key.',
    approve: `An operator runs \`waybill requests approve ${id}\`.`,
    tellOperator: '',
    follow: `Follow it with \`waybill transfer status ${id} --wait 60\`. Do not pay again under a new key.`,
    readStatus: 'Read it with `waybill transfer status`.',
    raiseFee:
      'Wait for fees to fall, or give `waybill requests speed-up` or `waybill requests cancel` a higher --max-fee.',
    cancel: `If this lasts, run \`waybill requests cancel ${id}\`.`,
    showLimits: '`waybill capabilities` shows the chains, their assets and the limits.',
    listAccounts: 'See `waybill account list`.',
    listRequests: 'See `waybill requests list`.',
  }),
};

export const NO_IDEMPOTENCY_KEY =
  'No --idempotency-key was given, so once this has ended, running the command again will do it again.';
