import * as z from 'zod';
import { sha256 } from '../../../core/digest.js';
import { invalidArgument } from '../../../core/errors.js';
import type { Presentation } from '../../../tools/tool.js';
import { envelope } from './envelope.js';

/** gnomcp's page sizes, in bytes of body. */
export const BUDGET = { document: 65_536, small: 4096 } as const;

const NEWLINE = 0x0a;

/** gnomcp takes an empty argument for one that was left out. */
export const orEmpty = (pattern: RegExp, rule: string) =>
  z
    .string()
    .max(256)
    .refine((text) => text === '' || pattern.test(text), rule)
    .optional();

export const cursorSchema = (pattern: RegExp) =>
  orEmpty(pattern, 'is not a cursor that this tool gave').describe(
    'From the page before. Keep the other arguments the same.',
  );

/** A byte offset, and a digest of the text that it points into. */
export const Cursor = cursorSchema(/^\d{1,9}-[0-9a-f]{8}$/);

interface Page {
  untrusted_text: string;
  offset: number;
  total_bytes: number;
  next_cursor?: string;
  /** The text is no longer the one that the cursor was made for. */
  changed?: true;
}

const isContinuation = (byte = 0) => (byte & 0xc0) === 0x80;

function endOfPage(bytes: Buffer, start: number, budget: number, separator: number): number {
  let end = start + budget;
  if (end >= bytes.length) return bytes.length;
  const afterSeparator = bytes.lastIndexOf(separator, end - 1) + 1;
  if (afterSeparator > start + budget / 2) return afterSeparator;
  while (isContinuation(bytes[end])) end--;
  return end;
}

/** Pages end after a separator where they can, and joined they are the text exactly. */
export function pageOf(text: string, budget: number, cursor?: string, separator = NEWLINE): Page {
  const bytes = Buffer.from(text);
  const digest = sha256(bytes).slice(0, 8);
  const [from, madeFor] = cursor ? cursor.split('-') : ['0', digest];
  let offset = Number(from);
  if (offset > 0 && offset >= bytes.length) {
    throw invalidArgument(
      'cursor: points past the end, so the content has changed or the cursor is from another call.',
      'Start again without a cursor.',
    );
  }
  while (isContinuation(bytes[offset])) offset--;
  const end = endOfPage(bytes, offset, budget, separator);
  return {
    untrusted_text: bytes.toString('utf8', offset, end),
    offset,
    total_bytes: bytes.length,
    ...(end < bytes.length && { next_cursor: `${end}-${digest}` }),
    // Not an error: a page that shows the time would never get past its first part.
    ...(madeFor !== digest && { changed: true }),
  };
}

export const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n');

/** Empty if the text fits in one page. */
export function pageNote(page: Page & { gnoweb_url?: string }): string {
  const { offset, total_bytes, next_cursor, gnoweb_url } = page;
  const span = `Bytes ${offset + 1} to ${offset + Buffer.byteLength(page.untrusted_text)} of ${total_bytes}.`;
  return lines(
    page.changed && 'The content has changed since the page before, so the pages may not join up.',
    next_cursor ? `${span} For more, call again with cursor="${next_cursor}".` : offset > 0 && span,
    next_cursor && gnoweb_url && `A person can see all of it at ${gnoweb_url}`,
  );
}

/** Our own notes follow the envelope, where its body cannot forge them. */
export function presentPage(kind: string, source: string, page: Page, note?: string | false): Presentation {
  return {
    text: lines(envelope(kind, source, page.untrusted_text), pageNote(page), note),
    structured: false,
  };
}
