import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { v7 as uuid } from 'uuid';
import { evmDriver } from '../chains/evm/driver.js';
import { evmReader } from '../chains/evm/reader.js';
import { readSwap } from '../chains/evm/swap/calldata.js';
import { evmPlanner } from '../chains/evm/swap/planner.js';
import { httpTransport } from '../chains/rpc/transport.js';
import { readConfigFile } from '../config/config-file.js';
import { databaseIn } from '../config/database.js';
import { givenMasterKey } from '../config/given-key.js';
import type { Env } from '../config/invalid.js';
import { journalFromVault, locate, type Places, pathIn } from '../config/places.js';
import { type Settings, settingsFrom } from '../config/settings.js';
import { assertNoCopy, noteDatabase, openStorage } from '../config/storage.js';
import { isDevelopment } from '../core/chain-id.js';
import { atMost, systemClock } from '../core/clock.js';
import type { ChainDriver } from '../core/driver.js';
import { hasCode, WaybillError } from '../core/errors.js';
import {
  isStillLost,
  type Leases,
  LOST,
  type Snapshot,
  type Storage,
  type StorageOptions,
} from '../core/store.js';
import type { SwapService } from '../core/swap.js';
import { MasterKeys } from '../custody/master-key.js';
import { randomKey } from '../custody/seal.js';
import { Vault } from '../custody/vault.js';
import { memoryVaultStore, parseVault } from '../custody/vault-file.js';
import type { Source } from '../engine/audit/scan.js';
import { type Expectations, verifyJournal } from '../engine/audit/verify.js';
import { adoptPolicy } from '../engine/control/policies.js';
import { Engine } from '../engine/engine.js';
import { actionsAtRest } from '../engine/errands/carry-out.js';
import { INDEX_EDITION } from '../engine/ledger/checkpoint.js';
import { Watcher } from '../engine/watcher.js';
import { noJournal, withSnapshot } from '../journal/file-snapshot.js';
import { indexFolder } from '../journal/index/folder.js';
import { type Actor, linesLost } from '../journal/line.js';
import { MemoryStore } from '../journal/memory-store.js';
import { openServices } from '../operations/node/services/context.js';
import type { Context } from '../operations/operation.js';
import { paraswap } from '../services/paraswap.js';

/**
 * How much of the settings a process takes up. One that may sign must `adopt` their policy. One that only
 * looks, or that changes the policy itself, `read`s them. One that must work whatever they say `ignore`s them.
 */
export type Stance = 'adopt' | 'read' | 'ignore';

export interface Session extends Context {
  close(): Promise<void>;
}

const DEFAULTS = settingsFrom({}, {});

// A server that is told to stop cannot wait as long as a command can.
const STOP_GRACE_MS = 5000;

export const driversOf = ({ chains, swap }: Settings, swaps?: SwapService): ChainDriver[] =>
  chains.map((chain) => {
    const isServed = swap.servesDevelopment || !isDevelopment(`eip155:${chain.chainId}`);
    return evmDriver(chain, systemClock, httpTransport, isServed ? swaps : undefined);
  });

/** A journal and an empty vault that end with the process. */
function inMemory() {
  const key = randomKey();
  const keys = { existing: () => key, forNewVault: () => key };
  return { store: new MemoryStore(systemClock), vault: new Vault(memoryVaultStore(), keys, '') };
}

const UNCONTESTED: Leases = { acquire: async () => true, release: async () => undefined };

