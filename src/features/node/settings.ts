import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { type Env, invalidConfig, variable } from '../../config/invalid.js';
import { withHome } from '../../config/places.js';
import { urlOf } from '../../config/schema.js';
import { defineSettings } from '../../config/settings.js';
import { systemCode } from '../../core/errors.js';
import { namesLoopback } from '../../util/addresses.js';
import { readTextIfPresent } from '../../util/files.js';
import { secretsOf } from '../../util/url-secrets.js';
import { CheckId, DEFAULT_CHECKS } from './gate/checks.js';
import { CITRATE } from './reader/types.js';
import type { CoreConfig } from './services/citrate-core.js';
import type { FaucetConfig } from './services/citrate-faucet.js';
import type { KuboConfig } from './services/kubo.js';

const CITRATE_FAUCET = { url: 'https://faucet.citrate.ai', chain: CITRATE };
const DEFAULT_PIN_TIMEOUT_SECONDS = 60;
const TOKEN_FILE_BYTES = 1024;

const Text = z.string().trim().min(1);
const PinTimeout = z.number().positive().max(3600);

const Tenant = z
  .string()
  .regex(
    /^[a-z][a-z0-9_-]{0,63}$/,
    'must be a lower-case letter and up to 63 more, digits, dashes or underscores',
  );

const TABLES = {
  gate: z.strictObject({ required: z.array(CheckId).min(1) }).optional(),
  ipfs: z.strictObject({ api_url: Text.optional(), pin_timeout_seconds: PinTimeout.optional() }).optional(),
  faucet: z.strictObject({ url: Text.optional() }).optional(),
  memory: z.strictObject({ shared: z.record(Tenant, Text) }).optional(),
  core: z.strictObject({ url: Text, token_file: Text }).optional(),
};

type Tables = z.infer<z.ZodObject<typeof TABLES>>;

export interface ServiceSettings {
  kubo?: KuboConfig;
  /** With a `chain`, it serves no other. */
  faucet: FaucetConfig & { chain?: string };
  /** It has no `token` while its file holds none. */
  core?: Pick<CoreConfig, 'url'> & { token?: string; tokenFile: string };
  /** Folders by the tenant that they are searched as. */
  shared: Record<string, string>;
}

/** A URL that Citrate takes from a variable, and `config.toml` may give too. */
function statedUrl(env: Env, name: string, key: string, configured: string | undefined) {
  const fromEnv = variable(env, name);
  const [first, second] = [fromEnv && urlOf(name, fromEnv), configured && urlOf(key, configured)];
  if (first && second && first.href !== second.href)
    throw invalidConfig(`${name} and ${key} differ.`, 'Remove one of them.');
  const url = first || second;
  return url ? { url, secrets: secretsOf(url) } : undefined;
}

/** A server's working folder is whatever its client chose, so a relative path could mean anything. */
function pathOf(key: string, text: string): string {
  const path = withHome(text);
  if (isAbsolute(path)) return path;
  throw invalidConfig(`${key} is not an absolute path.`, 'Begin it with / or ~/.');
}

function faucetFrom(config: Tables, env: Env): ServiceSettings['faucet'] {
  const stated = statedUrl(env, 'CITRATE_FAUCET_URL', 'faucet.url', config.faucet?.url);
  if (!stated) return { url: new URL(CITRATE_FAUCET.url), secrets: [], chain: CITRATE_FAUCET.chain };
  if (stated.url.protocol === 'https:' || namesLoopback(stated.url)) return stated;
  throw invalidConfig("The faucet's URL must be https, or http on this machine.");
}

function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}

function tokenIn(file: string): string | undefined {
  const stats = statSync(file);
  if (!stats.isFile() || stats.size > TOKEN_FILE_BYTES) return undefined;
  return /^cnmcp_[0-9a-f]{64}$/.exec(readTextIfPresent(file)?.trim() ?? '')?.[0];
}

function coreFrom(section: NonNullable<Tables['core']>): ServiceSettings['core'] {
  const url = urlOf('core.url', section.url);
  if (url.protocol !== 'http:' || !namesLoopback(url) || url.username || url.password)
    throw invalidConfig('core.url must be http on 127.0.0.1, localhost or [::1], with no user or password.');
  const tokenFile = pathOf('core.token_file', section.token_file);
  return { url, token: ifReadable(() => tokenIn(tokenFile)), tokenFile };
}

function sharedFolder([tenant, text]: [string, string]): [string, string] {
  const key = `memory.shared.${tenant}`;
  if (tenant === 'personal')
    throw invalidConfig(`${key} is refused: personal memory is never shared.`, 'Remove it, or rename it.');
  return [tenant, pathOf(key, text)];
}

function serviceSettings(config: Tables, env: Env): ServiceSettings {
  const kubo = statedUrl(env, 'CITRATE_KUBO_API', 'ipfs.api_url', config.ipfs?.api_url);
  const timeoutMs = (config.ipfs?.pin_timeout_seconds ?? DEFAULT_PIN_TIMEOUT_SECONDS) * 1000;
  return {
    kubo: kubo && { ...kubo, timeoutMs },
    faucet: faucetFrom(config, env),
    core: config.core && coreFrom(config.core),
    shared: Object.fromEntries(Object.entries(config.memory?.shared ?? {}).map(sharedFolder)),
  };
}

export const nodeSettings = defineSettings({
  tables: TABLES,
  read: (config, env) => ({
    services: serviceSettings(config, env),
    requiredChecks: [...new Set(config.gate?.required ?? DEFAULT_CHECKS)],
  }),
});

/** Only for a server of the `node` toolset: a disk that is not mounted must not hold up payments. */
export function assertServiceFiles({ core, shared }: ServiceSettings): void {
  if (core && !core.token) {
    throw invalidConfig(
      'core.token_file is not a readable file that holds a connect token of Citrate Core.',
      'Save the token there alone, as UTF-8: cnmcp_ and 64 hex digits.',
    );
  }
  for (const [tenant, folder] of Object.entries(shared)) {
    if (!ifReadable(() => statSync(folder).isDirectory()))
      throw invalidConfig(`memory.shared.${tenant} is not a folder.`, 'Correct the path, or remove it.');
  }
}

declare module '../../config/settings.js' {
  interface Settings {
    services: ServiceSettings;
    requiredChecks: readonly CheckId[];
  }
}
