import type { Clock } from '../../../core/clock.js';
import { invariant } from '../../../core/errors.js';
import type { Service } from '../../../core/service.js';
import { lazy } from '../../../util/lazy.js';
import type { ServiceSettings } from '../settings.js';
import { type Core, citrateCore } from './citrate-core.js';
import { citrateFaucet, type Faucet } from './citrate-faucet.js';
import { type Kubo, kubo } from './kubo.js';
import type { Memory } from './memory/memory.js';

/** The external services that tools call. If one is not configured, its tools are not listed. */
export interface Services {
  kubo?: Kubo;
  core?: Core;
  faucetOn(chain: string): Faucet | undefined;
  /** By tenant. The search library is loaded by the first search. */
  memories: ReadonlyMap<string, () => Promise<Memory>>;
  clients: Service[];
}

export function openServices(settings: ServiceSettings, clock: Clock, ownFiles: readonly string[]): Services {
  const ipfs = settings.kubo && kubo(settings.kubo);
  const { url, token } = settings.core ?? {};
  const core = url && token ? citrateCore({ url, token }) : undefined;
  const faucet = citrateFaucet(settings.faucet, clock.now);
  const withheld = [...ownFiles, ...(settings.core ? [settings.core.tokenFile] : [])];
  const memories = Object.entries(settings.shared).map(([tenant, folder]) => {
    const open = lazy(async () => new (await import('./memory/memory.js')).Memory(folder, withheld));
    return [tenant, open] as const;
  });
  return {
    kubo: ipfs,
    core,
    faucetOn: (chain) => ((settings.faucet.chain ?? chain) === chain ? faucet : undefined),
    memories: new Map(memories),
    clients: [ipfs, core, faucet].filter((each) => each !== undefined),
  };
}

/** For a tool that is offered only where the service is there. */
export function configured<Service>(service: Service | undefined): Service {
  invariant(service, 'a tool that is offered has its service');
  return service;
}
