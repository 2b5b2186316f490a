import { parse, TomlError } from 'smol-toml';
import { readTextIfPresent } from '../core/files.js';
import { LIMITS } from '../core/limits.js';
import { scrub } from '../core/text.js';
import { invalidConfig } from './invalid.js';

export function parseToml(text: string, name: string) {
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

/** Undefined if there is no such file. */
export const readTomlText = (path: string): string | undefined =>
  readTextIfPresent(path, {
    bytes: LIMITS.configBytes,
    tooLong: () => invalidConfig(`${path} is larger than ${LIMITS.configBytes} bytes.`),
  });
