import type { EvmChainConfig } from '../../chains/evm/config.js';
import { evmDriver } from '../../chains/evm/driver.js';
import { otherChain } from '../../chains/gno/node.js';
import { routeOf } from '../../chains/gno/route.js';
import { httpTransport } from '../../chains/rpc/transport.js';
import { chainOf } from '../../config/gno/profile.js';
import type { Settings } from '../../config/settings.js';
import { isDevelopment } from '../../core/chain-id.js';
import { systemClock } from '../../core/clock.js';
import { hasCode } from '../../core/errors.js';
import { assertFreshBlock } from '../../core/freshness.js';
import type { Block } from '../../core/intent.js';
import type { Lane } from '../../engine/replay/state.js';
import type { GnoContext } from '../../operations/gno/context.js';
import { type Finding, failure, ok, warning } from './finding.js';

export type Used = Pick<Lane, 'chain' | 'genesis' | 'route'>;

interface Probe {
  chain: string;
  /** Never the URL, which may hold a key. */
  name: string;
  head(): Promise<Block>;
}

/** Each URL by itself, since failover would hide a bad one behind a good one. */
function evmProbes(config: EvmChainConfig, lanes: readonly Used[], purpose = ''): Probe[] {
  const chain = `eip155:${config.chainId}`;
  const genesis = isDevelopment(chain) ? undefined : lanes.find((lane) => lane.chain === chain)?.genesis;
  return config.rpcUrls.map((url, index) => ({
    chain,
    name: `${chain}, URL ${index + 1}${purpose}`,
    head() {
      const driver = evmDriver({ ...config, rpcUrls: [url] }, systemClock, httpTransport);
      return driver.observe({ genesis }, async ({ head }) => head).finally(() => driver.close());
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
      chain: chainOf(profile),
      name: `${chainOf(profile)}, profile ${profile.name}`,
      async head() {
        const { chainId, head } = await gno.query(profile, (client) => client.status());
        if (chainId !== profile.chainId) throw otherChain(profile.chainId, chainId);
        return head;
      },
    }));
}

async function ask({ chain, name, head }: Probe): Promise<Finding> {
  try {
    const block = await head();
    assertFreshBlock(chain, block, systemClock.now());
    return ok('node', `${name}: the chain id is right, and the latest block is ${block.number}.`);
  } catch (error) {
    const finding = failure('node', error);
    if (!hasCode(error, 'chain_unreachable')) return { ...finding, message: `${name}: ${finding.message}` };
    const cause = String(error.details.untrustedNodeText ?? '').replace(/^URL 1: /, '');
    return {
      ...finding,
      message: `${name}: no usable answer${cause && ` (${JSON.stringify(cause)})`}.`,
      hint: 'Start the node, or correct or remove its URL.',
    };
  }
}

export async function checkNodes(
  { chains, swap }: Settings,
  gno: GnoContext | undefined,
  lanes: readonly Used[],
): Promise<Finding[]> {
  const forPlans = swap.planChains.filter(
    ({ isPublic, rpcUrls }) => !isPublic && !chains.some((chain) => chain.rpcUrls === rpcUrls),
  );
  const probes = [
    ...chains.flatMap((chain) => evmProbes(chain, lanes)),
    ...forPlans.flatMap((chain) => evmProbes(chain, [], ' for swap plans')),
    ...(gno ? gnoProbes(gno, lanes) : []),
  ];
  if (probes.length > 0) return Promise.all(probes.map(ask));
  return [
    warning(
      'node',
      'No node is configured. Built-in public ones were not asked.',
      'To pay on an EVM chain, give it an rpc_url in config.toml.',
    ),
  ];
}
