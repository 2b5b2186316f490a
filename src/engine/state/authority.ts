import { operatorRequired } from '../../access/refusals.js';
import { digestOf } from '../../core/digest.js';
import { verifySignature } from '../../core/ed25519.js';
import { isReady } from '../../core/gate.js';
import type { OperatorSignature } from '../../core/intent.js';
import { type Operator, RECOVERY_NAME } from '../../custody/operator-keys.js';
import { loosenings } from '../../policy/compare.js';
import type { Act, Transition } from './acts.js';
import type { State } from './state.js';

type Event = Act | Transition;

/** Whether an event widens authority or destroys something, and so needs an operator once there is one. */
function needsOperator(state: State, event: Event): boolean {
  if (state.operators.size === 0) return false;
  switch (event.type) {
    case 'PolicyApplied':
      return loosenings(state.policy, event.policy, state.registry.storedTraitsOf).length > 0;
    case 'GateChecked':
      return isReady(event.record);
    case 'AccountDeleted':
      return event.forced;
    case 'LaneReset':
      return !state.registry.storedTraitsOf(event.chain).resetsUnasked;
    case 'AccountExported':
    case 'LaneSynced':
    case 'NoncesVacated':
    case 'Unfrozen':
    case 'TokenCreated':
    case 'GrantGiven':
    case 'PayeeAdded':
    case 'OperatorAdded':
    case 'OperatorRemoved':
    case 'RecoveryCodeChanged':
    case 'JournalRepaired':
    case 'JournalMoved':
    case 'Abandoned':
    case 'Matched':
    case 'Unmatched':
      return true;
    default:
      return false;
  }
}

export function changesAuthority(event: Event): boolean {
  const always = [
    'JournalOpened',
    'PolicyApplied',
    'Frozen',
    'Unfrozen',
    'OperatorsFounded',
    'TokenCreated',
    'TokenRevoked',
    'GrantRevoked',
    'PayeeRemoved',
  ];
  return always.includes(event.type) || ('authorization' in event && event.authorization !== undefined);
}

/** Bound to this journal and to its last change of authority, so that a signature is good only once. */
function actDigest(state: State, event: Event, request: string | undefined): string {
  const act = { ...event, authorization: undefined };
  return digestOf('act', { journal: state.publicKey, after: state.authority.hash, request, act });
}

export function signAs(operator: Operator, digest: string): OperatorSignature {
  return { operator: operator.name, publicKey: operator.publicKey, signature: operator.sign(digest) };
}

export const isOperator = (
  state: State,
  { operator, publicKey }: Omit<OperatorSignature, 'signature'>,
): boolean => state.operators.get(operator) === publicKey;

export function isSignedByOperator(state: State, signature: OperatorSignature, digest: string): boolean {
  return isOperator(state, signature) && verifySignature(signature.publicKey, digest, signature.signature);
}

/** The recovery code can put in an operator, and mend a journal so that it can. */
function mayAuthorise(state: State, event: Event, signer: Omit<OperatorSignature, 'signature'>): boolean {
  const recovers =
    (event.type === 'OperatorAdded' || event.type === 'JournalRepaired') && signer.operator === RECOVERY_NAME;
  return recovers ? signer.publicKey === state.recoveryKey : isOperator(state, signer);
}

export function isAuthorised(state: State, event: Event, request: string | undefined): boolean {
  const authorization = 'authorization' in event ? event.authorization : undefined;
  if (!authorization) return !needsOperator(state, event);
  const { publicKey, signature } = authorization;
  return (
    mayAuthorise(state, event, authorization) &&
    verifySignature(publicKey, actDigest(state, event, request), signature)
  );
}

/** Adds the operator's signature to an event that needs it. */
export function authorised<E extends Event>(
  state: State,
  event: E,
  operator: Operator | undefined,
  request?: string,
): E {
  if (!needsOperator(state, event)) return event;
  if (!operator || !mayAuthorise(state, event, { operator: operator.name, publicKey: operator.publicKey })) {
    throw operatorRequired();
  }
  return { ...event, authorization: signAs(operator, actDigest(state, event, request)) };
}
