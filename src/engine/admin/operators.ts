import { operatorRequired } from '../../access/refusals.js';
import { WaybillError } from '../../core/errors.js';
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
import type { Commit } from '../ledger/commit.js';
import { authorised, isOperator } from '../state/authority.js';
import type { State } from '../state/state.js';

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

export function assertNameFree({ operators }: State, name: string): void {
  assertFounded(operators);
  if (operators.has(name))
    throw exists(`There is already an operator named ${name}.`, 'Choose another name.');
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
    `Name one of: ${[...operators.keys()].join(', ')}.`,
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

/** A key is stored before the journal names it, and dropped only once the journal no longer does. */
function dropUnusedKeys({ vault }: Engine, commit: Commit): void {
  commit.afterCommit(async () => {
    await vault.load();
    const keys = operatorKeys(vault);
    for (const { name, publicKey } of keys.all())
      if (!isOperator(commit.state, { operator: name, publicKey })) await keys.remove(publicKey);
  });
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
    dropUnusedKeys(engine, commit);
  });
}

async function putOperator(engine: Engine, commit: Commit, key: SealedOperator, by: Operator): Promise<void> {
  const { name, publicKey } = key;
  const added = authorised(commit.state, { type: 'OperatorAdded', name, publicKey }, by);
  await operatorKeys(engine.vault).put(key);
  commit.act(added);
  dropUnusedKeys(engine, commit);
}

export function addOperator(engine: Engine, actor: Actor, key: SealedOperator, by: Operator): Promise<void> {
  return engine.ledger.commit(actor, (commit) => {
    assertNameFree(commit.state, key.name);
    return putOperator(engine, commit, key, by);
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
    return putOperator(engine, commit, key, recovery.operator);
  });
}

export function assertRemovable({ operators }: State, name: string): void {
  chooseOperator(operators, name);
  if (operators.size > 1) return;
  throw new WaybillError('last_operator', {
    message: 'With no operator, whoever holds the master key could do everything.',
    hint: 'Add another operator first.',
  });
}

export function removeOperator(engine: Engine, actor: Actor, name: string, by: Operator): Promise<void> {
  return engine.ledger.commit(actor, (commit) => {
    assertRemovable(commit.state, name);
    commit.act(authorised(commit.state, { type: 'OperatorRemoved', name }, by));
    dropUnusedKeys(engine, commit);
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

export function changeRecoveryCode(
  engine: Engine,
  actor: Actor,
  recovery: Recovery,
  by: Operator,
): Promise<void> {
  return engine.ledger.commit(actor, (commit) => {
    const recoveryKey = recovery.operator.publicKey;
    commit.act(authorised(commit.state, { type: 'RecoveryCodeChanged', recoveryKey }, by));
    // Last, so that after a crash new backups still open with a code that somebody has.
    commit.afterCommit(() => engine.vault.setRecoveryKey(recovery.wrappingKey));
  });
}
