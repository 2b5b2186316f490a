import { checkUp } from '../../../chains/evm/checkup.js';
import type { EvmChainConfig } from '../../../chains/evm/config.js';
import { evmDriver } from '../../../chains/evm/driver.js';
import { EvmView } from '../../../chains/evm/view.js';
import { routeOf } from '../../../chains/gno/connection.js';
import { otherChain } from '../../../chains/gno/node.js';
import { httpTransport } from '../../../chains/rpc/transport.js';
import type { Settings } from '../../../config/settings.js';
import { isDevelopment } from '../../../core/chain-id.js';
import type { ChainView } from '../../../core/chain-view.js';
import { systemClock } from '../../../core/clock.js';
import type { ChainDriver, Depths } from '../../../core/driver.js';
import { hasCode, invariant } from '../../../core/errors.js';
import { assertFreshBlock } from '../../../core/freshness.js';
import type { Block } from '../../../core/intent.js';
import type { Lane } from '../../../engine/state/state.js';
import type { GnoContext } from '../../../features/gno/context.js';
import { chainOf } from '../../../features/gno/profiles/profile.js';
import { depthsOf } from '../../../policy/depths.js';
import { type Finding, failure, ok, warning } from './finding.js';

export type Used = Pick<Lane, 'chain' | 'genesis' | 'checkpoint' | 'route'>;

interface Probe {
  /** Never the URL, which may hold a key. */
  name: string;
  run(): Promise<{ head: Block; payable?: true; cautions?: [message: string, hint: string][] }>;
}

/** A plan for another wallet is only read, so its node need not take a payment. */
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
function evmProbes(config: EvmChainConfig, lanes: readonly Used[], depths?: Depths): Probe[] {
  const chain = `eip155:${config.chainId}`;
  const { genesis, checkpoint } = (!isDevelopment(chain) && lanes.find((lane) => lane.chain === chain)) || {};
  return config.rpcUrls.map((url, index) => ({
    name: `${chain}, URL ${index + 1}${depths ? '' : ' for swap plans'}`,
    run() {
      const driver = evmDriver({ ...config, rpcUrls: [url] }, systemClock, httpTransport);
      return driver
        .observe({ genesis, checkpoint }, (view) => examineEvm(view, driver, depths))
        .finally(() => driver.close());
    },
  }));
}

/** A built-in profile is dialled only if this home has written through it. */
function gnoProbes(gno: GnoContext, lanes: readonly Used[]): Probe[] {
  return gno
    .profiles()
    .filter(
      ({ source, rpcUrl }) => source !== 'built-in' || lanes.some(({ route }) => route === routeOf(rpcUrl)),
    )
    .map((profile) => ({
      name: `${chainOf(profile)}, profile ${profile.name}`,
      async run() {
        const { chainId, head } = await gno.query(profile, (client) => client.status());
        if (chainId !== profile.chainId) throw otherChain(profile.chainId, chainId);
        assertFreshBlock(
          { id: chainOf(profile), blocksOnDemand: gno.makesBlocksOnDemand(profile) },
          head,
          systemClock.now(),
        );
        return { head };
      },
    }));
}

async function ask({ name, run }: Probe): Promise<Finding[]> {
  try {
    const { head, payable, cautions = [] } = await run();
    if (cautions.length > 0)
      return cautions.map(([message, hint]) => warning('node', `${name}: ${message}`, hint));
    const serves = payable ? ' It serves all that a payment needs.' : '';
    return [ok('node', `${name}: the chain id is right, and the latest block is ${head.number}.${serves}`)];
  } catch (error) {
    const finding = failure('node', error);
    if (!hasCode(error, 'chain_unreachable')) return [{ ...finding, message: `${name}: ${finding.message}` }];
    const cause = String(error.details.untrustedNodeText ?? '').replace(/^URL 1: /, '');
    return [
      {
        ...finding,
        message: `${name}: no usable answer${cause && ` (${JSON.stringify(cause)})`}.`,
        hint: 'Start the node, or correct or remove its URL.',
      },
    ];
  }
}

export async function checkNodes(
  { chains, swap, policy }: Settings,
  gno: GnoContext | undefined,
  lanes: readonly Used[],
): Promise<Finding[]> {
  const forPlans = swap.planChains.filter(
    ({ isPublic, rpcUrls }) => !isPublic && !chains.some((chain) => chain.rpcUrls === rpcUrls),
  );
  const probes = [
    ...chains.flatMap((chain) => evmProbes(chain, lanes, depthsOf(policy, `eip155:${chain.chainId}`))),
    ...forPlans.flatMap((chain) => evmProbes(chain, [])),
    ...(gno ? gnoProbes(gno, lanes) : []),
  ];
  if (probes.length > 0) return (await Promise.all(probes.map(ask))).flat();
  return [
    warning(
      'node',
      'No node is configured. Built-in public ones were not asked.',
      'To pay on an EVM chain, give it an rpc_url in config.toml.',
    ),
  ];
}
