import { resolve } from 'node:path';
import { withMasterKey } from '../config/given-key.js';
import { locate } from '../config/places.js';
import { Label } from '../core/fields.js';
import { parseSecret } from '../custody/secret.js';
import { accountOf, addAccount, deleteAccount } from '../engine/index.js';
import { type AccountView, accountView, wallets } from '../queries/accounts-view.js';
import { createAccount } from '../tools/accounts.js';
import type { PolicyMode } from '../tools/session.js';
import { type Context, parseInput } from '../tools/tool.js';
import { oneAtATime } from '../util/one-at-a-time.js';
import { throwWithHint } from './library/errors.js';
import { newHome } from './product.js';
import { openSession } from './session.js';

/** Names a vault file, as mcp-wallet's class of this name does. */
export class JsonAccountStore {
  constructor(readonly path: string) {}
}

/** mcp-wallet's library class, over a Waybill vault. It holds nothing open between calls. */
export class WalletAccountService {
  readonly #vaultFile: string;
  readonly #masterKey: string | Uint8Array;

  constructor(store: JsonAccountStore, masterKey: string | Uint8Array) {
    this.#vaultFile = resolve(store.path);
    this.#masterKey = masterKey;
  }

  listAccounts(): Promise<AccountView[]> {
    return this.#use(({ engine }) => engine.read((state) => wallets(state).map(accountView)));
  }

  getAccount(accountId: string): Promise<AccountView> {
    return this.#use(({ engine }) => engine.read((state) => accountView(accountOf(state, accountId))));
  }

  /** This is the only time that the mnemonic is returned. */
  createAccount(label: string): Promise<{ account: AccountView; mnemonic: string }> {
    return this.#add(async (context) => {
      const { account, secret } = await createAccount(context, parseInput(Label, label));
      return { account: accountView(account), mnemonic: secret.value };
    });
  }

  /** `secret` is a mnemonic or a private key. */
  importAccount(label: string, secret: string): Promise<AccountView> {
    return this.#add(async ({ engine, actor }) => {
      const parsed = parseSecret(secret);
      const details = { label: parseInput(Label, label), origin: 'imported', shared: false } as const;
      return accountView(await addAccount(engine, actor, parsed, details));
    });
  }

  /** Refuses while the account has open requests or funds on a configured chain, or the vault has its key's only copy. */
  async deleteAccount(accountId: string): Promise<void> {
    await this.#use(({ engine, actor }) => deleteAccount(engine, actor, accountId, false), 'read');
  }

  /** Each call opens its own engine, so concurrent calls are queued here and not by the engine. */
  #add<T>(work: (context: Context) => Promise<T>): Promise<T> {
    return oneAtATime(this, () => this.#use(work));
  }

  async #use<T>(work: (context: Context) => Promise<T>, policyMode: PolicyMode = 'ignore'): Promise<T> {
    try {
      // The caller named a file, and that outranks the environment.
      const named = { CRYPTO_MCP_WALLET_FILE: this.#vaultFile, WAYBILL_DATABASE_URL: undefined };
      const env = withMasterKey({ ...process.env, ...named }, this.#masterKey);
      // A new vault gets a journal beside it, so that two stores never compete for the home's.
      const isHomeVault = this.#vaultFile === locate({ WAYBILL_HOME: env.WAYBILL_HOME }).vaultFile;
      const places = locate(env, isHomeVault ? undefined : `${this.#vaultFile}.journal.jsonl`);
      const home = newHome(env, (message) => console.error(`waybill: ${message}`), places);
      const session = await openSession(home, { kind: 'library' }, policyMode);
      return await work(session).finally(session.close);
    } catch (error) {
      return throwWithHint(error);
    }
  }
}
