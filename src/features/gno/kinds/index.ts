import type { GnoKinds, HandoverKind, SignedKind } from '../../../chains/gno/kinds.js';
import { type Intent, transfersOf } from '../../../core/intent.js';
import type { Kind } from '../../../engine/index.js';
import { asksForScripts } from '../../../policy/policy.js';
import * as handovers from './handovers.js';
import * as messages from './messages.js';

const paysOnlyItsTarget = (intent: Intent) =>
  intent.outflows.every(({ kind, to }) => kind !== 'transfer' || to === intent.operation.to);

/** Without a cap on the storage deposit, the chain would apply its own, far higher default. */
const capsDeposit = (intent: Intent) =>
  intent.outflows.some(({ kind, amountBaseUnits }) => kind === 'storage_deposit' && amountBaseUnits !== '0');

const costsNothing = (intent: Intent) => transfersOf(intent).length === 0;

const PAYMENT = { flow: 'transaction', risk: 'payment', isSound: paysOnlyItsTarget } as const;
const HANDED_OVER = { risk: 'none', isSound: costsNothing } as const;

/** gno.land has no allowances, so code can take only what its message sends. The limits count that, so it needs no rule of its own. */
const CODE = {
  flow: 'transaction',
  risk: 'arbitrary',
  judge: () => undefined,
  isSound: capsDeposit,
} as const;

export const GNO_KINDS: (Kind & { gno: SignedKind | HandoverKind })[] = [
  {
    ...CODE,
    name: 'gno_call',
    gno: messages.call,
    isSound: (intent) => paysOnlyItsTarget(intent) && capsDeposit(intent),
  },
  // A script can also pay anybody, which no simulation shows in full.
  { ...CODE, name: 'gno_run', gno: messages.run, trustsPartial: (_, rules) => !asksForScripts(rules) },
  { ...CODE, name: 'gno_addpkg', gno: messages.addpkg },
  { ...PAYMENT, name: 'gno_send', gno: messages.send },
  { ...PAYMENT, name: 'gno_sweep', gno: messages.sweep },
  { ...HANDED_OVER, name: 'gno_session_grant', flow: 'manual', gno: handovers.grant },
  { ...HANDED_OVER, name: 'gno_session_revoke', flow: 'manual', gno: handovers.revocation },
  { ...HANDED_OVER, name: 'gno_faucet', flow: 'service', gno: handovers.faucet },
];

export const DRIVER_KINDS: GnoKinds = new Map(GNO_KINDS.map(({ name, gno }) => [name, gno]));
