import * as z from 'zod';
import { Height, type Indexer, indexerFailed } from './indexer.js';

const FIRST_SPAN = 1024;
const GROWTH = 4;
/** After a slower query the window stops growing, so that the next one does not time out. */
const QUICK_MS = 2000;

/** Both ends are included. */
export interface Range {
  from: number;
  to: number;
}

export const Located = z.object({ block_height: Height, index: Height });
type Located = z.infer<typeof Located>;

interface Search<Row extends Located> {
  indexer: Indexer;
  /** Selects `getTransactions(where: $where)`. */
  query: string;
  row: z.ZodType<Row>;
  where: object;
}

/** `floor` is the lowest height covered so far. */
type Parts<Row> = AsyncGenerator<{ rows: Row[]; floor: number }>;

/** Comparisons are strict, and `gt: -1` would wrap to a huge height. */
const bounds = ({ from, to }: Range) => ({
  ...(from > 0 && { gt: from - 1 }),
  ...(to < Infinity && { lt: to + 1 }),
});

async function fetchRows<Row extends Located>(search: Search<Row>, heights: Range, indexes?: Range) {
  const { indexer, query, row, where } = search;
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
async function splitBlock<Row extends Located>(search: Search<Row>, block: Range, { from, to }: Range) {
  if (from >= to) throw indexerFailed(`a transaction in block ${block.from} is too large to read`);
  const middle = to === Infinity ? from * 2 + 64 : Math.floor((from + to) / 2);
  let found: Row[] = [];
  for (const half of [
    { from: middle + 1, to },
    { from, to: middle },
  ]) {
    const { rows, overflow } = await fetchRows(search, block, half);
    found = found.concat(overflow ? await splitBlock(search, block, half) : rows);
  }
  return found;
}

/** Newest first, in parts of whole blocks. A reply that overflowed is dropped, since it may end inside a block. */
async function* readWindow<Row extends Located>(search: Search<Row>, window: Range): Parts<Row> {
  const { from, to } = window;
  const { rows, overflow } = await fetchRows(search, window);
  if (!overflow) yield { rows, floor: from };
  else if (from === to)
    yield { rows: await splitBlock(search, window, { from: 0, to: Infinity }), floor: from };
  else {
    const middle = Math.floor((from + to) / 2);
    yield* readWindow(search, { from: middle + 1, to });
    yield* readWindow(search, { from, to: middle });
  }
}

/** Newest first, in ever wider windows, so that a reader who stops early has cost the indexer little. */
export async function* scan<Row extends Located>(search: Search<Row>, range: Range): Parts<Row> {
  for (let to = range.to, span = FIRST_SPAN; to >= range.from; ) {
    const [from, started] = [Math.max(range.from, to - span + 1), performance.now()];
    yield* readWindow(search, { from, to });
    if (performance.now() - started < QUICK_MS) span *= GROWTH;
    to = from - 1;
  }
}
