import { givenMasterKey } from '../given-key.js';
import { type Env, variable } from '../invalid.js';
import { type Places, pathIn } from '../places.js';

const PATHS = [
  'WAYBILL_MASTER_KEY_FILE',
  'CRYPTO_MCP_WALLET_FILE',
  'CRYPTO_MCP_TRANSFER_FILE',
  'GNOMCP_CONFIG',
  'GNOMCP_AUDIT_PATH',
  'GNOMCP_AGENT_KEYS_PATH',
  'GNOMCP_SESSIONS_PATH',
];

/** A server that lacked these would be allowed more than the user meant. */
const BOUNDS = ['CRYPTO_MCP_TRANSFER_POLICY', 'PARASWAP_ALLOWED_CHAINS', 'GNOMCP_AGENT_MAX_KEYS'];

const OURS = /^(WAYBILL|CRYPTO_MCP|PARASWAP|GNOMCP|CITRATE)_/;

/**
 * Clients pass on little of the user's environment, so the server is told where this shell's home and key are.
 * Only listed variables are carried: any other may hold a key, or a URL with one in it.
 */
export function variablesFor(env: Env, { home }: Places) {
  // Throws if the key itself was put where its path belongs.
  givenMasterKey(env);
  const values = [
    ['WAYBILL_HOME', home],
    // Generated master keys lie under it.
    ['XDG_CONFIG_HOME', env.XDG_CONFIG_HOME],
    ...PATHS.map((name) => [name, pathIn(env, name)]),
    ...BOUNDS.map((name) => [name, variable(env, name)]),
  ];
  const carried: Record<string, string> = Object.fromEntries(values.filter(([, value]) => value));
  const omitted = Object.keys(env).filter((name) => OURS.test(name) && !(name in carried));
  return { carried, omitted: omitted.sort() };
}
