import { addressOf, gpubOf, publicKeyOf } from '../../../chains/gno/address.js';
import { gnoHint } from '../../../chains/gno/errors.js';
import { sessionSigner } from '../../../chains/gno/signer.js';
import type { Account, AccountRecord } from '../../../core/account.js';
import { hasCode, WaybillError } from '../../../core/errors.js';
import { derivePublicKey } from '../../../custody/derive.js';
import type { Secret } from '../../../custody/secret.js';
import { latestLink, type State, storeAccount } from '../../../engine/index.js';
import type { Context } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import { chainOf, isTestnet, type Profile } from '../profiles/profile.js';

/** Published by gno.land, and funded on every local node. */
const TEST1: Secret = {
  type: 'mnemonic',
  value:
    'source bonus chronic canvas draft south burst lottery vacant surface solve popular case indicate oppose farm nothing bullet exhibit title speed wink action roast',
};

export const DEFAULT_KEY = 'default';

type Binding = NonNullable<AccountRecord['binding']>;

/** A key that signs on one gno.land chain. `signer` is the signer of its lane. */
export interface BoundKey extends Binding {
  accountId: string;
  signer: string;
  retired: boolean;
}

const boundKey = ({ accountId, addresses, binding, retired = false }: Account): BoundKey[] =>
  binding ? [{ ...binding, accountId, signer: addresses.gno ?? '', retired }] : [];

/** Oldest first. */
export function keysOn(state: State, profile: Profile, role: Binding['role']): BoundKey[] {
  return [...state.accounts.values()]
    .flatMap(boundKey)
    .filter((key) => key.chain === chainOf(profile) && key.role === role);
}

export const findKey = ({ engine }: Context, profile: Profile, role: Binding['role'], name: string) =>
  engine.read((state) => keysOn(state, profile, role).find((key) => key.name === name));

/** A key's most recent request of one kind. */
export const latestRequest = (state: State, { accountId }: BoundKey, kind: string) =>
  state.request(state.archive.resolve(latestLink(accountId, kind)));

const publicKeyFrom = ({ publicKey }: Pick<Binding, 'publicKey'>) =>
  publicKeyOf(Buffer.from(publicKey, 'hex'));

export const gpub = (key: BoundKey) => gpubOf(publicKeyFrom(key));

interface NewKey extends Pick<AccountRecord, 'origin'> {
  secret: Secret;
  /** An agent key has a name. A session has a master, and is named by its address. */
  as: { name: string } | { master: string; details: Record<string, string> };
  shared?: boolean;
  /** Runs under the journal's lock, and throws to refuse the key. */
  admit?(state: State): void;
}

export async function addKey(
  { engine, actor }: Context,
  profile: Profile,
  { secret, as, origin, shared = false, admit }: NewKey,
): Promise<BoundKey> {
  const publicKey = await derivePublicKey(secret, 'gno');
  const address = addressOf(publicKeyFrom({ publicKey }));
  const about = { chain: chainOf(profile), publicKey };
  const binding: Binding =
    'name' in as
      ? { ...about, role: 'agent', name: as.name }
      : { ...about, role: 'session', name: address, details: as.details };
  const signer = 'name' in as ? address : sessionSigner(as.master, address);
  const label = `${binding.chain} ${binding.role} ${binding.name}`;
  const onlyCopy = (origin === 'created' && 'name' in as) || undefined;
  const account = { label, origin, shared, onlyCopy, addresses: { gno: signer }, binding };
  const { accountId } = await storeAccount(engine, actor, secret, account, admit);
  return { ...binding, accountId, signer, retired: false };
}

export function assertKeyName(name: string): void {
  if (/^[a-z0-9][a-z0-9_-]{0,31}$/.test(name)) return;
  throw new WaybillError('invalid_key_name', {
    message: 'A key name is up to 32 lower-case letters, digits, _ and -, and begins with a letter or digit.',
    hint: 'Choose another name.',
  });
}

export function keyExists(name: string): WaybillError {
  return new WaybillError('key_already_exists', {
    message: `This chain already has a key named ${name}. A key is never overwritten.`,
    hint: 'Use it, or choose another name.',
    key: name,
  });
}

/** On a development chain every name means test1, which other tools use too. */
export async function agentKey(context: Context, profile: Profile, given?: string): Promise<BoundKey> {
  const name = (isTestnet(profile) && given) || DEFAULT_KEY;
  assertKeyName(name);
  const find = () => findKey(context, profile, 'agent', name);
  let key = await find();
  if (!key && !isTestnet(profile) && !context.token) {
    const test1: NewKey = { secret: TEST1, as: { name }, origin: 'imported', shared: true };
    key = await addKey(context, profile, test1).catch((error: unknown) => {
      if (hasCode(error, 'account_exists')) return find();
      throw error;
    });
  }
  if (key) return key;
  throw new WaybillError('agent_identity_unavailable', {
    message: `There is no agent key named ${name} on ${profile.chainId}.`,
    hint: context.token
      ? 'A connect token cannot add a key. Ask the operator to.'
      : ((await gnoOf(context).oldKeysNotice(profile)) ??
        gnoHint`Make it with ${'gno_key_generate'}, then fund it with ${'gno_faucet_fund'}.`),
    key: name,
  });
}

export function keyOf(state: State, accountId: string): BoundKey | undefined {
  const account = state.accounts.get(accountId);
  return account && boundKey(account)[0];
}