/** Wires a home's storage and settings to the engine. */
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

  async open(actor: Actor, stance: Stance, { watch = false, ephemeral = false } = {}): Promise<Session> {
    const { places, report } = this;
    const settings = stance === 'ignore' ? DEFAULTS : this.settings();
    const { policy, expiryMs, lockTimeoutMs } = settings;
    // One for the process, since it keeps the pace.
    const swaps = paraswap(settings.swap.service, systemClock, readSwap);
    const services = openServices(settings.services, systemClock, this.#ownFiles());
    const storage = ephemeral ? undefined : await this.#durable(lockTimeoutMs);
    const engine = await Engine.open({
      ...(storage ? { store: storage, vault: this.vault(storage) } : inMemory()),
      index: storage && { files: indexFolder(`${places.journalFile}.index`, INDEX_EDITION) },
      drivers: driversOf(settings, swaps),
      planner: evmPlanner(settings.swap.planChains, swaps, (chain) =>
        evmDriver(chain, systemClock, httpTransport),
      ),
      backEnds: stance === 'ignore' ? [] : services.backEnds,
      clock: systemClock,
      newId: uuid,
      expiryMs,
      requiredChecks: stance === 'ignore' ? undefined : settings.requiredChecks,
      report,
    });
    try {
      if (storage) noteDatabase(this.env, places, report);
      if (stance === 'adopt') await adoptPolicy(engine, actor, policy);
    } catch (error) {
      await engine.close();
      throw error;
    }
    const watcher = watch ? new Watcher(engine, storage?.leases ?? UNCONTESTED) : undefined;
    const node = new Map(
      settings.chains.map((chain) => [
        `eip155:${chain.chainId}`,
        evmReader(chain, systemClock, httpTransport),
      ]),
    );
    return {
      engine,
      actor,
      node,
      services,
      oldWalletFile: places.oldWalletFile,
      async close() {
        for (const reader of node.values()) reader.close();
        await watcher?.stop();
        await (watch ? atMost(systemClock, STOP_GRACE_MS, actionsAtRest(engine)) : actionsAtRest(engine));
        await engine.close();
      },
    };
  }

  #ownFiles(): string[] {
    const keyFile = this.env.WAYBILL_MASTER_KEY_FILE && pathIn(this.env, 'WAYBILL_MASTER_KEY_FILE');
    return [...Object.values(this.places), keyFile].filter(Boolean);
  }

  async #durable(lockTimeoutMs: number): Promise<Storage> {
    this.makePrivate();
    assertNoCopy(this.places);
    return this.storage(lockTimeoutMs);
  }

  async assertJournal(): Promise<void> {
    if (!(await this.use((storage) => storage.hasJournal()))) throw noJournal(this.journalName);
  }

  /** Reads the home's journal, or another file, with no key and no writes. */
  async inspect<T>(
    read: (source: Source & Snapshot) => Promise<T>,
    { file, progress }: Inspection = {},
  ): Promise<T> {
    const work = (snapshot: Snapshot) => read({ ...snapshot, progress });
    if (file === undefined) return this.use((storage) => storage.withSnapshot(work));
    return withSnapshot(file, systemClock, work).catch((error: unknown) => {
      if (file === this.places.journalFile || !hasCode(error, 'journal_damaged')) throw error;
      const hint =
        'Trust nothing from that line on, and ask for a sound copy of journal.jsonl. A backup is not one.';
      throw new WaybillError(error.code, { ...error.details, message: error.message, hint });
    });
  }

  /** What is found of the home's own journal binds every process: damage stops them, and soundness frees them. */
  async verify(expected: Expectations, { file, progress }: Inspection = {}) {
    if (file !== undefined)
      return this.inspect((source) => verifyJournal(source, expected), { file, progress });
    return this.use(async (storage) => {
      const vault = await storage.vault.load();
      const publicKey = expected.publicKey ?? (vault && parseVault(vault).journalPublicKey);
      const marked = await storage.damage();
      const report = await storage
        .withSnapshot((snapshot) => verifyJournal({ ...snapshot, progress }, { ...expected, publicKey }))
        .catch(async (error: unknown) => {
          // A database's mark of lost lines is kept, since it could not be found again.
          if (hasCode(error, 'journal_damaged') && marked?.reason !== LOST)
            await storage.markDamaged({
              line: Number(error.details.line),
              reason: String(error.details.reason),
            });
          throw error;
        });
      if (marked && isStillLost(marked, report.length)) throw linesLost(marked, report.length);
      if (marked) await storage.clearDamage();
      return report;
    });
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

export interface Inspection {
  file?: string;
  progress?: Source['progress'];
}
