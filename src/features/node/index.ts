import { httpTransport } from '../../chains/rpc/transport.js';
import type { Home } from '../../config/home.js';
import { pathIn } from '../../config/places.js';
import { systemClock } from '../../util/timers.js';
import type { Feature, OpenFeature } from '../feature.js';
import { NODE_ERROR_CODES } from './errors.js';
import { NODE_KINDS } from './kinds.js';
import { evmReader } from './reader/reader.js';
import type { NodeReader } from './reader/types.js';
import { openServices, type Services } from './services/open.js';
import { nodeSettings } from './settings.js';

/** Waybill's own files, which memory_search never reads, even inside a shared folder. */
function ownFiles({ env, places }: Home): string[] {
  const keyFile = env.WAYBILL_MASTER_KEY_FILE && pathIn(env, 'WAYBILL_MASTER_KEY_FILE');
  return [...Object.values(places), keyFile].filter(Boolean);
}

/** Chain reads, proposals, the deploy gate and the services beside a node. It replaces Citrate's node server. */
export const node = {
  kinds: NODE_KINDS,
  errors: NODE_ERROR_CODES,
  settings: nodeSettings,
  variables: { prefix: 'CITRATE_' },
  open(home, settings, policyMode): OpenFeature {
    const services = openServices(settings.services, systemClock, ownFiles(home));
    const readers = new Map<string, NodeReader>();
    for (const chain of settings.chains)
      readers.set(`eip155:${chain.chainId}`, evmReader(chain, systemClock, httpTransport));
    return {
      ...(policyMode !== 'ignore' && {
        services: services.clients,
        requiredChecks: settings.requiredChecks,
      }),
      context: { services, node: readers },
      close() {
        for (const reader of readers.values()) reader.close();
      },
    };
  },
  toolsets: { node: async () => (await import('./tools/index.js')).nodeToolset },
  commands: [
    { words: ['faucet'], load: async () => (await import('./commands/faucet.js')).faucetCommands },
    { words: ['gate'], load: async () => (await import('./commands/gate.js')).gateCommands },
  ],
  commandGroups: {
    faucet: "Let agents ask Citrate's faucet for a deploy's funds",
    gate: 'Decide which code agents may ask to deploy',
  },
} satisfies Feature;

declare module '../../tools/tool.js' {
  interface Context {
    services?: Services;
    /** The configured EVM chains, by CAIP-2 id. */
    node?: ReadonlyMap<string, NodeReader>;
  }
}
