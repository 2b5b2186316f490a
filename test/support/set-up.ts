// What two commands do, through the calls that they make. A test that only needs the result is spared a process.

import { openSession } from '../../src/app/session.js';
import { Home } from '../../src/config/home.js';
import { newRecoveryCode, openRecoveryCode, sealOperator } from '../../src/custody/operator-keys.js';
import { parseSecret } from '../../src/custody/secret.js';
import { addAccount } from '../../src/engine/admin/accounts.js';
import { foundOperators } from '../../src/engine/admin/operators.js';

export const PASSPHRASE = 'correct horse battery';

async function within({ env }, act) {
  const session = await openSession(new Home(env, () => {}), { kind: 'cli', name: env.USER }, 'ignore');
  try {
    return await act(session);
  } finally {
    await session.close();
  }
}

// Sealed once, since stretching a passphrase takes most of a second.
let sealing: ReturnType<typeof sealOperator> | undefined;

/** `waybill operator init` with PASSPHRASE. Gives the recovery code. */
export async function initOperator(home) {
  sealing ??= sealOperator('operator', PASSPHRASE);
  const [key, code] = [await sealing, newRecoveryCode()];
  await within(home, ({ engine, actor }) => foundOperators(engine, actor, key, openRecoveryCode(code)));
  return code;
}

/** `waybill account import`. */
export const importAccount = (home, label, secret) =>
  within(home, ({ engine, actor }) =>
    addAccount(engine, actor, parseSecret(secret), { label, shared: false, origin: 'imported' }),
  );
