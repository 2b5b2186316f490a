import type { Clock } from '../core/clock.js';
import type { ChainDriver } from '../core/driver.js';
import { WaybillError } from '../core/errors.js';
import type { Approver, Intent, Operation } from '../core/intent.js';
import { SHOW_LIMITS } from '../core/next-step.js';
import type { OpenSigner } from '../core/remote-signer.js';
import type { Service } from '../core/service.js';
import type { JournalStore } from '../core/store.js';
import { Custody } from '../custody/custody.js';
import type { Vault } from '../custody/vault.js';
import type { HeadMark } from '../journal/head-mark.js';
import { LaneMemory } from './lanes/lane-memory.js';
import { Indexer, type IndexParts } from './ledger/indexer.js';
import { Ledger } from './ledger/ledger.js';
import { Replica } from './ledger/replica.js';
import { JournalSubscription } from './ledger/subscription.js';
import { journalMissing, linkVault } from './ledger/vault-link.js';
import type { Registry } from './registry.js';
import { type LaneRef, laneKey, type State } from './state/state.js';

/** The outside world, all of which can be injected. */
export interface EngineParts {
  registry: Registry;
  store: JournalStore;
  vault: Vault;
  /** Without it, a start reads the whole journal and keeps all of it in memory. */
  index?: IndexParts;
  headMark?: HeadMark;
  drivers: readonly ChainDriver[];
  /** The driver with which to follow a plan. It throws `unsupported_chain` if this process has none. */
  planDriver?(intent: Intent): ChainDriver;
  services?: readonly Service[];
  openSigner?: OpenSigner;
  clock: Clock;
  newId(): string;
  /** How long a simulation may wait for its first signature, by who must approve it. */
  expiryMs: Record<Approver, number>;
  /** What the deploy gate requires now, beyond what each of its records did. */
  requiredChecks?: readonly string[];
  /** Shows the user a notice that is not part of any result. */
  report(message: string): void;
}

/** The context that the functions in this folder take as their first argument. */
export class Engine {
  readonly ledger: Ledger;
  readonly subscription: JournalSubscription;
  readonly indexer: Indexer | undefined;
  readonly custody: Custody;
  readonly vault: Vault;
  readonly clock: Clock;
  readonly drivers: Map<string, ChainDriver>;
  /** The service calls and polls that this process has in progress, by request id. */
  readonly serviceCalls = new Map<string, Promise<void>>();
  /** The ids of the requests that each caller has opened through this process, by connect token. */
  readonly openedBy = new Map<string | undefined, Set<string>>();
  /** The journal's length when this process started. */
  startedAt = 0;
  readonly #lanes = new Map<string, LaneMemory>();

  constructor(readonly parts: EngineParts) {
    this.vault = parts.vault;
    this.clock = parts.clock;
    this.custody = new Custody(parts.vault, parts.clock, parts.openSigner);
    const { store, vault, index, clock, report } = parts;
    const indexer = index && new Indexer(index.files, store, vault, report);
    this.indexer = indexer;
    const newReplica = () => new Replica(parts.registry, store, indexer, index?.everyLines);
    const vaultLink = linkVault(vault, this.custody, report, parts.headMark);
    this.ledger = new Ledger(store, vaultLink, clock, newReplica);
    this.subscription = new JournalSubscription(store, this.ledger, clock);
    this.drivers = new Map(parts.drivers.map((driver) => [driver.info.id, driver]));
  }

  static async open(parts: EngineParts): Promise<Engine> {
    const engine = new Engine(parts);
    await engine.start();
    return engine;
  }

  /** Checks the master key and the journal, or closes. A home that does not exist yet is made by its first write. */
  async start(): Promise<void> {
    const { vault, store } = this.parts;
    try {
      if ((await vault.load()) && vault.anchor && (await store.endsAt(0))) throw journalMissing();
      this.startedAt = await this.ledger.read(({ head }) => head.seq);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** `look` sees only what is durable. It must not keep the state, which is mutable. Requests are safe to keep. */
  read<T>(look: (state: State) => T): Promise<T> {
    return this.ledger.read(look);
  }

  isDevelopment(chain: string): boolean {
    return this.parts.registry.traitsOf(chain).isDevelopment;
  }

  gatedCodeOf(operation: Operation): string | undefined {
    return this.parts.registry.kinds.get(operation.type)?.gatedCode?.(operation);
  }

  driver(chain: string): ChainDriver {
    const driver = this.drivers.get(chain);
    if (driver) return driver;
    const configured = [...this.drivers.keys()].join(', ') || 'none';
    throw new WaybillError('unsupported_chain', {
      message: `${chain} is not configured in this process. Configured: ${configured}.`,
      hint: [SHOW_LIMITS, 'The operator adds a chain in config.toml.'],
    });
  }

  memory(ref: LaneRef): LaneMemory {
    const memory = this.#lanes.get(laneKey(ref)) ?? new LaneMemory();
    this.#lanes.set(laneKey(ref), memory);
    return memory;
  }

  async close(): Promise<void> {
    // The ledger first, so that calls cut short by closing are not journalled as a node's faults.
    const closed = this.ledger.close();
    for (const driver of this.drivers.values()) driver.close();

    await closed;
    this.custody.wipe();
  }
}
