import { invalidArgument, WaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { nameOfPayee, type Payee, payeeKey, payeeNamed } from '../../core/payees.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import { authorised } from '../state/authority.js';
import type { State } from '../state/state.js';

/** Those that the address book lacks, or has otherwise. Throws if an address would then have two names. */
export function payeesToAdd({ payees: book }: State, payees: readonly Payee[]): Payee[] {
  const changed = payees.filter(({ name, address }) => {
    const known = payeeNamed(book, name);
    return known?.name !== name || known.address !== address;
  });
  for (const { name, address } of changed) {
    const other = nameOfPayee(book, address);
    if (other !== undefined && payeeKey(other) !== payeeKey(name))
      throw invalidArgument(
        `${address} is already the address of ${JSON.stringify(other)}.`,
        'Nothing was added. To rename a payee, remove it first.',
      );
  }
  if (book.byName.size + changed.filter(({ name }) => !payeeNamed(book, name)).length > LIMITS.payees)
    throw invalidArgument(`The address book holds at most ${LIMITS.payees} payees.`, 'Remove some first.');
  return changed;
}

export function addPayees(
  engine: Engine,
  actor: Actor,
  payees: readonly Payee[],
  operator: Operator | undefined,
): Promise<void> {
  return engine.ledger.commit(actor, ({ state, act }) => {
    for (const { name, address } of payeesToAdd(state, payees))
      act(authorised(state, { type: 'PayeeAdded', name, address }, operator));
  });
}

/** Removing adds no authority, so it needs no operator's signature. */
export function removePayee(engine: Engine, actor: Actor, name: string): Promise<Payee> {
  return engine.ledger.commit(actor, ({ state, act }) => {
    const payee = payeeNamed(state.payees, name);
    if (!payee)
      throw new WaybillError('payee_not_found', {
        message: 'No payee has that name.',
        hint: 'See `waybill payee list`.',
      });
    act({ type: 'PayeeRemoved', name: payee.name });
    return payee;
  });
}
