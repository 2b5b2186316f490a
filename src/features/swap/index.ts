import { evmDriver } from '../../chains/evm/driver.js';
import type { EvmKinds, SeriesKind } from '../../chains/evm/kinds.js';
import { httpTransport } from '../../chains/rpc/transport.js';
import { isDevelopment } from '../../chains/traits.js';
import { systemClock } from '../../util/timers.js';
import type { Feature, OpenFeature } from '../feature.js';
import { SWAP_ERROR_CODES } from './errors.js';
import { isNoWorseSwap } from './evm/calldata.js';
import { evmPlanner, type Planner } from './evm/planner.js';
import { normaliseSwap, simulateSwap } from './evm/simulate.js';
import { planSwapStep } from './evm/steps.js';
import { swapKind, swapPlan, swapStep } from './kinds.js';
import { paraswap } from './paraswap/service.js';
import { routerOf } from './routers.js';
import { swapSettings } from './settings.js';
import type { SwapService } from './terms.js';

export const evmSwap = (service: SwapService): SeriesKind => ({
  normalise: normaliseSwap,
  simulate: (parts, ...rest) => simulateSwap({ ...parts, service }, ...rest),
  planStep: (parts, ...rest) => planSwapStep({ ...parts, service }, ...rest),
  isNoWorse: isNoWorseSwap,
});

const tools = () => import('./tools/index.js');

/** Swaps through Paraswap, from an account or as a plan for another wallet. It replaces paraswap-mcp. */
export const swap = {
  kinds: [swapKind, swapStep, swapPlan] as const,
  errors: SWAP_ERROR_CODES,
  settings: swapSettings,
  variables: { prefix: 'PARASWAP_', bounds: ['PARASWAP_ALLOWED_CHAINS'] },
  open(_home, { swap: settings }): OpenFeature {
    // One for the process, since it spaces out the calls to the service.
    const service = paraswap(settings.service, systemClock);
    const planner = evmPlanner(settings.planChains, service, (chain) =>
      evmDriver(chain, systemClock, httpTransport),
    );
    const isServed = (chain: string) =>
      routerOf(chain) && (settings.servesDevelopment || !isDevelopment(chain));
    return {
      evmKinds: ({ chainId }): EvmKinds => (isServed(`eip155:${chainId}`) ? { swap: evmSwap(service) } : {}),
      planDriver: planner.driverFor,
      context: { planner },
      close: planner.close,
    };
  },
  toolsets: { swap: async () => (await tools()).swapToolset },
  methods: async () => (await tools()).methods,
  commands: [{ words: ['swap'], load: async () => (await import('./commands.js')).swapCommands }],
  commandGroups: { swap: 'Swap tokens, from an account or as a plan for another wallet' },
  routerOf,
  async probes(home) {
    const { evmProbes } = await import('../../tools/probe.js');
    const { chains, swap } = home.settings();
    const own = swap.planChains.filter(
      ({ isPublic, rpcUrls }) => !isPublic && !chains.some((chain) => chain.rpcUrls === rpcUrls),
    );
    return () => own.flatMap((chain) => evmProbes(chain, []));
  },
  leftToOperator: (chain, { recipients, assets }) =>
    Boolean(routerOf(chain) && recipients && !assets) && 'swaps',
  sandbox: async (sandbox) => (await import('./sandbox/market.js')).openMarket(sandbox),
} satisfies Feature;

declare module '../../tools/tool.js' {
  interface Context {
    planner: Planner;
  }
}
