import { WaybillError } from '../../core/errors.js';
import { type Payee, payeeNamed } from '../../core/payees.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import type { State } from '../state/state.js';
import { assertPayeesFit } from './change-checks.js';
import { makeChange } from './changes.js';

/** Those that the address book lacks, or has otherwise. Throws if an address would then have two names. */
export function payeesToAdd(state: State, payees: readonly Payee[]): Payee[] {
  const changed = payees.filter(({ name, address }) => {
    const known = payeeNamed(state.payees, name);
    return known?.name !== name || known.address !== address;
  });
  assertPayeesFit(state, changed);
  return changed;
}

export function addPayees(
  engine: Engine,
  actor: Actor,
  payees: readonly Payee[],
  operator: Operator | undefined,
): Promise<void> {
  return engine.ledger.commit(actor, async (commit) => {
    const changed = payeesToAdd(commit.state, payees).map(({ name, address }) => ({ name, address }));
    if (changed.length > 0)
      await makeChange(engine, commit, { type: 'PayeesAdded', payees: changed }, operator);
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
