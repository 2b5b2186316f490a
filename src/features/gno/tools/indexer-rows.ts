import { escapeText, excerpt } from '../../../core/text.js';
import type { Presentation } from '../../../tools/tool.js';
import { envelope } from './envelope.js';
import { BUDGET, lines } from './pages.js';

/** An indexer trails its node by a block or two in good health. */
const USUAL_LAG = 5;
const VALUE_CHARS = 120;

export type Row = Record<string, string | number | boolean | undefined>;

/** Outside text for a row, or nothing if it is empty. */
export const clipped = (text: string): string | undefined => excerpt(text, VALUE_CHARS) || undefined;

/** A failed transaction can hold any text, so what is not one plain word is quoted and cannot forge a field or a row. */
const word = (value: unknown) =>
  /^[\w./:,-]+$/.test(`${value}`) ? `${value}` : escapeText(JSON.stringify(value));

const lineOf = (row: Row) =>
  Object.entries(row)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${word(value)}`))
    .join(' ');

/** How many of the first rows fit the budget. At least one does, so that paging always moves on. */
export function countFitting(rows: Row[]): number {
  let bytes = 0;
  const over = rows.findIndex((row) => {
    bytes += Buffer.byteLength(lineOf(row)) + 1;
    return bytes > BUDGET.small;
  });
  return over === -1 ? rows.length : Math.max(over, 1);
}

export const freshness = (indexer_height: number, node_height: number | undefined) => ({
  indexer_height,
  node_height,
  lagging: node_height === undefined ? undefined : node_height - indexer_height > USUAL_LAG,
});

type Freshness = ReturnType<typeof freshness>;

function freshnessNote({ indexer_height, node_height, lagging }: Freshness): string {
  const reached = `The indexer is at height ${indexer_height}`;
  if (node_height === undefined) return `${reached}. The node did not answer, so it may be behind.`;
  const both = `${reached} and the node at ${node_height}.`;
  if (lagging) return `${both} It is ${node_height - indexer_height} blocks behind, and shows nothing newer.`;
  return indexer_height - node_height > USUAL_LAG
    ? `${both} The node is behind, or the indexer follows another chain or one that was reset.`
    : both;
}

export function presentRows(
  kind: string,
  source: string,
  page: Freshness & { untrusted_rows: Row[]; next_cursor?: string },
  more: string,
): Presentation {
  const { untrusted_rows: rows, next_cursor } = page;
  const text = lines(
    envelope(kind, source, rows.map(lineOf).join('\n')),
    rows.length === 0 && (next_cursor ? 'Nothing matches so far.' : 'Nothing matches.'),
    rows.some((row) => row.inferred) &&
      "A run marked inferred quotes the realm's path, as an import does. It may not have called it.",
    next_cursor && `For ${more}, call again with cursor="${next_cursor}".`,
    freshnessNote(page),
  );
  return { text, structured: false };
}
