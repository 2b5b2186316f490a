import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { FEATURES, isSetting } from '../../app/product.js';
import { givenMasterKey } from '../../config/given-key.js';
import { type Env, invalidConfig, variable } from '../../config/invalid.js';
import { type Places, pathIn } from '../../config/places.js';

const VARIABLES = FEATURES.flatMap(({ variables }) => variables ?? []);

const PATHS = [
  'WAYBILL_MASTER_KEY_FILE',
  'WAYBILL_MARKS_DIR',
  'CRYPTO_MCP_WALLET_FILE',
  'CRYPTO_MCP_TRANSFER_FILE',
  ...VARIABLES.flatMap(({ paths = [] }) => paths),
];

/** A server that lacked these would be allowed more than the user intended. */
const BOUNDS = ['CRYPTO_MCP_TRANSFER_POLICY', ...VARIABLES.flatMap(({ bounds = [] }) => bounds)];

const PROXY = /^(https?|all|no)_proxy$/i;

// A URL, 32 bytes in hex or base64, and a recovery phrase. Without its "=", base64 with a "/" is a likely path.
const SECRET = /:\/\/|^((0x)?[0-9a-f]{64}|[\w+/-]{43}=|[\w+-]{43}|([a-z]+\s+){11,}[a-z]+)$/i;

function checkedPath(env: Env, name: string): string | undefined {
  const path = pathIn(env, name);
  if (!path || existsSync(path) || !SECRET.test(variable(env, name) ?? '')) return path;
  throw invalidConfig(`${name} must be a path, and looks like a URL or a key.`, 'Correct it, or unset it.');
}

/**
 * Clients pass on little of the user's environment, so the server is told where this shell's home and key are.
 * Only listed variables are carried: any other may hold a key, or a URL with one in it.
 */
export function variablesFor(env: Env, { home }: Places) {
  // Throws if the key itself was put where its path belongs.
  givenMasterKey(env);
  for (const { check } of VARIABLES) check?.(env);
  const values = [
    ['WAYBILL_HOME', checkedPath(env, 'WAYBILL_HOME') ?? home],
    // Generated master keys lie under it.
    ['XDG_CONFIG_HOME', env.XDG_CONFIG_HOME && resolve(env.XDG_CONFIG_HOME)],
    ...PATHS.map((name) => [name, checkedPath(env, name)]),
    ...BOUNDS.map((name) => [name, variable(env, name)]),
    ...Object.entries(env).filter(([name, value]) => PROXY.test(name) && !value?.includes('@')),
  ];
  const carried: Record<string, string> = Object.fromEntries(values.filter(([, value]) => value));
  const omitted = Object.keys(env).filter(
    (name) => (isSetting(name) || (PROXY.test(name) && env[name])) && !(name in carried),
  );
  return { carried, omitted: omitted.sort() };
}
