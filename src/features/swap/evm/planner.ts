import type { EvmChainConfig } from '../../../chains/evm/config.js';
import type { Node } from '../../../chains/evm/node.js';
import { nodeIn } from '../../../chains/evm/view.js';
import type { ChainDriver, ChainInfo } from '../../../core/driver.js';
import { WaybillError } from '../../../core/errors.js';
import type { Intent } from '../../../core/intent.js';
import { planOf } from '../../../core/plan.js';
import type { SwapOrder, SwapPlan, SwapService } from '../terms.js';
import { draftSwap, readTrade } from './plan.js';
import { routeRequest } from './trade.js';

export interface PlanChain extends EvmChainConfig {
  /** It uses a built-in public node, and not one that the operator configured. */
  isPublic: boolean;
}

export function evmPlanner(
  chains: readonly PlanChain[],
  service: SwapService,
  driverOf: (chain: EvmChainConfig) => ChainDriver,
): Planner {
  const served = new Map(
    chains.map((chain) => [`eip155:${chain.chainId}`, { ...chain, driver: driverOf(chain) }]),
  );

  function chainOf(id: string) {
    const chain = served.get(id);
    if (chain) return chain;
    throw new WaybillError('unsupported_chain', {
      message: `This process plans no swaps on ${id}. Its chain ids: ${chains.map(({ chainId }) => chainId).join(', ')}.`,
      hint: 'The operator chooses them with PARASWAP_ALLOWED_CHAINS.',
    });
  }

  return {
    infoOf: (chain) => chainOf(chain).driver.info,

    async planSwap(order) {
      const { driver, isPublic } = chainOf(`eip155:${order.chainId}`);
      const onNode = <T>(read: (node: Node) => Promise<T>) =>
        driver.observe({}, (view) => read(nodeIn(view)));
      // The service is asked between the two reads, since a read is repeated on another node if it fails.
      const trade = await onNode((node) => readTrade(node, order));
      const route = await service.route(routeRequest(order.chainId, trade));
      return onNode((node) => draftSwap(node, trade, route, isPublic));
    },

    driverFor(intent) {
      const { driver, isPublic, chainId } = chainOf(intent.chain);
      if (!isPublic || planOf(intent).publicNode) return driver;
      throw new WaybillError('unsupported_chain', {
        message: 'The plan was made with a node that this process lacks, so a public one is not told of it.',
        hint: `Set PARASWAP_RPC_URLS_${chainId} as it was when the plan was made.`,
      });
    },

    close() {
      for (const { driver } of served.values()) driver.close();
    },
  };
}

/** Plans swaps for another wallet. It has its own drivers, so no account relies on a default public node. */
export interface Planner {
  /** Throws `unsupported_chain` for one on which it makes no plans. */
  infoOf(chain: string): ChainInfo;
  planSwap(order: SwapOrder): Promise<SwapPlan>;
  /** Throws `unsupported_chain` if this process cannot follow the plan. */
  driverFor(intent: Intent): ChainDriver;
  close(): void;
}
