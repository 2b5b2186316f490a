import { isDeepStrictEqual } from 'node:util';
import type { EvmChainConfig } from '../chains/evm/config.js';
import { parseAmount } from '../core/amounts.js';
import { asSetting, type Env, invalidConfig, variable } from './invalid.js';
import { type ChainSection, FeeMode, RpcUrl } from './schema.js';
import { chainIdOf, configuredTokens } from './tokens.js';

export const DEFAULT_RPC_TIMEOUT_SECONDS = 8;
const GWEI_DECIMALS = 9;

/** mcp-wallet's networks, and the chain id that each has unless another is given. */
const NETWORKS = { ETHEREUM: '1', BSC: '56', HYPEREVM: '999' };

const SUFFIXES = ['RPC_URL', 'CHAIN_ID', 'FEE_MODE'];

export const CHAIN_VARIABLES = Object.keys(NETWORKS).flatMap((network) =>
  SUFFIXES.map((suffix) => `CRYPTO_MCP_${network}_${suffix}`),
);

function fromVariables(env: Env, prefix: string, defaultId: string): [string, ChainSection] | undefined {
  const [url, id, mode] = SUFFIXES.map((suffix) => variable(env, `${prefix}_${suffix}`));
  if (url === undefined && id === undefined && mode === undefined) return undefined;
  if (url !== undefined && !RpcUrl.safeParse(url).success)
    throw invalidConfig(`${prefix}_RPC_URL is not an http or https URL.`);
  if (id !== undefined && !/^[1-9]\d{0,14}$/.test(id))
    throw invalidConfig(`${prefix}_CHAIN_ID is not a positive whole number.`);
  const feeMode = FeeMode.optional().safeParse(mode);
  if (!feeMode.success) throw invalidConfig(`${prefix}_FEE_MODE must be eip1559 or legacy.`);
  const section = { rpc_url: url === undefined ? undefined : { url }, fee_mode: feeMode.data };
  return [`eip155:${id ?? defaultId}`, section];
}

/** A variable that conflicts with config.toml is an error, since one of them would be silently ignored. */
function mergeVariables(sections: Record<string, ChainSection>, env: Env): Record<string, ChainSection> {
  const merged = { ...sections };
  for (const [network, defaultId] of Object.entries(NETWORKS)) {
    const prefix = `CRYPTO_MCP_${network}`;
    const [chain, stated] = fromVariables(env, prefix, defaultId) ?? [];
    if (!chain || !stated) continue;
    const section = { ...merged[chain] };
    for (const [key, earlier] of [
      ['rpc_url', section.rpc_url ?? section.rpc_urls],
      ['fee_mode', section.fee_mode],
    ] as const) {
      if (stated[key] === undefined) continue;
      if (earlier !== undefined && !isDeepStrictEqual(earlier, stated[key])) {
        throw invalidConfig(
          `${prefix}_${key.toUpperCase()} and another setting give ${chain} different values.`,
          'Remove one of them.',
        );
      }
      Object.assign(section, { [key]: stated[key] });
    }
    merged[chain] = section;
  }
  return merged;
}

export function chainConfigs(sections: Record<string, ChainSection>, env: Env): EvmChainConfig[] {
  return Object.entries(mergeVariables(sections, env)).map(([chain, section]) => {
    if (section.rpc_url && section.rpc_urls)
      throw invalidConfig(`${chain} has both rpc_url and rpc_urls.`, 'Keep one of them.');
    const urls = section.rpc_urls ?? (section.rpc_url ? [section.rpc_url] : []);
    if (urls.length === 0) {
      throw invalidConfig(
        `${chain} has settings but no RPC URL.`,
        'Give it rpc_url in config.toml, or set its CRYPTO_MCP_…_RPC_URL variable.',
      );
    }
    const tip = section.minimum_tip_gwei;
    return {
      chainId: chainIdOf(chain),
      // A URL listed twice would count as two independent nodes.
      rpcUrls: [...new Set(urls.map(({ url }) => new URL(url).href))].map((url) => new URL(url)),
      rpcHeaders: Object.fromEntries(
        urls.flatMap(({ url, headers }) => (headers ? [[new URL(url).href, headers]] : [])),
      ),
      blocksOnDemand: section.blocks_on_demand,
      minimumTip:
        tip === undefined
          ? undefined
          : asSetting(() => parseAmount(tip, GWEI_DECIMALS, `chains."${chain}".minimum_tip_gwei`)),
      feeMode: section.fee_mode,
      nativeSymbol: section.native_symbol,
      tokens: configuredTokens(chain, section),
      genesis: section.genesis_hash?.toLowerCase(),
      addresses: section.addresses,
      explorerApi: section.explorer_api_url ? new URL(section.explorer_api_url) : undefined,
      sendWindow: section.send_window,
      bumpAfterBlocks: section.bump_after_blocks,
      rpcTimeoutMs: (section.rpc_timeout_seconds ?? DEFAULT_RPC_TIMEOUT_SECONDS) * 1000,
    };
  });
}
