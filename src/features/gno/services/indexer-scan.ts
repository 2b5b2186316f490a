import * as z from 'zod';
import { Height, type Indexer, indexerFailed } from './indexer.js';

const FIRST_SPAN = 1024;
const GROWTH = 4;
/** A window that took longer does not grow, lest the next one time out. */
const QUICK_MS = 2000;

/** Both ends are included. */
export interface Range {
  from: number;
  to: number;
}

export const Placed = z.object({ block_height: Height, index: Height });
type Placed = z.infer<typeof Placed>;

export interface Search<Row extends Placed> {
  /** Selects `getTransactions(where: $where)`. */
  query: string;
  row: z.ZodType<Row>;
  where: object;
}

interface Part<Row> {
  rows: Row[];
  /** The lowest height covered so far. */
  floor: number;
}

/** Comparisons are strict, and `gt: -1` would wrap to a huge height. */
const bounds = ({ from, to }: Range) => ({
  ...(from > 0 && { gt: from - 1 }),
  ...(to < Infinity && { lt: to + 1 }),
});

async function fetchRows<Row extends Placed>(
  indexer: Indexer,
  { query, row, where }: Search<Row>,
  heights: Range,
  indexes?: Range,
) {
  const schema = z.object({ getTransactions: z.array(row).nullable() });
  // Only a height at the top level narrows the indexer's scan.
  const { data, overflow } = await indexer.ask(schema, query, {
    where: { ...where, block_height: bounds(heights), ...(indexes && { index: bounds(indexes) }) },
  });
  const rows = (data?.getTransactions ?? [])
    .filter(({ block_height }) => block_height >= heights.from && block_height <= heights.to)
    .sort((a, b) => b.block_height - a.block_height || b.index - a.index);
  return { rows, overflow };
}

/** For one block with more matches than a reply holds. Within a single block, an index can bound a query. */
async function splitBlock<Row extends Placed>(
  indexer: Indexer,
  search: Search<Row>,
  block: Range,
  { from, to }: Range,
): Promise<Row[]> {
  if (from >= to) throw indexerFailed(`a transaction in block ${block.from} is too large to read`);
  const middle = to === Infinity ? from * 2 + 64 : Math.floor((from + to) / 2);
  let found: Row[] = [];
  for (const half of [
    { from: middle + 1, to },
    { from, to: middle },
  ]) {
    const { rows, overflow } = await fetchRows(indexer, search, block, half);
    found = found.concat(overflow ? await splitBlock(indexer, search, block, half) : rows);
  }
  return found;
}

/** Newest first, in parts of whole blocks. A reply that overflowed is dropped, since it may end inside a block. */
async function* readWindow<Row extends Placed>(
  indexer: Indexer,
  search: Search<Row>,
  window: Range,
): AsyncGenerator<Part<Row>> {
  const { from, to } = window;
  const { rows, overflow } = await fetchRows(indexer, search, window);
  if (!overflow) yield { rows, floor: from };
  else if (from === to)
    yield { rows: await splitBlock(indexer, search, window, { from: 0, to: Infinity }), floor: from };
  else {
    const middle = Math.floor((from + to) / 2);
    yield* readWindow(indexer, search, { from: middle + 1, to });
    yield* readWindow(indexer, search, { from, to: middle });
  }
}

/** Newest first, in ever wider windows, so that a reader who stops early has cost the indexer little. */
export async function* scan<Row extends Placed>(
  indexer: Indexer,
  search: Search<Row>,
  range: Range,
): AsyncGenerator<Part<Row>> {
  for (let to = range.to, span = FIRST_SPAN; to >= range.from; ) {
    const [from, started] = [Math.max(range.from, to - span + 1), performance.now()];
    yield* readWindow(indexer, search, { from, to });
    if (performance.now() - started < QUICK_MS) span *= GROWTH;
    to = from - 1;
  }
}
