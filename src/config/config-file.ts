import { statSync } from 'node:fs';
import { parse, TomlError } from 'smol-toml';
import { readTextIfPresent } from '../core/files.js';
import { assertNotNewer } from '../core/format.js';
import { LIMITS } from '../core/limits.js';
import { scrub } from '../core/text.js';
import { describeIssue } from '../core/validation.js';
import { invalidConfig } from './invalid.js';
import { CONFIG_VERSION, ConfigFile } from './schema.js';

function parseToml(text: string, name: string) {
  if (text.includes('\0'))
    throw invalidConfig(`${name} is not UTF-8 text. It may have been saved as UTF-16.`, 'Save it as UTF-8.');
  try {
    return parse(text);
  } catch (error) {
    // The rest of the parser's message quotes the file, whose URLs may hold keys.
    const where =
      error instanceof TomlError
        ? ` at line ${error.line}, column ${error.column}: ${scrub(error.message.split('\n')[0] ?? '')}`
        : '';
    throw invalidConfig(
      `${name} is not valid TOML${where}.`,
      'Check the quotes there: chain ids and amounts need straight double quotes.',
    );
  }
}

export function parseConfig(text: string, name: string): ConfigFile {
  const table = parseToml(text, name);
  assertNotNewer(name, table.version, CONFIG_VERSION);
  const config = ConfigFile.safeParse(table);
  if (!config.success) throw invalidConfig(`In ${name}, ${describeIssue(config.error)}.`);
  return config.data;
}

/** Undefined if there is no such file. */
export function readConfigFile(path: string): ConfigFile | undefined {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > LIMITS.configBytes) {
    throw invalidConfig(`${path} is larger than ${LIMITS.configBytes} bytes.`);
  }
  const text = readTextIfPresent(path);
  return text === undefined ? undefined : parseConfig(text, path);
}
