import { WaybillError } from '../core/errors.js';
import { operatorKeys, type SealedOperator } from '../custody/operator-keys.js';
import type { Engine } from './engine.js';

function notFound(message: string, hint: string): WaybillError {
  return new WaybillError('operator_not_found', { message, hint });
}

/** A name is needed only once there are several operators. */
export async function sealedKeyOf(engine: Engine, name: string | undefined): Promise<SealedOperator> {
  const operators = await engine.ledger.read((state) => new Map(state.operators));
  if (operators.size === 0)
    throw notFound('This home has no operator yet.', 'Make the first with `waybill operator init`.');
  const names = [...operators.keys()];
  const publicKey = operators.get(name ?? (names.length === 1 ? (names[0] ?? '') : ''));
  if (publicKey === undefined) {
    throw notFound(
      name === undefined ? 'This home has several operators.' : 'No operator has that name.',
      `Give --operator with one of: ${names.join(', ')}.`,
    );
  }
  await engine.vault.load();
  const key = operatorKeys(engine.vault).get(publicKey);
  if (!key)
    throw notFound("That operator's key is not in the vault.", 'Replace it with `waybill operator recover`.');
  return key;
}
