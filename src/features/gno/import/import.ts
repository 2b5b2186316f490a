import { ugnotIn } from '../../../chains/gno/coins.js';
import type { ErrorCode } from '../../../core/error-codes.js';
import { hasCode, toWaybillError } from '../../../core/errors.js';
import { derivePublicKey } from '../../../custody/derive.js';
import { ed25519Secret, parseSecret } from '../../../custody/secret.js';
import { retireAccount, type State } from '../../../engine/index.js';
import type { Context } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import { isTestnet, type Profile } from '../profiles/profile.js';
import { masterOf } from '../tools/session-scope.js';
import { scopeEntries } from '../tools/session-state.js';
import { addKey, assertKeyName, findKey, keyExists, keysOn } from '../tools/signers.js';
import type { OldFile } from './old-files.js';
import { readOldKey, readOldSession } from './old-secrets.js';

export interface Imported extends OldFile {
  result: 'imported' | 'present' | 'skipped' | 'failed';
  chain_id?: string;
  code?: ErrorCode;
  why?: string;
}

async function importKey(context: Context, profile: Profile, { name, path }: OldFile, passphrase?: string) {
  assertKeyName(name);
  const secret = parseSecret(await readOldKey(path, passphrase));
  const publicKey = await derivePublicKey(secret, 'gno');
  const admit = (state: State) => {
    if (keysOn(state, profile, 'agent').some((key) => key.name === name && key.publicKey !== publicKey))
      throw keyExists(name);
  };
  await addKey(context, profile, { secret, as: { name }, origin: 'imported', admit });
}

async function importSession(context: Context, profile: Profile, { path }: OldFile, passphrase?: string) {
  const old = await readOldSession(path, passphrase);
  const details = {
    allowPaths: JSON.stringify(scopeEntries(old.allowPaths, old.allowRun)),
    spendLimit: `${ugnotIn(old.spendLimit)}`,
    expiresAt: `${old.expiresAt ?? 0}`,
    granted: `${old.state !== 'pending'}`,
  };
  const as = { master: masterOf(profile, old.masterAddress), details };
  try {
    await addKey(context, profile, { secret: ed25519Secret(old.seed), as, origin: 'imported' });
  } finally {
    // Runs even if the key was already imported, since that import may have crashed before retiring it.
    const key = await findKey(context, profile, 'session', old.sessionAddress);
    if (key && old.state === 'revoked') await retireAccount(context.engine, context.actor, key.accountId);
  }
}

/** gnomcp stores its keys by profile name. Each is bound to the chain that the profile of that name has now. */
export async function importOldFile(context: Context, file: OldFile, passphrase?: string): Promise<Imported> {
  const profile = gnoOf(context)
    .profiles()
    .find(({ name }) => name === file.profile);
  if (!profile)
    return { ...file, result: 'skipped', why: 'No profile has that name. Add it, and import again.' };
  const about = { ...file, chain_id: profile.chainId };
  if (file.kind === 'key' && !isTestnet(profile))
    return { ...about, result: 'skipped', why: 'A development chain signs with test1.' };
  try {
    await (file.kind === 'key' ? importKey : importSession)(context, profile, file, passphrase);
    return { ...about, result: 'imported' };
  } catch (error) {
    if (hasCode(error, 'account_exists')) return { ...about, result: 'present' };
    const { code, message, hint } = toWaybillError(error);
    const advice = code === 'key_already_exists' ? 'Delete that key, or rename the file.' : hint;
    return { ...about, result: 'failed', code, why: `${message} ${advice}` };
  }
}
