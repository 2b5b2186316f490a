import type { Readable } from 'node:stream';
import { invalidArgument } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';

function bounded(text: string): string {
  if (Buffer.byteLength(text) <= LIMITS.secretBytes) return text;
  throw invalidArgument(
    `A secret on standard input is longer than ${LIMITS.secretBytes} bytes.`,
    'Give only the secret.',
  );
}

export async function readWhole(input: Readable): Promise<string> {
  let text = '';
  for await (const chunk of input.setEncoding('utf8')) text = bounded(text + chunk);
  return text;
}

/** Node's own reader would keep a line that never ends. */
export async function* readLines(input: Readable): AsyncGenerator<string, undefined> {
  const clean = (line: string) => bounded(line).replace(/^\ufeff|\r$/g, '');
  let rest = '';
  for await (const chunk of input.setEncoding('utf8')) {
    const lines = (bounded(rest) + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) yield clean(line);
  }
  if (rest !== '') yield clean(rest);
}
