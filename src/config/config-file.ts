import type * as z from 'zod';
import { assertNotNewer } from '../core/format.js';
import { describeIssue } from '../core/validation.js';
import { invalidConfig } from './invalid.js';
import { CONFIG_VERSION, type ConfigFile } from './schema.js';
import { parseToml, readTomlText } from './toml.js';

export function parseConfig(text: string, name: string, schema: z.ZodType<ConfigFile>): ConfigFile {
  const table = parseToml(text, name);
  assertNotNewer(name, table.version, CONFIG_VERSION);
  const config = schema.safeParse(table);
  if (!config.success) throw invalidConfig(`In ${name}, ${describeIssue(config.error)}.`);
  return config.data;
}

/** Undefined if there is no such file. */
export function readConfigFile(path: string, schema: z.ZodType<ConfigFile>): ConfigFile | undefined {
  const text = readTomlText(path);
  return text === undefined ? undefined : parseConfig(text, path, schema);
}
