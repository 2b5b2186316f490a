import { operatorRequired } from '../../access/refusals.js';
import { isAuthentic } from '../../core/approval.js';
import { canonicalJson, digestOf } from '../../core/digest.js';
import { isReady } from '../../core/gate.js';
import type { OperatorSignature } from '../../core/intent.js';
import { type Operator, RECOVERY_NAME, wrongPasskey } from '../../custody/operator-keys.js';
import type { Entry } from '../../journal/line.js';
import { loosenings } from '../../policy/compare.js';
import { highestQuorum } from '../../policy/quorum.js';
import type { Act, Transition } from './acts.js';
import { hasQuorum, isOperator } from './approvals.js';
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
    case 'PayeesAdded':
    case 'PasskeyAdded':
    case 'PasskeyRemoved':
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

/** The acts that could get round a quorum, and so need the highest one, if they need an operator at all. */
const NEED_A_QUORUM = [
  'PolicyApplied',
  'OperatorAdded',
  'OperatorRemoved',
  'PasskeyAdded',
  'PasskeyRemoved',
  'RecoveryCodeChanged',
  'PayeesAdded',
  'TokenCreated',
  'AccountExported',
  'AccountDeleted',
] as const;
export type Change = Extract<Act, { type: (typeof NEED_A_QUORUM)[number] }>;

export const isChange = (event: Event): event is Change => NEED_A_QUORUM.some((type) => type === event.type);

export const needsQuorum = (state: State, event: Event): boolean =>
  isChange(event) &&
  (event.type !== 'TokenCreated' || event.token.budget !== undefined) &&
  highestQuorum(state.policy) > 1 &&
  needsOperator(state, event);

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
  const isSigned = 'authorization' in event && event.authorization !== undefined;
  return always.includes(event.type) || isSigned || ('change' in event && event.change !== undefined);
}

/** Bound to this journal and to its last change of authority, so that a signature is good only once. */
export function actDigest(state: State, event: Event, request?: string): string {
  const act = { ...event, authorization: undefined };
  return digestOf('act', { journal: state.publicKey, after: state.authority.hash, request, act });
}

export function signAs({ name, publicKey, passkey, sign }: Operator, digest: string): OperatorSignature {
  return { operator: name, publicKey, signature: sign(digest), passkey };
}

/** The recovery code can put in an operator, whatever the quorum, and mend a journal so that it can. */
function mayAuthorise(state: State, event: Event, signer: Omit<OperatorSignature, 'signature'>): boolean {
  const recovers =
    (event.type === 'OperatorAdded' || event.type === 'JournalRepaired') && signer.operator === RECOVERY_NAME;
  if (recovers) return signer.publicKey === state.recoveryKey && !signer.passkey;
  return isOperator(state, signer) && !needsQuorum(state, event);
}

/** Whether a quorum has approved exactly this act, in a request that is still open and has not been used. */
function isApprovedChange(state: State, { change = '', ...act }: Change, nowMs: number): boolean {
  const request = state.open.get(change)?.request;
  return (
    request?.flow === 'change' &&
    !state.appliedChanges.has(change) &&
    !state.isExpired(request, nowMs) &&
    hasQuorum(state, request) &&
    canonicalJson(request.intent.call.act) === canonicalJson(act)
  );
}

export function isAuthorised(state: State, { event, request, time }: Entry<Event>): boolean {
  if ('change' in event && event.change !== undefined)
    return isApprovedChange(state, event, Date.parse(time));
  const authorization = 'authorization' in event ? event.authorization : undefined;
  if (!authorization) return !needsOperator(state, event);
  return (
    mayAuthorise(state, event, authorization) &&
    isAuthentic(authorization, actDigest(state, event, request), state.publicKey)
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
  const digest = actDigest(state, event, request);
  const authorization = operator && signAs(operator, digest);
  if (!authorization || !mayAuthorise(state, event, authorization)) throw operatorRequired();
  if (authorization.passkey && !isAuthentic(authorization, digest, state.publicKey)) throw wrongPasskey();
  return { ...event, authorization };
}
