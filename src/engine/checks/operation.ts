import type { ChainDriver } from '../../core/driver.js';
import { hasCode } from '../../core/errors.js';
import type { Operation } from '../../core/intent.js';
import { looksLikeAddress, payeeNamed } from '../../core/payees.js';
import type { Engine } from '../engine.js';
import type { State } from '../state/state.js';

const namesPayee = ({ to }: Operation) => to !== undefined && !looksLikeAddress(to);

/** The operation as the journal stores it: checked, normalised, and with an address in place of a payee's name. */
export function normalisedIn({ payees }: State, driver: ChainDriver, operation: Operation): Operation {
  if (!namesPayee(operation)) return driver.normalise(operation);
  const payee = payeeNamed(payees, operation.to ?? '');
  try {
    return driver.normalise(payee ? { ...operation, to: payee.address } : operation);
  } catch (error) {
    if (payee || !hasCode(error, 'invalid_address')) throw error;
    throw error.with({
      message: `${error.message.replace(/\.$/, '')}, nor the name of a payee.`,
      hint: 'Copy the address again from its source, or check the name. Only the operator adds a payee, with `waybill payee add`.',
    });
  }
}

/** It reads the journal only if it must, since on a database that is a round trip. */
export const normalised = async (
  engine: Engine,
  driver: ChainDriver,
  operation: Operation,
): Promise<Operation> =>
  namesPayee(operation)
    ? engine.read((state) => normalisedIn(state, driver, operation))
    : driver.normalise(operation);
