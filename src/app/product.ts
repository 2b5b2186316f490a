import * as z from 'zod';
import { storedTraitsOf } from '../chains/stored-rules.js';
import { traitsOf } from '../chains/traits.js';
import { Home } from '../config/home.js';
import type { Env } from '../config/invalid.js';
import type { Places } from '../config/places.js';
import { ConfigFile } from '../config/schema.js';
import { type Settings, sharedSettings } from '../config/settings.js';
import type { ChainDriver } from '../core/driver.js';
import { ERROR_CODES, type ErrorClass, type ErrorTable } from '../core/error-codes.js';
import type { WaybillError } from '../core/errors.js';
import type { Registry } from '../engine/index.js';
import { CHANGE } from '../engine/index.js';
import type { Feature } from '../features/feature.js';
import { FEATURE_LIST } from './features.js';

export const FEATURES: readonly Feature[] = FEATURE_LIST;

export const REGISTRY: Registry = {
  kinds: new Map([...FEATURES.flatMap(({ kinds }) => kinds), CHANGE].map((kind) => [kind.name, kind])),
  traitsOf,
  storedTraitsOf,
  routerOf: (chain) => FEATURES.map(({ routerOf }) => routerOf?.(chain)).find(Boolean),
};

const FEATURE_ERRORS = FEATURES.map(({ errors }) => errors);
export const ALL_ERROR_CODES: ErrorTable = Object.assign({}, ERROR_CODES, ...FEATURE_ERRORS);

export const classOf = ({ code }: WaybillError): ErrorClass => ALL_ERROR_CODES[code]?.[0] ?? 'failed';

const SECTIONS = FEATURES.flatMap(({ settings }) => settings ?? []);

export const CONFIG_SCHEMA: z.ZodType<ConfigFile> = z.strictObject({
  ...Object.fromEntries(SECTIONS.flatMap(({ tables }) => Object.entries(tables))),
  ...ConfigFile.shape,
});

export function settingsFrom(config: ConfigFile, env: Env): Settings {
  const shared = sharedSettings(config, env);
  return Object.assign({}, shared, ...SECTIONS.map(({ read }) => read(config, env, shared)));
}

const PREFIXES = ['WAYBILL_', 'CRYPTO_MCP_', ...FEATURES.flatMap(({ variables }) => variables?.prefix ?? [])];

/** Whether a variable's name has a prefix that Waybill reads. */
export const isSetting = (name: string): boolean => PREFIXES.some((prefix) => name.startsWith(prefix));

export const newHome = (env: Env, report: (message: string) => void, places?: Places): Home =>
  new Home({ registry: REGISTRY, configSchema: CONFIG_SCHEMA, settingsFrom }, env, report, places);

export const otherDrivers = async (home: Home, usedChains: readonly string[]): Promise<ChainDriver[]> =>
  (await Promise.all(FEATURES.map(({ drivers }) => drivers?.(home, usedChains) ?? []))).flat();
