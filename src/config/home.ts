import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { systemClock } from '../core/clock.js';
import { WaybillError } from '../core/errors.js';
import type { Storage, StorageOptions } from '../core/store.js';
import { MasterKeys } from '../custody/master-key.js';
import { Vault } from '../custody/vault.js';
import { noJournal } from '../journal/refusals.js';
import { readConfigFile } from './config-file.js';
import { databaseIn } from './database.js';
import { givenMasterKey } from './given-key.js';
import type { Env } from './invalid.js';
import { journalFromVault, locate, type Places } from './places.js';
import { type Settings, settingsFrom } from './settings.js';
import { openStorage } from './storage.js';

export const DEFAULTS = settingsFrom({}, {});

/** Where a home keeps its settings, keys and journal. */
export class Home {
  readonly places: Places;

  constructor(
    readonly env: Env,
    readonly report: (message: string) => void,
    places?: Places,
  ) {
    this.places = places ?? locate(env);
  }

  get journalName(): string {
    return databaseIn(this.env)?.name ?? this.places.journalFile;
  }

  storageOptions(lockTimeoutMs = DEFAULTS.lockTimeoutMs): StorageOptions {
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

  settings(): Settings {
    return settingsFrom(readConfigFile(this.places.configFile) ?? {}, this.env);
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
    // A move takes the vault with it, and is then the better explanation.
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
