import { type Intent, transfersOf } from '../core/intent.js';
import { defineOutsideKind, defineServiceKind } from './errand.js';
import { defineKind } from './transaction.js';

const paysOnlyItsTarget = (intent: Intent) =>
  intent.outflows.every(({ kind, to }) => kind !== 'transfer' || to === intent.operation.to);

/** With no cap, the chain would take up to its own default. */
const capsDeposit = (intent: Intent) =>
  intent.outflows.some(({ kind, amountBaseUnits }) => kind === 'storage_deposit' && amountBaseUnits !== '0');

const costsNothing = (intent: Intent) => transfersOf(intent).length === 0;

export const GNO_MACHINES = [
  defineKind({ name: 'gno_call', isSound: (intent) => paysOnlyItsTarget(intent) && capsDeposit(intent) }),
  // A script may pay anybody, and a chain may charge for a deploy, so these are bounded by policy.
  defineKind({ name: 'gno_run', isSound: capsDeposit, mayNeedTrial: true }),
  defineKind({ name: 'gno_addpkg', isSound: capsDeposit, mayNeedTrial: true }),
  defineKind({ name: 'gno_send', isSound: paysOnlyItsTarget }),
  defineKind({ name: 'gno_sweep', isSound: paysOnlyItsTarget }),
  defineOutsideKind({ name: 'gno_session_grant', isSound: costsNothing }),
  defineOutsideKind({ name: 'gno_session_revoke', isSound: costsNothing }),
  defineServiceKind({ name: 'gno_faucet', isSound: costsNothing }),
];
