import { parse, TomlError } from 'smol-toml';
import { LIMITS } from '../core/limits.js';
import { scrub } from '../core/text.js';
import { readTextIfPresent } from '../util/files.js';
import { invalidConfig } from './invalid.js';

// Damage from pasting or from an editor, which the parser's own message does not explain.
const COMMON_MISTAKES = [
  [/\r(?!$)/, 'Its lines end in a carriage return alone. Save it with LF or CRLF.'],
  [
    /[^\S\t\r ]/,
    'That line has a no-break or other special space, as text from a web page may. Retype its spaces.',
  ],
  [/^\s*```/, 'Remove the lines of backticks that came with the example.'],
] as const;

function hintFor(text: string, error: unknown): string {
  const line = (error instanceof TomlError && text.split('\n')[error.line - 1]) || '';
  const [, hint] = COMMON_MISTAKES.find(([pattern]) => pattern.test(line)) ?? [];
  return hint ?? 'Check the quotes there: chain ids and amounts need straight double quotes.';
}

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
    throw invalidConfig(`${name} is not valid TOML${where}.`, hintFor(text, error));
  }
}

/** Undefined if there is no such file. */
export const readTomlText = (path: string): string | undefined =>
  readTextIfPresent(path, {
    bytes: LIMITS.configBytes,
    tooLong: () => invalidConfig(`${path} is larger than ${LIMITS.configBytes} bytes.`),
  });
