import { isAuthentic, signaturesOf } from '../../core/approval.js';
import type { Approval, OperatorSignature } from '../../core/intent.js';
import { highestQuorum, judgeQuorum } from '../../policy/quorum.js';
import type { Request } from './archive.js';
import { payoutOf } from './rows.js';
import type { State } from './state.js';

/** Whether a key is an operator's now, and so is the passkey that was used, if one was. */
export function isOperator(
  state: State,
  { operator, publicKey, passkey }: Omit<OperatorSignature, 'signature'>,
): boolean {
  if (state.operators.get(operator) !== publicKey) return false;
  if (!passkey) return true;
  const enrolled = state.passkeys.get(passkey.id);
  return (
    enrolled?.operator === operator &&
    enrolled.publicKey === passkey.publicKey &&
    enrolled.origin === passkey.origin
  );
}

export const isSignedByOperator = (state: State, signature: OperatorSignature, digest: string): boolean =>
  isOperator(state, signature) && isAuthentic(signature, digest, state.publicKey);

/** Whether none of those who gave an approval has been removed since. */
export const isStanding = (state: State, approval: Approval | undefined): boolean =>
  signaturesOf(approval).every((signature) => isOperator(state, signature));

/** How many operators must approve a request, if any must, under the policy that is in force now. */
export function operatorsNeeded(state: State, { flow, uses, intent }: Request): number {
  if (flow === 'change') return highestQuorum(state.policy);
  return (
    (uses === 'account' && judgeQuorum(state.policy, intent, state.kindOf(intent.operation))?.operators) || 1
  );
}

/** Whether enough different operators stand behind a request. */
export const hasQuorum = (state: State, request: Request, approval = request.approval): boolean =>
  isStanding(state, approval) &&
  new Set(signaturesOf(approval).map(({ publicKey }) => publicKey)).size >= operatorsNeeded(state, request);

export const lacksQuorum = (state: State, request: Request | undefined): boolean =>
  request !== undefined && operatorsNeeded(state, request) > 1 && !hasQuorum(state, request);

/** Whether a row rests on its payout's approval, and a quorum that was set since finds that too small. */
export const payoutLacksQuorum = (state: State, row: Request): boolean =>
  !row.asked && lacksQuorum(state, payoutOf(state, row));

/** The approvals that a waiting request has gathered, less those of operators and passkeys that have been removed. */
export const signaturesOn = (state: State, { signatures = [] }: Request): OperatorSignature[] =>
  signatures.filter((signature) => isOperator(state, signature));

export interface Quorum {
  needed: number;
  signed: string[];
  /** The operators who have not signed. */
  missing: string[];
}

/** Undefined if one operator is enough. */
export function quorumOf(state: State, request: Request): Quorum | undefined {
  const needed = request.state === 'simulated' ? operatorsNeeded(state, request) : 1;
  if (needed === 1) return undefined;
  const signed = signaturesOn(state, request).map(({ operator }) => operator);
  return { needed, signed, missing: [...state.operators.keys()].filter((name) => !signed.includes(name)) };
}
