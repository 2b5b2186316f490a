import * as z from 'zod';
import { AccountRecord, signerOn } from '../core/account.js';
import type { Clock } from '../core/clock.js';
import type { Codec } from '../core/codec.js';
import type { ChainDriver, ChainInfo } from '../core/driver.js';
import { signerFromSeed } from '../core/ed25519.js';
import { invariant } from '../core/errors.js';
import type { OperatorSignature } from '../core/intent.js';
import { type OpenSigner, RemoteKey } from '../core/remote-signer.js';
import { authorise, authoriseMessage, type Mandate, type MessageOrder, type Order } from './mandate.js';
import { operatorKeys, passkeysIn } from './operator-keys.js';
import { keyedHash } from './seal.js';
import type { Secret } from './secret.js';
import { signersWith } from './signers/open.js';
import { type Key, remoteKey } from './signers/remote-key.js';
import type { Vault } from './vault.js';
import { vaultDamaged } from './vault-file.js';

const PREFIX = 'account:';
// In place of a transaction's hash, in the label of a sealed signature.
const MESSAGE = 'message';

// The record is kept with the secret, so an account outlives the loss of its journal line.
const Stored = z.strictObject({
  record: AccountRecord,
  secret: z.strictObject({
    type: z.enum(['mnemonic', 'private_key', 'ed25519_seed', 'remote']),
    value: z.string(),
  }),
});

export const remoteKeyIn = ({ value }: Secret): RemoteKey => RemoteKey.parse(JSON.parse(value));

const attemptLabel = (requestId: string, hash: string) => `attempt:${requestId}:${hash}`;

async function keyOf(type: Secret['type'], bytes: Uint8Array): Promise<Key> {
  if (type === 'ed25519_seed') {
    const sign = (message: Uint8Array) => Buffer.from(signerFromSeed(bytes).sign(message), 'hex');
    return { bytes, sign: (message) => ({ recovery: 0, compact: sign(message) }) };
  }
  // libsecp256k1, since signing holds the journal's lock and takes several times as long in JavaScript.
  const { signRecoverable } = await import('tiny-secp256k1');
  return {
    bytes,
    sign(message) {
      const { recoveryId, signature } = signRecoverable(message, bytes);
      return { recovery: recoveryId, compact: signature };
    },
  };
}

/** The only holder of account keys. */
export class Custody {
  readonly #vault: Vault;
  readonly #clock: Clock;
  readonly #openSigner: OpenSigner;
  readonly #keys = new Map<string, Key & { accountId: string; signer: string }>();
  readonly #unlocking = new Map<string, Promise<void>>();

  constructor(vault: Vault, clock: Clock, openSigner: OpenSigner = signersWith(undefined)) {
    this.#openSigner = openSigner;
    this.#vault = vault;
    this.#clock = clock;
  }

  accountIds(): string[] {
    return this.#vault.names(PREFIX).map((name) => name.slice(PREFIX.length));
  }

  record(accountId: string): AccountRecord {
    return this.#stored(accountId).record;
  }

  add(record: AccountRecord, secret: Secret): Promise<void> {
    return this.#vault.put(PREFIX + record.accountId, { record, secret });
  }

  remove(accountId: string): Promise<void> {
    this.wipe((id) => id === accountId);
    return this.#vault.remove(PREFIX + accountId);
  }

  async reveal(accountId: string): Promise<Secret> {
    await this.#vault.load();
    return this.#stored(accountId).secret;
  }

  /** Asks a remote signer for its address, and for a signature that proves it. */
  async tryRemote(key: RemoteKey) {
    const [signer, { trySigner }] = await Promise.all([
      this.#openSigner(key),
      import('./signers/checked.js'),
    ]);
    return trySigner(signer).finally(() => signer.close());
  }

