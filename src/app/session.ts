import { v7 as uuid } from 'uuid';
import { evmDriver } from '../chains/evm/driver.js';
import { httpTransport } from '../chains/rpc/transport.js';
import { DEFAULTS, type Home } from '../config/home.js';
import { pathIn } from '../config/places.js';
import type { Settings } from '../config/settings.js';
import { assertNoCopy, noteDatabase } from '../config/storage.js';
import { isDevelopment } from '../core/chain-id.js';
import { atMost, systemClock } from '../core/clock.js';
import type { ChainDriver } from '../core/driver.js';
import type { Leases, Storage } from '../core/store.js';
import { randomKey } from '../custody/seal.js';
import { Vault } from '../custody/vault.js';
import { memoryVaultStore } from '../custody/vault-file.js';
import { adoptPolicy } from '../engine/admin/policies.js';
import { Engine } from '../engine/engine.js';
import { actionsAtRest } from '../engine/flows/service.js';
import { INDEX_EDITION } from '../engine/ledger/checkpoint.js';
import { Watcher } from '../engine/watcher.js';
import { evmReader } from '../features/node/reader/reader.js';
import { openServices } from '../features/node/services/open.js';
import { readSwap } from '../features/swap/evm/calldata.js';
import { evmPlanner } from '../features/swap/evm/planner.js';
import { paraswap } from '../features/swap/paraswap/service.js';
import type { SwapService } from '../features/swap/terms.js';
import { headMarkIn } from '../journal/head-mark.js';
import { indexFolder } from '../journal/index/folder.js';
import type { Actor } from '../journal/line.js';
import { MemoryStore } from '../journal/memory-store.js';
import type { Context } from '../tools/tool.js';

/**
 * How much of the settings a process takes up. One that may sign must `adopt` their policy. One that only
 * looks, or that changes the policy itself, `read`s them. One that must work whatever they say `ignore`s them.
 */
export type PolicyMode = 'adopt' | 'read' | 'ignore';

export interface Session extends Context {
  close(): Promise<void>;
}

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

function ownFiles({ env, places }: Home): string[] {
  const keyFile = env.WAYBILL_MASTER_KEY_FILE && pathIn(env, 'WAYBILL_MASTER_KEY_FILE');
  return [...Object.values(places), keyFile].filter(Boolean);
}

function durableStorage(home: Home, lockTimeoutMs: number): Promise<Storage> {
  home.makePrivate();
  assertNoCopy(home.places);
  return home.storage(lockTimeoutMs);
}

/** Wires a home's storage and settings to the engine. */
export async function openSession(
  home: Home,
  actor: Actor,
  policyMode: PolicyMode,
  { watch = false, ephemeral = false } = {},
): Promise<Session> {
  const { places, report } = home;
  const settings = policyMode === 'ignore' ? DEFAULTS : home.settings();
  const { policy, expiryMs, lockTimeoutMs } = settings;
  // One for the process, since it keeps the pace.
  const swaps = paraswap(settings.swap.service, systemClock, readSwap);
  const services = openServices(settings.services, systemClock, ownFiles(home));
  const storage = ephemeral ? undefined : await durableStorage(home, lockTimeoutMs);
  const engine = await Engine.open({
    ...(storage ? { store: storage, vault: home.vault(storage) } : inMemory()),
    index: storage && { files: indexFolder(`${places.journalFile}.index`, INDEX_EDITION) },
    headMark: storage && headMarkIn(places.marksFolder, storage.name),
    drivers: driversOf(settings, swaps),
    planner: evmPlanner(settings.swap.planChains, swaps, (chain) =>
      evmDriver(chain, systemClock, httpTransport),
    ),
    serviceClients: policyMode === 'ignore' ? [] : services.serviceClients,
    clock: systemClock,
    newId: uuid,
    expiryMs,
    requiredChecks: policyMode === 'ignore' ? undefined : settings.requiredChecks,
    report,
  });
  try {
    if (storage) noteDatabase(home.env, places, report);
    if (policyMode === 'adopt') await adoptPolicy(engine, actor, policy);
  } catch (error) {
    await engine.close();
    throw error;
  }
  const watcher = watch ? new Watcher(engine, storage?.leases ?? UNCONTESTED) : undefined;
  const node = new Map(
    settings.chains.map((chain) => [`eip155:${chain.chainId}`, evmReader(chain, systemClock, httpTransport)]),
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
