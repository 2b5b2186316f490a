import { randomBytes, scryptSync } from 'node:crypto';
import { signerFromSeed } from '../../src/core/ed25519.js';
import { openOperator } from '../../src/custody/operator-keys.js';
import { seal } from '../../src/custody/seal.js';
import { addOperator, sealedKeyOf } from '../../src/engine/index.js';
// What two commands do, through the calls that they make. A test that only needs the result is spared a process.

import { newHome } from '../../src/app/product.js';
import { openSession } from '../../src/app/session.js';
import { newRecoveryCode, openRecoveryCode } from '../../src/custody/operator-keys.js';
import { parseSecret } from '../../src/custody/secret.js';
import { addAccount } from '../../src/engine/admin/accounts.js';
import { initOperators } from '../../src/engine/admin/operators.js';

export const PASSPHRASE = 'correct horse battery';

async function within({ env }, act) {
  const session = await openSession(
    newHome(env, () => {}),
    { kind: 'cli', name: env.USER },
    'ignore',
  );
  try {
    return await act(session);
  } finally {
    await session.close();
  }
}

/** A sealed key carries its own scrypt costs. The real ones would add half a second to each of an operator's commands. */
function cheaplySealed(name) {
  const [seed, salt, costs] = [randomBytes(32), randomBytes(16), { N: 2 ** 10, r: 8, p: 1 }];
  const sealed = seal(scryptSync(PASSPHRASE, salt, 32, costs), `operator:${name}`, seed);
  return {
    name,
    publicKey: signerFromSeed(seed).publicKey,
    kdf: { name: 'scrypt', ...costs, salt: salt.toString('base64') },
    sealed,
  };
}

/** `waybill operator init` with PASSPHRASE. Gives the recovery code. */
export async function initOperator(home) {
  const [key, code] = [cheaplySealed('operator'), newRecoveryCode()];
  await within(home, ({ engine, actor }) => initOperators(engine, actor, key, openRecoveryCode(code)));
  return code;
}

/** `waybill operator add` by the first operator, for each name. All have PASSPHRASE. */
export const addOperators = (home, ...names) =>
  within(home, async ({ engine, actor }) => {
    const by = await openOperator(await sealedKeyOf(engine, 'operator'), PASSPHRASE);
    for (const name of names) await addOperator(engine, actor, cheaplySealed(name), by);
  });

/** `waybill account import`. */
export const importAccount = (home, label, secret) =>
  within(home, ({ engine, actor }) =>
    addAccount(engine, actor, parseSecret(secret), { label, shared: false, origin: 'imported' }),
  );
