import * as z from 'zod';
import { invalidArgument } from '../../../core/errors.js';
import type { Context } from '../../../tools/tool.js';
import type { Profile } from '../profiles/profile.js';
import { findHistory, type Position } from '../services/indexer-searches.js';
import { clipped, countFitting, INDEXER_TOOL, MAX_ROWS, openIndexer, presentRows } from './indexer.js';
import { cursorSchema } from './pages.js';
import { defineGnoTool, RealmPath } from './tool.js';

const Rfc3339 = z.iso.datetime({ offset: true });
const Time = z
  .string()
  .refine(
    (text) => text === '' || Rfc3339.safeParse(text).success,
    'must be an RFC 3339 time, such as 2026-01-31T12:00:00Z',
  )
  .optional();

const HistoryInput = {
  realm: RealmPath.describe('Such as gno.land/r/gnoland/blog.'),
  cursor: cursorSchema(/^\d{1,10}-\d{1,9}-\d{1,9}$/),
};

const ActivityInput = {
  ...HistoryInput,
  since: Time.describe('The earliest block time, in RFC 3339, included.'),
  until: Time.describe('The latest block time, in RFC 3339, included.'),
};
type ActivityInput = z.output<z.ZodObject<typeof ActivityInput>>;

/** The newest page comes first, and reads oldest first. */
async function history(context: Context, profile: Profile, input: ActivityInput, deploys: boolean) {
  const since = input.since ? Date.parse(input.since) : -Infinity;
  const until = input.until ? Date.parse(input.until) : Infinity;
  if (since > until) throw invalidArgument('since: is after `until`.', 'Swap them.');
  const { indexer, latest, heights } = await openIndexer(context, profile);
  const from = input.since ? (await indexer.heightsAround(since, latest)).before + 1 : 0;
  const to = input.until ? (await indexer.heightsAround(until + 1, latest)).after - 1 : latest;
  const { entries, rest } = await findHistory(indexer, {
    realm: input.realm,
    deploys,
    heights: { from, to },
    before: input.cursor ? (input.cursor.split('-').map(Number) as Position) : undefined,
    limit: MAX_ROWS,
  });
  const times = await indexer.times(entries.map(({ position: [height] }) => height));
  // Where the indexer lacks blocks, the range of heights is wider than the range of times.
  const inRange = entries.filter(({ position: [height] }) => {
    const time = times.get(height);
    return time === undefined || (time >= since && time <= until);
  });
  const rows = inRange.map(({ position: [height, , message], ...entry }) => {
    const time = times.get(height);
    return {
      height,
      time: time === undefined ? undefined : new Date(time).toISOString(),
      hash: entry.hash,
      message,
      kind: entry.kind,
      caller: clipped(entry.caller),
      func: clipped(entry.func),
      send: clipped(entry.send),
      success: entry.success,
      error: entry.success ? undefined : clipped(entry.error),
      inferred: entry.inferred || undefined,
    };
  });
  const count = countFitting(rows);
  return {
    profile: profile.name,
    realm: input.realm,
    untrusted_rows: rows.slice(0, count).reverse(),
    next_cursor: (count < rows.length ? inRange[count - 1]?.position : rest)?.join('-'),
    ...heights,
  };
}

export const gnoHistory = defineGnoTool({
  ...INDEXER_TOOL,
  name: 'gno_history',
  description:
    "List a realm's deploys and calls, failed ones too, and the scripts that import it: one message a line, oldest first. The first page holds the newest 4 KiB, and its cursor leads back in time. Calls that come through another realm are not shown.",
  input: HistoryInput,
  run: (context, profile, input) => history(context, profile, input, true),
  present: (page) => presentRows('history', page.realm, page, 'older entries'),
});

export const gnoActivity = defineGnoTool({
  ...INDEXER_TOOL,
  name: 'gno_activity',
  description:
    "List a realm's calls and the scripts that import it, between two times if they are given. It is gno_history without deploys, and is paged in the same way.",
  input: ActivityInput,
  run: (context, profile, input) => history(context, profile, input, false),
  present: (page) => presentRows('activity', page.realm, page, 'older entries'),
});
