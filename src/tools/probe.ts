import { checkUp } from '../chains/evm/checkup.js';
import type { EvmChainConfig } from '../chains/evm/config.js';
import { evmDriver } from '../chains/evm/driver.js';
import { EvmView } from '../chains/evm/view.js';
import { httpTransport } from '../chains/rpc/transport.js';
import { isDevelopment } from '../chains/traits.js';
import type { ChainView } from '../core/chain-view.js';
import type { ChainDriver, Depths } from '../core/driver.js';
import { invariant } from '../core/errors.js';
import { assertFreshBlock } from '../core/freshness.js';
import type { Block } from '../core/intent.js';
import type { Lane } from '../engine/index.js';
import { systemClock } from '../util/timers.js';

export type UsedLane = Pick<Lane, 'chain' | 'genesis' | 'lastFinal' | 'route'>;

/** One node for `waybill doctor` to ask. */
export interface Probe {
  /** Never the URL, which may hold a key. */
  name: string;
  run(): Promise<{ head: Block; payable?: true; cautions?: [message: string, hint: string][] }>;
}

/** With no `depths` the node only follows another wallet's plans, so what payments need is not checked. */
async function examineEvm(
  view: ChainView,
  { info }: ChainDriver,
  depths: Depths | undefined,
): ReturnType<Probe['run']> {
  invariant(view instanceof EvmView, 'an EVM driver gives its own view');
  const { head } = view;
  assertFreshBlock(info, head, systemClock.now());
  if (!depths) return { head };
  const { simulates, tellsFinality } = await checkUp(view.node);
  const cautions: [string, string][] = [];
  if (!tellsFinality && depths.finalDepth === undefined)
    cautions.push([
      'it does not say which blocks are final, so no payment would settle.',
      'Set final_depth for this chain.',
    ]);
  if (!simulates)
    cautions.push([
      'it lacks eth_simulateV1, so calls, swaps and payments in unnamed tokens wait for the operator.',
      'Name the tokens under `tokens`, or use another provider.',
    ]);
  return { head, payable: true, cautions };
}

/** Each URL by itself, since failover would hide a bad one behind a good one. */
export function evmProbes(config: EvmChainConfig, lanes: readonly UsedLane[], depths?: Depths): Probe[] {
  const chain = `eip155:${config.chainId}`;
  const { genesis, lastFinal } = (!isDevelopment(chain) && lanes.find((lane) => lane.chain === chain)) || {};
  return config.rpcUrls.map((url, index) => ({
    name: `${chain}, URL ${index + 1}${depths ? '' : ' for swap plans'}`,
    run() {
      const driver = evmDriver({ ...config, rpcUrls: [url] }, systemClock, httpTransport);
      return driver
        .observe({ genesis, lastFinal }, (view) => examineEvm(view, driver, depths))
        .finally(() => driver.close());
    },
  }));
}
