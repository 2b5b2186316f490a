import { operatorRequired } from '../../access/refusals.js';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import { type Passkey, passkeyKeyOf } from '../../core/passkey.js';
import {
  type Operator,
  operatorKeys,
  type Recovery,
  type SealedOperator,
  wrongRecoveryCode,
} from '../../custody/operator-keys.js';
import { unwrapDataKey, type Vault } from '../../custody/vault.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import { isOperator } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import { authorised } from '../state/authority.js';
import type { State } from '../state/state.js';
import { assertNameUnused, assertReachable } from './change-checks.js';
import { askForChange, dropUnusedKeys, makeChange, writeChange } from './changes.js';

const notFound = (message: string, hint: string) => new WaybillError('operator_not_found', { message, hint });

const exists = (message: string, hint: string) => new WaybillError('operator_exists', { message, hint });

function assertFounded(operators: State['operators']): void {
  if (operators.size === 0)
    throw notFound('This home has no operator yet.', 'Make the first with `waybill operator init`.');
}

export function assertNotFounded({ operators }: State): void {
  if (operators.size > 0)
    throw exists('This home already has an operator.', 'Add another with `waybill operator add`.');
}

export function assertNameFree(state: State, name: string): void {
  assertFounded(state.operators);
  assertNameUnused(state, name);
}

/** A name is needed only once there are several operators. */
export function chooseOperator(
  operators: State['operators'],
  name: string | undefined,
): [name: string, publicKey: string] {
  assertFounded(operators);
  const [chosen, ...others] = [...operators].filter(([each]) => name === undefined || each === name);
  if (chosen && others.length === 0) return chosen;
  throw notFound(
    chosen ? 'This home has several operators.' : 'No operator has that name.',
    `Name one of: ${[...operators.keys()].join(', ')}.${name === undefined ? ' Commands take the name of the one who signs as --operator.' : ''}`,
  );
}

export function sealedKeyIn(
  vault: Vault,
  operators: State['operators'],
  name: string | undefined,
): SealedOperator {
  const key = operatorKeys(vault).get(chooseOperator(operators, name)[1]);
  if (key) return key;
  throw notFound(
    "That operator's key is not in the vault.",
    'The recovery code can stand in: see docs/operating.md.',
  );
}

export async function sealedKeyOf(engine: Engine, name: string | undefined): Promise<SealedOperator> {
  const operators = await engine.read((state) => new Map(state.operators));
  await engine.vault.load();
  return sealedKeyIn(engine.vault, operators, name);
}

export function initOperators(
  engine: Engine,
  actor: Actor,
  key: SealedOperator,
  recovery: Recovery,
): Promise<void> {
  return engine.ledger.commit(actor, async (commit) => {
    assertNotFounded(commit.state);
    await operatorKeys(engine.vault).put(key);
    await engine.vault.setRecoveryKey(recovery.wrappingKey);
    commit.act({
      type: 'OperatorsFounded',
      operators: [{ name: key.name, publicKey: key.publicKey }],
      recoveryKey: recovery.operator.publicKey,
    });
    dropUnusedKeys(engine.vault, commit);
  });
}

const added = ({ name, publicKey }: SealedOperator) => ({ type: 'OperatorAdded', name, publicKey }) as const;
const bytesOf = (key: SealedOperator) => Buffer.from(JSON.stringify(key));

export function addOperator(engine: Engine, actor: Actor, key: SealedOperator, by: Operator): Promise<void> {
  return engine.ledger.commit(actor, (commit) => {
    assertNameFree(commit.state, key.name);
    return makeChange(engine, commit, added(key), by, bytesOf(key));
  });
}

export function assertRecoveryCode(state: State, { operator }: Recovery): void {
  assertFounded(state.operators);
  if (operator.publicKey !== state.recoveryKey) throw wrongRecoveryCode();
}

/** Replaces the operator of that name, whose old key then signs nothing more. */
export function recoverOperator(
  engine: Engine,
  actor: Actor,
  key: SealedOperator,
  recovery: Recovery,
): Promise<void> {
  return engine.ledger.commit(actor, async (commit) => {
    assertRecoveryCode(commit.state, recovery);
    // A truncated journal can name an old recovery code, while the vault knows only the latest. The old code is accepted
    // only if the vault has no key for any of the journal's operators, since nothing else could then sign.
    await engine.vault.load();
    const isRetired = !unwrapDataKey(recovery.wrappingKey, engine.vault.file.dataKey.recovery ?? '');
    const keys = operatorKeys(engine.vault);
    const hasOperator = [...commit.state.operators.values()].some((publicKey) => keys.get(publicKey));
    if (isRetired && hasOperator) throw wrongRecoveryCode();
    return writeChange(engine, commit, authorised(commit.state, added(key), recovery.operator), bytesOf(key));
  });
}

export function assertRemovable({ operators, policy }: State, name: string): void {
  chooseOperator(operators, name);
  assertReachable(policy, operators.size - 1);
  if (operators.size > 1) return;
  throw new WaybillError('last_operator', {
    message: 'With no operator, whoever holds the master key could do everything.',
    hint: 'Add another operator first.',
  });
}

export function removeOperator(engine: Engine, actor: Actor, name: string, by: Operator): Promise<void> {
  return engine.ledger.commit(actor, (commit) => {
    assertRemovable(commit.state, name);
    return makeChange(engine, commit, { type: 'OperatorRemoved', name }, by);
  });
}

/** `key` is the same key under another passphrase, so earlier approvals stand. */
export function changePassphrase(engine: Engine, actor: Actor, key: SealedOperator): Promise<void> {
  return engine.ledger.commit(actor, async (commit) => {
    if (!isOperator(commit.state, { operator: key.name, publicKey: key.publicKey })) throw operatorRequired();
    await operatorKeys(engine.vault).put(key);
    commit.act({ type: 'PassphraseChanged', name: key.name });
  });
}

/** Returns the request if it waits for a quorum. The old code works until then. */
export function changeRecoveryCode(
  engine: Engine,
  actor: Actor,
  { operator, wrappingKey }: Recovery,
  by: Operator,
): Promise<Request | undefined> {
  const act = { type: 'RecoveryCodeChanged', recoveryKey: operator.publicKey } as const;
  return engine.ledger.commit(actor, (commit) => askForChange(engine, commit, act, by, wrappingKey));
}

/** An operator enrols only their own. Returns the request if it waits for a quorum. */
export function addPasskey(
  engine: Engine,
  actor: Actor,
  passkey: Omit<Passkey, 'operator'>,
  by: Operator,
): Promise<Request | undefined> {
  if (!passkeyKeyOf(passkey.publicKey))
    throw invalidArgument('The passkey has no ES256, EdDSA or RS256 key.');
  const act = { type: 'PasskeyAdded', passkey: { ...passkey, operator: by.name } } as const;
  return engine.ledger.commit(actor, (commit) => askForChange(engine, commit, act, by));
}

export const removePasskey = (
  engine: Engine,
  actor: Actor,
  id: string,
  by: Operator,
): Promise<Request | undefined> =>
  engine.ledger.commit(actor, (commit) => askForChange(engine, commit, { type: 'PasskeyRemoved', id }, by));
