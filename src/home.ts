import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { v7 as uuid } from 'uuid';
import { evmDriver } from './chains/evm/driver.js';
import { evmPlanner } from './chains/evm/planner.js';
import { evmReader } from './chains/evm/reader.js';
import { readSwap } from './chains/evm/swap-calldata.js';
import { httpTransport } from './chains/rpc/transport.js';
import { readConfigFile } from './config/config-file.js';
import { givenMasterKey } from './config/given-key.js';
import type { Env } from './config/invalid.js';
import { locate, type Places, pathIn } from './config/places.js';
import { type Settings, settingsFrom } from './config/settings.js';
import { isDevelopment } from './core/chain-id.js';
import { atMost, systemClock } from './core/clock.js';
import type { ChainDriver } from './core/driver.js';
import { hasCode, WaybillError } from './core/errors.js';
import type { SwapService } from './core/swap.js';
import { MasterKeys } from './custody/master-key.js';
import { randomKey } from './custody/seal.js';
import { Vault } from './custody/vault.js';
import { fileVaultStore, memoryVaultStore, parseVault } from './custody/vault-file.js';
import type { Source } from './engine/audit/scan.js';
import { type Expectations, verifyJournal } from './engine/audit/verify.js';
import { journalMismatch } from './engine/binding.js';
import { actionsAtRest } from './engine/carry-out.js';
import { Engine } from './engine/engine.js';
import { adoptPolicy } from './engine/policies.js';
import { Watcher } from './engine/watcher.js';
import { DamageMarker } from './journal/damage-marker.js';
import { FileLeases } from './journal/file-leases.js';
import { type Snapshot, withSnapshot } from './journal/file-snapshot.js';
import { FileStore } from './journal/file-store.js';
import type { Actor } from './journal/line.js';
import { MemoryStore } from './journal/memory-store.js';
import { openServices } from './operations/node/services/context.js';
import type { Context } from './operations/operation.js';
import { paraswap } from './services/paraswap.js';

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

/** Wires a home's files and settings to the engine. */
export class Home {
  readonly places: Places;

  constructor(
    readonly env: Env,
    readonly report: (message: string) => void,
    places?: Places,
  ) {
    this.places = places ?? locate(env);
  }

  store(lockTimeoutMs = DEFAULTS.lockTimeoutMs): FileStore {
    return new FileStore(this.places.journalFile, { clock: systemClock, lockTimeoutMs, report: this.report });
  }

  settings(): Settings {
    return settingsFrom(readConfigFile(this.places.configFile) ?? {}, this.env);
  }

  masterKeys(): MasterKeys {
    return new MasterKeys({ ...this.places, given: givenMasterKey(this.env), report: this.report });
  }

  vault(): Vault {
    const { vaultFile, journalFile } = this.places;
    return new Vault(fileVaultStore(vaultFile), this.masterKeys(), relative(dirname(vaultFile), journalFile));
  }

  async open(actor: Actor, stance: Stance, { watch = false, ephemeral = false } = {}): Promise<Session> {
    const { places, report } = this;
    const settings = stance === 'ignore' ? DEFAULTS : this.settings();
    const { policy, expiryMs, lockTimeoutMs } = settings;
    // One for the process, since it keeps the pace.
    const swaps = paraswap(settings.swap.service, systemClock, readSwap);
    const services = openServices(settings.services, systemClock, this.#ownFiles());
    const engine = await Engine.open({
      ...(ephemeral ? inMemory() : await this.#onDisk(lockTimeoutMs)),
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
      if (stance === 'adopt') await adoptPolicy(engine, actor, policy);
    } catch (error) {
      await engine.close();
      throw error;
    }
    const watcher = watch ? new Watcher(engine, new FileLeases(places.journalFile)) : undefined;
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

  async #onDisk(lockTimeoutMs: number) {
    this.makePrivate();
    await this.#assertNoCopy();
    return { store: this.store(lockTimeoutMs), vault: this.vault() };
  }

  assertJournal(file = this.places.journalFile): void {
    if (existsSync(file)) return;
    throw new WaybillError('journal_missing', {
      message: `There is no journal at ${file}.`,
      hint: 'Check the path, and that WAYBILL_HOME, CRYPTO_MCP_WALLET_FILE and CRYPTO_MCP_TRANSFER_FILE are as the server has them.',
    });
  }

  /** A copy has the same key as its original, and a server on it would escape a freeze and the record. */
  async #assertNoCopy(): Promise<void> {
    const { vaultFile, journalFile } = this.places;
    const text = await fileVaultStore(vaultFile).load();
    const [given, own] = [journalFile, text && resolve(dirname(vaultFile), parseVault(text).journalFile)].map(
      (path) => (path ? statSync(path, { throwIfNoEntry: false }) : undefined),
    );
    if (given?.size && own?.size && (given.ino !== own.ino || given.dev !== own.dev)) throw journalMismatch();
  }

  /** Reads the home's journal, or another file, with no key and no writes. */
  async inspect<T>(
    read: (source: Source & Snapshot) => Promise<T>,
    { file = this.places.journalFile, progress }: Inspection = {},
  ): Promise<T> {
    this.assertJournal(file);
    return withSnapshot(file, systemClock, (snapshot) => read({ ...snapshot, progress })).catch(
      (error: unknown) => {
        if (file === this.places.journalFile || !hasCode(error, 'journal_damaged')) throw error;
        const hint =
          'Trust nothing from that line on, and ask for a sound copy of journal.jsonl. A backup is not one.';
        throw new WaybillError(error.code, { ...error.details, message: error.message, hint });
      },
    );
  }

  /** What is found of the home's own journal binds every process: damage stops them, and soundness frees them. */
  async verify(expected: Expectations, inspection: Inspection = {}) {
    if (inspection.file !== undefined)
      return this.inspect((source) => verifyJournal(source, expected), inspection);
    const vault = await fileVaultStore(this.places.vaultFile).load();
    const publicKey = expected.publicKey ?? (vault && parseVault(vault).journalPublicKey);
    const marker = new DamageMarker(this.places.journalFile);
    try {
      const report = await this.inspect(
        (source) => verifyJournal(source, { ...expected, publicKey }),
        inspection,
      );
      marker.clear();
      return report;
    } catch (error) {
      if (hasCode(error, 'journal_damaged'))
        marker.set({ line: Number(error.details.line), reason: String(error.details.reason) });
      throw error;
    }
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
