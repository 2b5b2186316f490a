import { v7 as uuid } from 'uuid';
import { evmDriver } from '../chains/evm/driver.js';
import { httpTransport } from '../chains/rpc/transport.js';
import type { Home } from '../config/home.js';
import type { Settings } from '../config/settings.js';
import { assertNoCopy, noteDatabase } from '../config/storage.js';
import type { ChainDriver } from '../core/driver.js';
import type { Leases, Storage } from '../core/store.js';
import { randomKey } from '../custody/seal.js';
import { signersWith } from '../custody/signers/open.js';
import { Vault } from '../custody/vault.js';
import { memoryVaultStore } from '../custody/vault-file.js';
import { adoptPolicy, Engine, INDEX_EDITION, serviceCallsEnded, Watcher } from '../engine/index.js';
import type { OpenFeature } from '../features/feature.js';
import { headMarkIn } from '../journal/head-mark.js';
import { indexFolder } from '../journal/index/folder.js';
import type { Actor } from '../journal/line.js';
import { MemoryStore } from '../journal/memory-store.js';
import type { Indexing, PolicyMode, Session, SessionOptions } from '../tools/session.js';
import { atMost, systemClock } from '../util/timers.js';
import { FEATURES, REGISTRY, settingsFrom } from './product.js';

// A server that is told to stop cannot wait as long as a command can.
const STOP_GRACE_MS = 5000;
const PROGRESS_POLL_MS = 500;

export const driversOf = ({ chains }: Settings, features: readonly OpenFeature[] = []): ChainDriver[] =>
  chains.map((chain) => {
    const kinds = Object.assign({}, ...features.map(({ evmKinds }) => evmKinds?.(chain)));
    return evmDriver(chain, systemClock, httpTransport, kinds);
  });

/** A journal and an empty vault that end with the process. */
function inMemory() {
  const key = randomKey();
  const keys = { existing: () => key, forNewVault: () => key };
  return { store: new MemoryStore(systemClock), vault: new Vault(memoryVaultStore(), keys, '') };
}

const UNCONTESTED: Leases = { acquire: async () => true, release: async () => undefined };

function durableStorage(home: Home, lockTimeoutMs: number): Promise<Storage> {
  home.makePrivate();
  assertNoCopy(home.places);
  return home.storage(lockTimeoutMs);
}

/** Waits for a start, unless it turns out to be indexing a long journal. */
async function startedOrIndexing(
  { indexer, clock }: Engine,
  done: Promise<void>,
): Promise<Indexing | undefined> {
  let isDone = false;
  const finishing = done.then(() => {
    isDone = true;
  });
  do await atMost(clock, PROGRESS_POLL_MS, finishing);
  while (!isDone && indexer?.progress === undefined);
  return isDone ? undefined : { done: finishing, progress: () => (isDone ? undefined : indexer?.progress) };
}

/** Wires a home's storage and settings to the engine. */
export async function openSession(
  home: Home,
  actor: Actor,
  policyMode: PolicyMode,
  { watch = false, ephemeral = false, mayIndexLater = false }: SessionOptions = {},
): Promise<Session> {
  const { places, report } = home;
  const settings = policyMode === 'ignore' ? settingsFrom({}, {}) : home.settings();
  const { policy, expiryMs, lockTimeoutMs } = settings;
  const features = FEATURES.flatMap(({ open }) => open?.(home, settings, policyMode) ?? []);
  const storage = ephemeral ? undefined : await durableStorage(home, lockTimeoutMs);
  const engine = new Engine({
    ...(storage ? { store: storage, vault: home.vault(storage) } : inMemory()),
    index: storage && { files: indexFolder(`${places.journalFile}.index`, INDEX_EDITION) },
    headMark: storage && headMarkIn(places.marksFolder, storage.name),
    registry: REGISTRY,
    drivers: driversOf(settings, features),
    planDriver: features.find(({ planDriver }) => planDriver)?.planDriver,
    services: features.flatMap(({ services = [] }) => services),
    requiredChecks: features.find(({ requiredChecks }) => requiredChecks)?.requiredChecks,
    openSigner: signersWith(home.env.WAYBILL_PKCS11_PIN || undefined),
    clock: systemClock,
    newId: uuid,
    expiryMs,
    report,
  });
  let watcher: Watcher | undefined;
  async function start(): Promise<void> {
    await engine.start();
    try {
      if (storage) noteDatabase(home.env, places, report);
      if (policyMode === 'adopt') await adoptPolicy(engine, actor, policy);
    } catch (error) {
      await engine.close();
      throw error;
    }
    if (watch) watcher = new Watcher(engine, storage?.leases ?? UNCONTESTED);
  }
  const started = start();
  const indexing = await (mayIndexLater ? startedOrIndexing(engine, started) : started.then(() => undefined));
  return {
    ...Object.assign({}, ...features.map(({ context }) => context)),
    engine,
    actor,
    oldWalletFile: places.oldWalletFile,
    indexing,
    async close() {
      await watcher?.stop();
      const callsEnded = serviceCallsEnded(engine);
      await (watch ? atMost(systemClock, STOP_GRACE_MS, callsEnded) : callsEnded);
      const closed = engine.close();
      for (const feature of features) feature.close?.();
      await closed;
      // A start that was nearly done may have begun to watch since.
      if (indexing)
        await started.then(
          () => watcher?.stop(),
          () => undefined,
        );
    },
  };
}
