import * as z from 'zod';
import type { EvmChainConfig } from '../../chains/evm/config.js';
import { DEFAULT_RPC_TIMEOUT_SECONDS } from '../../config/chains.js';
import { assertNoStray, type Env, invalidConfig, variable } from '../../config/invalid.js';
import { HeaderValue, RpcUrl, SettingSeconds, urlOf } from '../../config/schema.js';
import { defineSettings } from '../../config/settings.js';
import { secretsOf } from '../../util/url-secrets.js';
import type { PlanChain } from './evm/planner.js';
import type { ParaswapConfig } from './paraswap/api.js';
import { routerOf } from './routers.js';

const DEFAULT_API_URL = 'https://api.velora.xyz';

// The free tier takes one request a second.
const DEFAULT_INTERVAL_SECONDS = 1.1;
const DEFAULT_TIMEOUT_SECONDS = 10;

/** paraswap-mcp's chains. These nodes serve plans only: Waybill never relies on them to sign. */
const PUBLIC_NODES: Record<number, string> = {
  1: 'https://ethereum-rpc.publicnode.com',
  42161: 'https://arb1.arbitrum.io/rpc',
  8453: 'https://mainnet.base.org',
};

const CHAIN_ID = /^[1-9]\d{0,14}$/;
const KNOWN = /^PARASWAP_(API_URL|API_KEY|ALLOWED_CHAINS|RPC_URLS_[1-9]\d{0,14})$/;

const TABLES = {
  swap: z
    .strictObject({
      api_url: RpcUrl.optional(),
      api_key: HeaderValue.optional(),
      request_interval_seconds: z.number().min(0).max(10).optional(),
      timeout_seconds: SettingSeconds.max(30).optional(),
    })
    .optional(),
};

interface SwapSettings {
  service: ParaswapConfig;
  /** The default service knows no development chain. */
  servesDevelopment: boolean;
  /** Where swaps are planned for another wallet. */
  planChains: PlanChain[];
}

const items = (list: string) => [...new Set(list.split(',').map((item) => item.trim()))];

function serviceFrom(section: z.infer<typeof TABLES.swap> = {}, env: Env): ParaswapConfig {
  const stated = variable(env, 'PARASWAP_API_URL');
  if (stated && section.api_url && stated !== section.api_url)
    throw invalidConfig('PARASWAP_API_URL and swap.api_url differ.', 'Remove one of them.');
  const url = urlOf('PARASWAP_API_URL', stated ?? section.api_url ?? DEFAULT_API_URL);
  const apiKey = variable(env, 'PARASWAP_API_KEY') ?? section.api_key;
  if (section.api_key && apiKey !== section.api_key)
    throw invalidConfig('PARASWAP_API_KEY and swap.api_key differ.', 'Remove one of them.');
  if (!HeaderValue.optional().safeParse(apiKey).success)
    throw invalidConfig('PARASWAP_API_KEY is not one line of ASCII text.');
  return {
    url,
    apiKey,
    secrets: secretsOf(url, apiKey ? { apiKey } : {}),
    intervalMs: (section.request_interval_seconds ?? DEFAULT_INTERVAL_SECONDS) * 1000,
    timeoutMs: (section.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
  };
}

function allowedChains(env: Env): number[] {
  const ids = items(variable(env, 'PARASWAP_ALLOWED_CHAINS') ?? Object.keys(PUBLIC_NODES).join());
  if (ids.every((id) => CHAIN_ID.test(id))) return ids.map(Number);
  throw invalidConfig(
    'PARASWAP_ALLOWED_CHAINS is not a list of chain ids such as 1,42161.',
    'Correct it, or unset it for the defaults.',
  );
}

function planChain(chainId: number, configured: EvmChainConfig | undefined, env: Env): PlanChain {
  if (!routerOf(`eip155:${chainId}`)) {
    throw invalidConfig(
      `PARASWAP_ALLOWED_CHAINS lists ${chainId}, on which Waybill knows no swap router.`,
      'Remove it. docs/swaps.md lists the chains that have one.',
    );
  }
  const name = `PARASWAP_RPC_URLS_${chainId}`;
  const stated = variable(env, name);
  if (!stated && configured) return { ...configured, isPublic: false };
  const urls = stated ?? PUBLIC_NODES[chainId];
  if (!urls) {
    throw invalidConfig(
      `PARASWAP_ALLOWED_CHAINS lists ${chainId}, which has no RPC URL.`,
      `Set ${name}, or give the chain an rpc_url in config.toml.`,
    );
  }
  return {
    chainId,
    rpcUrls: items(urls).map((url) => urlOf(name, url)),
    rpcTimeoutMs: configured?.rpcTimeoutMs ?? DEFAULT_RPC_TIMEOUT_SECONDS * 1000,
    isPublic: !stated,
  };
}

export const swapSettings = defineSettings({
  tables: TABLES,
  read(config, env, { chains }) {
    // A misspelt URL variable would otherwise send the user's addresses to a public node.
    assertNoStray(env, 'PARASWAP_', (name) => KNOWN.test(name));
    const configured = (id: number) => chains.find(({ chainId }) => chainId === id);
    const service = serviceFrom(config.swap, env);
    const planChains = allowedChains(env).map((id) => planChain(id, configured(id), env));
    return { swap: { service, servesDevelopment: service.url.origin !== DEFAULT_API_URL, planChains } };
  },
});

declare module '../../config/settings.js' {
  interface Settings {
    swap: SwapSettings;
  }
}
