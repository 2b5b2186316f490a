import type { EvmChainConfig } from '../chains/evm/config.js';
import { type CheckId, DEFAULT_CHECKS } from '../core/gate.js';
import type { Approver } from '../core/intent.js';
import { type ServiceSettings, serviceSettings } from '../features/node/settings.js';
import { type SwapSettings, swapSettings } from '../features/swap/settings.js';
import type { StatedPolicy } from '../policy/policy.js';
import { CHAIN_VARIABLES, chainConfigs } from './chains.js';
import { databaseIn } from './database.js';
import { assertNoStray, type Env } from './invalid.js';
import { statedPolicy } from './policy.js';
import type { ConfigFile } from './schema.js';

export interface Settings {
  chains: EvmChainConfig[];
  /** Chain ids that the user vouches for as testnets. */
  gnoTestnets: string[];
  gnoBlocksOnDemand: string[];
  swap: SwapSettings;
  services: ServiceSettings;
  policy: StatedPolicy;
  expiryMs: Record<Approver, number>;
  requiredChecks: readonly CheckId[];
  lockTimeoutMs: number;
  webhookUrl?: string;
}

const KNOWN = new Set([
  ...CHAIN_VARIABLES,
  ...['MASTER_KEY', 'WALLET_FILE', 'TRANSFER_FILE', 'TRANSFER_POLICY'].map((name) => `CRYPTO_MCP_${name}`),
]);

/** A misspelt policy variable would otherwise leave the agent with no limits. */
function assertHonoured(env: Env): void {
  databaseIn(env);
  assertNoStray(env, 'CRYPTO_MCP_', (name) => KNOWN.has(name));
}

export function settingsFrom(config: ConfigFile, env: Env): Settings {
  assertHonoured(env);
  const { expiry_seconds = 300, operator_expiry_seconds = 900 } = config.approval ?? {};
  const chains = chainConfigs(config.chains ?? {}, env);
  return {
    chains,
    swap: swapSettings(config, chains, env),
    services: serviceSettings(config, env),
    gnoTestnets: config.gno?.testnets ?? [],
    gnoBlocksOnDemand: config.gno?.blocks_on_demand ?? [],
    policy: statedPolicy(config, env),
    expiryMs: {
      caller: Math.ceil(expiry_seconds * 1000),
      operator: Math.ceil(operator_expiry_seconds * 1000),
    },
    webhookUrl: config.webhook?.url,
    requiredChecks: [...new Set(config.gate?.required ?? DEFAULT_CHECKS)],
    lockTimeoutMs: (config.lock_timeout_seconds ?? 10) * 1000,
  };
}