  /** Derivation is slow, so it is done before the journal's lock is taken. */
  async unlock(accountId: string, info: ChainInfo): Promise<void> {
    const name = `${accountId} ${info.id}`;
    if (this.#keys.has(name)) return;
    // Requests that arrive together share one derivation.
    const unlocking =
      this.#unlocking.get(name) ??
      this.#derive(name, accountId, info).finally(() => this.#unlocking.delete(name));
    this.#unlocking.set(name, unlocking);
    return unlocking;
  }

  async #derive(name: string, accountId: string, info: ChainInfo): Promise<void> {
    const secret = await this.reveal(accountId);
    const signer = signerOn(this.record(accountId), info);
    invariant(signer, 'the key may sign on this chain');
    const key =
      secret.type === 'remote'
        ? remoteKey(remoteKeyIn(secret), signer, this.#openSigner)
        : await keyOf(secret.type, await (await import('./derive.js')).deriveKey(secret, info.family));
    // It may have been deleted meanwhile.
    if (this.accountIds().includes(accountId)) this.#keys.set(name, { ...key, accountId, signer });
    else key.bytes.fill(0);
  }

  /** Returns the signed bytes encrypted, so that they can be broadcast only after they are in the journal. */
  sign(
    mandate: Mandate,
    order: Order,
    { info, codec }: Pick<ChainDriver, 'info' | 'codec'>,
    accountId = mandate.intent.accountId,
  ) {
    const { call, nonce } = authorise(mandate, order, this.#checks(info, codec));
    const key = this.#unlocked(accountId, info, mandate.intent.lane.signer);
    const unsigned = codec.encode(call, order.fees, nonce);
    const { bytes, hash } = unsigned.assemble(key.sign(unsigned.message));
    return {
      hash,
      purpose: order.purpose,
      fees: order.fees,
      worstCaseFee: codec.worstCaseFee(call, order.fees).toString(),
      sealed: this.#vault.seal(attemptLabel(mandate.intent.requestId, hash), bytes),
    };
  }

  /** Returns the signature encrypted, so that it can leave only after it is in the journal. */
  signMessage(
    mandate: Mandate,
    order: MessageOrder,
    { info, codec }: Pick<ChainDriver, 'info' | 'codec'>,
  ): string {
    const { requestId, accountId, lane } = mandate.intent;
    const unsigned = codec.encodeMessage?.(authoriseMessage(mandate, order, this.#checks(info, codec)));
    invariant(unsigned, 'the chain has signed messages');
    const { bytes } = unsigned.assemble(this.#unlocked(accountId, info, lane.signer).sign(unsigned.message));
    return this.#vault.seal(attemptLabel(requestId, MESSAGE), bytes);
  }

  /** In hex. */
  messageSignature(requestId: string, { sealed }: { sealed: string }): string {
    return `0x${Buffer.from(this.signedBytes(requestId, { hash: MESSAGE, sealed })).toString('hex')}`;
  }

  /** 32 bytes that follow from `text` and this key alone, so they are the same after any restore. */
  async keyedHash(accountId: string, info: ChainInfo, text: string): Promise<string> {
    await this.unlock(accountId, info);
    return keyedHash(this.#unlocked(accountId, info).bytes, text);
  }

  signedBytes(requestId: string, attempt: { hash: string; sealed: string }): Uint8Array {
    return this.#vault.unseal(attemptLabel(requestId, attempt.hash), attempt.sealed);
  }

  wipe(isGone: (accountId: string) => boolean = () => true): void {
    for (const [name, { accountId, bytes, close }] of this.#keys) {
      if (!isGone(accountId)) continue;
      close?.();
      bytes.fill(0);
      this.#keys.delete(name);
    }
  }

  #checks(info: ChainInfo, codec: Codec) {
    const vault = this.#vault;
    const isOperator = ({ publicKey, passkey }: OperatorSignature) =>
      operatorKeys(vault).get(publicKey) !== undefined &&
      (!passkey || passkeysIn(vault).get(passkey.id)?.publicKey === passkey.publicKey);
    return { info, codec, clock: this.#clock, journal: vault.file.journalPublicKey, isOperator };
  }

  #unlocked(accountId: string, info: ChainInfo, signer?: string): Key {
    const key = this.#keys.get(`${accountId} ${info.id}`);
    invariant(key && key.signer === (signer ?? key.signer), "the signer's key was unlocked before signing");
    return key;
  }

  #stored(accountId: string) {
    const stored = this.#vault.get(PREFIX + accountId, Stored);
    if (!stored) throw vaultDamaged(`it has no key for account ${accountId}`);
    return stored;
  }
}
