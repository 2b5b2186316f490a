import { chmodSync, existsSync, readdirSync } from 'node:fs';
import type * as z from 'zod';
import { WaybillError } from '../core/errors.js';
import type { Storage, StorageOptions } from '../core/store.js';
import { MasterKeys } from '../custody/master-key.js';
import { Vault } from '../custody/vault.js';
import type { Registry } from '../engine/index.js';
import { noJournal } from '../journal/refusals.js';
import { systemClock } from '../util/timers.js';
import { readConfigFile } from './config-file.js';
import { databaseIn } from './database.js';
import { givenMasterKey } from './given-key.js';
import type { Env } from './invalid.js';
import { journalFromVault, locate, type Places } from './places.js';
import type { ConfigFile } from './schema.js';
import { DEFAULT_LOCK_TIMEOUT_SECONDS, type Settings } from './settings.js';
import { openStorage } from './storage.js';

/** The parts of a home's set-up that depend on the list of features. */
interface Product {
  registry: Registry;
  configSchema: z.ZodType<ConfigFile>;
  settingsFrom(config: ConfigFile, env: Env): Settings;
}

/** Where a home keeps its settings, keys and journal. */
export class Home {
  constructor(
    readonly product: Product,
    readonly env: Env,
    readonly report: (message: string) => void,
    readonly places: Places = locate(env),
  ) {}

  get journalName(): string {
    return databaseIn(this.env)?.name ?? this.places.journalFile;
  }

  storageOptions(lockTimeoutMs = DEFAULT_LOCK_TIMEOUT_SECONDS * 1000): StorageOptions {
    return { clock: systemClock, lockTimeoutMs, report: this.report };
  }

  /** The caller closes it. */
  storage(lockTimeoutMs?: number): Promise<Storage> {
    return openStorage(this.env, this.places, this.storageOptions(lockTimeoutMs));
  }

  async use<T>(work: (storage: Storage) => Promise<T>): Promise<T> {
    const storage = await this.storage();
    return work(storage).finally(() => storage.close());
  }

  /** Undefined if there is no such file. */
  config(path = this.places.configFile): ConfigFile | undefined {
    return readConfigFile(path, this.product.configSchema);
  }

  settings(): Settings {
    return this.product.settingsFrom(this.config() ?? {}, this.env);
  }

  masterKeys(): MasterKeys {
    return new MasterKeys({ ...this.places, given: givenMasterKey(this.env), report: this.report });
  }

  vault(storage: Storage): Vault {
    return new Vault(storage.vault, this.masterKeys(), journalFromVault(this.places));
  }

  async existingVault(storage: Storage): Promise<Vault> {
    const vault = this.vault(storage);
    if (await vault.load()) return vault;
    // If the journal was moved, the vault went with it. This then throws the more useful error.
    await storage.hasJournal();
    throw new WaybillError('vault_missing', {
      message: `There is no vault in ${storage.vault.name}.`,
      hint: 'Check WAYBILL_HOME and WAYBILL_DATABASE_URL.',
    });
  }

  async assertJournal(): Promise<void> {
    if (!(await this.use((storage) => storage.hasJournal()))) throw noJournal(this.journalName);
  }

  /** A folder made by hand for `config.toml` is usually open to all. One that holds other things is not ours to change. */
  makePrivate(): void {
    const { home } = this.places;
    if (existsSync(home) && readdirSync(home).every((name) => name === 'config.toml')) {
      try {
        chmodSync(home, 0o700);
      } catch {
        this.report(`${home} could not be made private. Its files will be.`);
      }
    }
  }
}
