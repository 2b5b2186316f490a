import type * as z from 'zod';
import type { EvmChainConfig } from '../chains/evm/config.js';
import type { Approver } from '../core/intent.js';
import type { StatedPolicy } from '../policy/policy.js';
import { CHAIN_VARIABLES, chainConfigs } from './chains.js';
import { databaseIn } from './database.js';
import { assertNoStray, type Env } from './invalid.js';
import { statedPolicy } from './policy.js';
import type { ConfigFile } from './schema.js';

/** Each feature adds its own fields to this interface. */
export interface Settings extends SharedSettings {}

interface SharedSettings {
  chains: EvmChainConfig[];
  policy: StatedPolicy;
  expiryMs: Record<Approver, number>;
  lockTimeoutMs: number;
  webhook?: ConfigFile['webhook'];
  notify?: ConfigFile['notify'];
  /** The origin at which people and agents reach `waybill serve`. */
  publicUrl?: string;
}

/** A feature's tables of config.toml, and how they and its variables become settings. */
export interface SettingsSection<Tables extends z.ZodRawShape = z.ZodRawShape> {
  tables: Tables;
  read(config: z.infer<z.ZodObject<Tables>>, env: Env, shared: SharedSettings): Partial<Settings>;
}

export const defineSettings = <Tables extends z.ZodRawShape>(
  section: SettingsSection<Tables>,
): SettingsSection => section;

export const DEFAULT_LOCK_TIMEOUT_SECONDS = 10;

const KNOWN = new Set([
  ...CHAIN_VARIABLES,
  ...['MASTER_KEY', 'WALLET_FILE', 'TRANSFER_FILE', 'TRANSFER_POLICY'].map((name) => `CRYPTO_MCP_${name}`),
]);

export function sharedSettings(config: ConfigFile, env: Env): SharedSettings {
  databaseIn(env); // Throws if its variables are malformed.
  // A misspelt policy variable would otherwise leave the agent with no limits.
  assertNoStray(env, 'CRYPTO_MCP_', (name) => KNOWN.has(name));
  const { expiry_seconds = 300, operator_expiry_seconds = 86_400 } = config.approval ?? {};

  return {
    chains: chainConfigs(config.chains ?? {}, env),
    policy: statedPolicy(config, env),
    expiryMs: {
      caller: Math.ceil(expiry_seconds * 1000),
      operator: Math.ceil(operator_expiry_seconds * 1000),
    },
    webhook: config.webhook,
    notify: config.notify,
    publicUrl: config.public_url,
    lockTimeoutMs: (config.lock_timeout_seconds ?? DEFAULT_LOCK_TIMEOUT_SECONDS) * 1000,
  };
}
