import { readSync } from 'node:fs';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import type { StoredLine } from '../core/store.js';

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const BOM = Buffer.from('\ufeff');
const ENDING = Buffer.of(NEWLINE);
const CHUNK_BYTES = 256 * 1024;
const LINE_START = '{"v":';

export const joinLines = (lines: readonly Uint8Array[]): Buffer =>
  Buffer.concat(lines.flatMap((line) => [line, ENDING]));

export function readRange(fd: number, from: number, to: number): Buffer {
  const buffer = Buffer.allocUnsafe(to - from);
  return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, from));
}

const withoutBom = (bytes: Buffer): Buffer =>
  bytes.subarray(0, BOM.length).equals(BOM) ? bytes.subarray(BOM.length) : bytes;

/** The position after the last line ending. */
export function endOfWholeLines(fd: number, size: number): number {
  for (let to = size, span = 1; to > 0; to -= span, span = CHUNK_BYTES) {
    const from = Math.max(to - span, 0);
    const index = readRange(fd, from, to).lastIndexOf(NEWLINE);
    if (index >= 0) return from + index + 1;
  }
  return 0;
}

/** Refuses another program's file before its content can be mistaken for a torn line. */
export function assertJournalFormat(fd: number, path: string): void {
  const start = withoutBom(readRange(fd, 0, 4096)).toString();
  // A crash can leave zeros where the first line was to be. The hash chain reports any later damage.
  const isOurs = start.startsWith(LINE_START) || LINE_START.startsWith(start);
  if (isOurs || /^\0+$|"prev":"[0-9a-f]{64}"/.test(start)) return;
  throw new WaybillError('foreign_format', {
    message: `${path} is not a Waybill journal in UTF-8. If it is mcp-wallet's transfer file, that format cannot be read.`,
    hint: 'It was left untouched. Let its transfers finish under the old server, then name a new file.',
  });
}

/** Hashes cover a line's content, so a copy that gained a BOM or CRLF endings reads as the original. */
export async function* readLines(fd: number, from: number, to: number): AsyncGenerator<StoredLine[]> {
  let rest: Buffer = Buffer.alloc(0);
  for (let position = from; position < to; ) {
    const chunk = readRange(fd, position, Math.min(position + CHUNK_BYTES, to));
    if (chunk.length === 0) return;
    const base = position - rest.length;
    const buffer = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    position += chunk.length;
    const lines: StoredLine[] = [];
    let start = 0;
    for (let index = buffer.indexOf(NEWLINE); index >= 0; index = buffer.indexOf(NEWLINE, start)) {
      const bytes = buffer.subarray(start, buffer[index - 1] === RETURN ? index - 1 : index);
      lines.push({ bytes: base + start === 0 ? withoutBom(bytes) : bytes, end: base + index + 1 });
      start = index + 1;
    }
    rest = buffer.subarray(start);
    if (rest.length > LIMITS.journalLineBytes) {
      // No entry is this long, so its first bytes are enough for the reader to refuse it.
      yield [...lines, { bytes: rest.subarray(0, 16), end: position }];
      return;
    }
    yield lines;
    if (position < to) await yieldToEvents();
  }
}
