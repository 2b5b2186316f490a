import * as z from 'zod';
import { type Signer, signerFromSeed } from '../core/ed25519.js';
import { invariant, WaybillError } from '../core/errors.js';
import { Count, Hex32 } from '../core/intent.js';
import { parseJson } from '../core/json.js';
import type { VaultStore } from '../core/store.js';
import { type MasterKeys, masterKeyId } from './master-key.js';
import { keyedHash, randomKey, seal, unseal } from './seal.js';
import { parseVault, printVault, VAULT_FORMAT, type VaultFile, vaultDamaged } from './vault-file.js';

const JOURNAL = 'journal';
const DATA_KEY = 'data-key';

const Anchor = z.strictObject({ seq: Count, hash: Hex32 });
/** The journal line that last changed who may do what. */
export type Anchor = z.infer<typeof Anchor>;

// Sealed together, so that the anchor cannot be removed without losing the key.
const JournalSecret = z.strictObject({ seed: Hex32, anchor: Anchor.optional() });

type KeySource = Pick<MasterKeys, 'existing' | 'forNewVault'>;

export const wrapDataKey = (wrappingKey: Uint8Array, dataKey: Uint8Array): string =>
  seal(wrappingKey, DATA_KEY, dataKey);
export const unwrapDataKey = (wrappingKey: Uint8Array, wrapped: string) =>
  unseal(wrappingKey, DATA_KEY, wrapped);

/** Secrets under one data key. Every method that writes must be called under the journal's lock. */
export class Vault {
  readonly #store: VaultStore;
  readonly #keys: KeySource;
  readonly #journalFile: string;
  #opened: { dataKey: Uint8Array; file: VaultFile } | undefined;

  constructor(store: VaultStore, keys: KeySource, journalFile: string) {
    this.#store = store;
    this.#keys = keys;
    this.#journalFile = journalFile;
  }

  /** Reads what is stored now. False if there is no vault yet. */
  async load(): Promise<boolean> {
    const text = await this.#store.load();
    if (text === undefined && this.#opened) throw vaultDamaged('its file has gone');
    if (text === undefined) return false;
    const file = parseVault(text);
    const dataKey = this.#opened?.dataKey ?? this.#unwrap(file);
    if (!unseal(dataKey, JOURNAL, file.secrets[JOURNAL] ?? ''))
      throw vaultDamaged("the journal's key does not open");
    this.#opened = { dataKey, file };
    return true;
  }

  async create(): Promise<void> {
    const [masterKey, dataKey, seed] = [this.#keys.forNewVault(), randomKey(), randomKey()];
    const secret = Buffer.from(JSON.stringify({ seed: Buffer.from(seed).toString('hex') }));
    const file: VaultFile = {
      ...VAULT_FORMAT,
      journalFile: this.#journalFile,
      journalPublicKey: signerFromSeed(seed).publicKey,
      masterKeyId: masterKeyId(masterKey),
      dataKey: { master: wrapDataKey(masterKey, dataKey) },
      secrets: { [JOURNAL]: seal(dataKey, JOURNAL, secret) },
    };
    await this.#store.save(printVault(file));
    this.#opened = { dataKey, file };
  }

  get file(): VaultFile {
    return this.#open.file;
  }

  get anchor(): Anchor | undefined {
    return this.#journalSecret().anchor;
  }

  journalSigner(): Signer {
    return signerFromSeed(Buffer.from(this.#journalSecret().seed, 'hex'));
  }

  setAnchor(anchor: Anchor): Promise<void> {
    return this.put(JOURNAL, { ...this.#journalSecret(), anchor });
  }

  /** Updates the stored path after the journal has been moved. */
  async noteJournalFile(): Promise<void> {
    if (this.file.journalFile !== this.#journalFile)
      await this.#update((file) => ({ ...file, journalFile: this.#journalFile }));
  }

  names(prefix: string): string[] {
    return Object.keys(this.file.secrets).filter((name) => name.startsWith(prefix));
  }

  get<T>(name: string, schema: z.ZodType<T>): T | undefined {
    const sealed = this.file.secrets[name];
    if (sealed === undefined) return undefined;
    const secret = schema.safeParse(parseJson(Buffer.from(this.unseal(name, sealed)).toString()));
    if (!secret.success) throw vaultDamaged(`the secret of ${name} has the wrong shape`);
    return secret.data;
  }

  put(name: string, secret: unknown): Promise<void> {
    const sealed = this.seal(name, Buffer.from(JSON.stringify(secret)));
    return this.#update((file) => ({ ...file, secrets: { ...file.secrets, [name]: sealed } }));
  }

  /** Takes in the secrets that only an earlier copy of this vault has. */
  merge(earlier: VaultFile): Promise<void> {
    return this.#update((file) => ({ ...file, secrets: { ...earlier.secrets, ...file.secrets } }));
  }

  remove(name: string): Promise<void> {
    return this.#update(({ secrets: { [name]: _removed, ...secrets }, ...file }) => ({ ...file, secrets }));
  }

  /** Only the wrapping changes, so the change is one atomic write and running processes carry on. */
  setMasterKey(key: Uint8Array): Promise<void> {
    const master = wrapDataKey(key, this.#open.dataKey);
    return this.#update((file) => ({
      ...file,
      masterKeyId: masterKeyId(key),
      dataKey: { ...file.dataKey, master },
    }));
  }

  setRecoveryKey(key: Uint8Array): Promise<void> {
    const recovery = wrapDataKey(key, this.#open.dataKey);
    return this.#update((file) => ({ ...file, dataKey: { ...file.dataKey, recovery } }));
  }

  seal(label: string, plain: Uint8Array): string {
    return seal(this.#open.dataKey, label, plain);
  }

  unseal(label: string, sealed: string): Uint8Array {
    const plain = unseal(this.#open.dataKey, label, sealed);
    if (!plain) throw vaultDamaged(`what was sealed as ${label} does not open`);
    return plain;
  }

  /** Lets the journal recognise text again that it must not hold, nor let a reader guess. */
  keyedHash(text: string | Uint8Array): string {
    return keyedHash(this.#open.dataKey, text);
  }

  get #open() {
    invariant(this.#opened, 'the vault is open');
    return this.#opened;
  }

  #journalSecret() {
    const secret = this.get(JOURNAL, JournalSecret);
    invariant(secret, "an open vault holds the journal's key");
    return secret;
  }

  #unwrap(file: VaultFile): Uint8Array {
    const masterKey = this.#keys.existing(file.masterKeyId);
    const dataKey = unwrapDataKey(masterKey, file.dataKey.master);
    if (dataKey) return dataKey;
    if (masterKeyId(masterKey) === file.masterKeyId) throw vaultDamaged('its data key does not open');
    throw new WaybillError('wrong_master_key', {
      message: 'The master key does not open this vault.',
      hint: 'Set the key that the vault was made with, or unset it if the vault has a generated key.',
    });
  }

  /** Starts from what is stored, since another process may have written since we read. */
  async #update(change: (file: VaultFile) => VaultFile): Promise<void> {
    await this.load();
    const file = change(this.file);
    await this.#store.save(printVault(file));
    this.#open.file = file;
  }
}
