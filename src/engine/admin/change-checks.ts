import { invalidArgument, WaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { nameOfPayee, type Payee, payeeKey, payeeNamed } from '../../core/payees.js';
import { counted } from '../../core/text.js';
import type { Policy } from '../../policy/policy.js';
import { highestQuorum, isReachable } from '../../policy/quorum.js';
import type { Change } from '../state/authority.js';
import { accountOf } from '../state/lookup.js';
import { liveConnectToken } from '../state/owners.js';
import type { State } from '../state/state.js';

// A change can wait for a day, so these are asked when it is proposed and again when it is made.

export function assertReachable(policy: Policy, operators: number): void {
  if (isReachable(policy, operators)) return;
  throw new WaybillError('quorum_unreachable', {
    message: `The policy has a quorum of ${highestQuorum(policy)}, and the home would have ${counted(operators, 'operator')}.`,
    hint: 'Nothing was changed. Add an operator first with `waybill operator add`, or lower the quorum.',
  });
}

export function assertNameUnused({ operators }: State, name: string): void {
  if (!operators.has(name)) return;
  throw new WaybillError('operator_exists', {
    message: `There is already an operator named ${name}.`,
    hint: 'Choose another name.',
  });
}

/** Throws if an address would have two names, or the address book would be too long. */
export function assertPayeesFit({ payees: book }: State, payees: readonly Payee[]): void {
  for (const { name, address } of payees) {
    const other = nameOfPayee(book, address);
    if (other !== undefined && payeeKey(other) !== payeeKey(name))
      throw invalidArgument(
        `${address} is already the address of ${JSON.stringify(other)}.`,
        'Nothing was added. To rename a payee, remove it first.',
      );
  }
  if (book.byName.size + payees.filter(({ name }) => !payeeNamed(book, name)).length > LIMITS.payees)
    throw invalidArgument(`The address book holds at most ${LIMITS.payees} payees.`, 'Remove some first.');
}

export function assertTokenFits(state: State, name: string, nowMs: number): void {
  const live = [...state.connectTokens.keys()].filter((each) => liveConnectToken(state, each, nowMs));
  if (live.includes(name)) {
    throw new WaybillError('token_exists', {
      message: `A live connect token is already named ${name}.`,
      hint: 'To issue it again, revoke it first with `waybill token revoke`. The name keeps its requests and keys.',
    });
  }
  // A name that differs only in case would have its own idempotency keys, so it could pay old invoices again.
  const names = [...state.connectTokens.keys()];
  const similar = names.find((old) => old !== name && old.toLowerCase() === name.toLowerCase());
  if (similar !== undefined) {
    throw invalidArgument(
      `That name differs only in case from ${similar}.`,
      'Spell it the same to issue that token again, or choose another name.',
    );
  }
  if (live.length >= LIMITS.liveTokens) {
    throw new WaybillError('too_many_requests', {
      message: `${LIMITS.liveTokens} connect tokens are already live.`,
      hint: 'Revoke one first.',
    });
  }
}

export function assertPasskeyExists({ passkeys }: State, id: string): void {
  if (passkeys.has(id)) return;
  throw new WaybillError('passkey_not_found', {
    message: 'No passkey has that id.',
    hint: 'See `waybill operator list`.',
  });
}

export const outdated = (message: string): WaybillError =>
  new WaybillError('change_outdated', {
    message,
    hint: 'Nothing was changed. Propose it again if it is still wanted.',
  });

/** What a change is proposed on top of. If that is replaced meanwhile, the operators approved something else. */
export function basisOf(state: State, act: Change): number | string | undefined {
  if (act.type === 'PolicyApplied') return state.appliedPolicy?.seq;
  if (act.type === 'OperatorRemoved') return state.operators.get(act.name);
  return act.type === 'PasskeyAdded' ? state.operators.get(act.passkey.operator) : undefined;
}

export function assertPossible(state: State, act: Change, nowMs: number): void {
  switch (act.type) {
    case 'PolicyApplied':
      assertReachable(act.policy, state.operators.size);
      return;
    case 'OperatorAdded':
      assertNameUnused(state, act.name);
      return;
    case 'OperatorRemoved':
      assertReachable(state.policy, state.operators.size - 1);
      return;
    case 'PasskeyAdded': {
      const { id, operator } = act.passkey;
      if (state.passkeys.has(id))
        throw invalidArgument('That passkey is already enrolled.', 'Nothing was changed.');
      if (
        [...state.passkeys.values()].filter((each) => each.operator === operator).length >=
        LIMITS.passkeysPerOperator
      )
        throw invalidArgument(
          `An operator has at most ${LIMITS.passkeysPerOperator} passkeys.`,
          'Remove one first.',
        );
      return;
    }
    case 'PasskeyRemoved':
      assertPasskeyExists(state, act.id);
      return;
    case 'PayeesAdded':
      assertPayeesFit(state, act.payees);
      return;
    case 'TokenCreated':
      assertTokenFits(state, act.token.name, nowMs);
      return;
    case 'AccountExported':
    case 'AccountDeleted':
      accountOf(state, act.accountId);
  }
}
