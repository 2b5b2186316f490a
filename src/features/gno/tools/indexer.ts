import { gnoHint } from '../../../chains/gno/errors.js';
import { WaybillError } from '../../../core/errors.js';
import { escapeText, excerpt } from '../../../core/text.js';
import { READS_WORLD } from '../../../tools/annotations.js';
import type { Context, Presentation } from '../../../tools/tool.js';
import { trustOf } from '../../../util/url-policy.js';
import { gnoOf } from '../context.js';
import type { Profile } from '../profiles/profile.js';
import { Indexer } from '../services/indexer.js';
import { envelope } from './envelope.js';
import { BUDGET, lines } from './pages.js';
import { nodeStatus } from './status.js';

/** About as many as fit in a page. */
export const MAX_ROWS = 40;
/** A healthy indexer trails its node by a block or two. */
const USUAL_LAG = 5;
const VALUE_CHARS = 120;

export const INDEXER_TOOL = {
  annotations: READS_WORLD,
  connectTokens: 'all',
  errors: ['unknown_profile', 'indexer_failed', 'url_forbidden'],
  profiles: { accepts: (profile: Profile) => Boolean(profile.indexerUrl), hiddenIfNone: true },
} as const;

export async function openIndexer(context: Context, profile: Profile) {
  if (!profile.indexerUrl) {
    throw new WaybillError('unknown_profile', {
      message: `Profile "${profile.name}" has no indexer.`,
      hint: gnoHint`Name a profile for which ${'gno_profile_list'} shows a tx_indexer_url, or add one with ${'gno_profile_add'}.`,
    });
  }
  const indexer = new Indexer(profile.indexerUrl, { trust: trustOf(profile.source), signal: context.signal });
  const [latest, node] = await Promise.all([indexer.latestHeight(), nodeStatus(gnoOf(context), profile)]);
  return { indexer, latest, heights: freshness(latest, node.height) };
}

type Row = Record<string, string | number | boolean | undefined>;

/** Outside text for a row, or nothing if it is empty. */
export const clipped = (text: string): string | undefined => excerpt(text, VALUE_CHARS) || undefined;

/** A failed transaction can hold any text, so what is not one plain word is quoted and cannot forge a field or a row. */
const quoteIfNeeded = (value: unknown) =>
  /^[\w./:,-]+$/.test(`${value}`) ? `${value}` : escapeText(JSON.stringify(value));

const lineOf = (row: Row) =>
  Object.entries(row)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${quoteIfNeeded(value)}`))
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

const freshness = (indexer_height: number, node_height: number | undefined) => ({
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
