import * as z from 'zod';
import type { Profile } from '../../config/gno/profile.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import { parseJson } from '../../core/json.js';
import { Indexer } from '../../services/indexer.js';
import { findHistory, findRealms, type Position } from '../../services/indexer-searches.js';
import { trustOf } from '../../services/outbound-policy.js';
import type { Context } from '../operation.js';
import { gnoOf } from './context.js';
import { clipped, countFitting, freshness, presentRows } from './indexer-rows.js';
import { cursorSchema, orEmpty } from './pages.js';
import { RealmPath } from './paths.js';
import { nodeStatus } from './status.js';
import { defineGnoTool, LOOKS } from './tool.js';

/** About as many as the budget can hold. */
const MOST_ROWS = 40;
const REALMS = 'gno.land/r/';

const hasIndexer = (profile: Profile) => Boolean(profile.indexerUrl);

const common = {
  annotations: LOOKS,
  errors: ['unknown_profile', 'indexer_failed', 'url_forbidden'],
  profiles: { accepts: hasIndexer, gated: true },
} as const;

async function connect(context: Context, profile: Profile) {
  if (!profile.indexerUrl) {
    throw new WaybillError('unknown_profile', {
      message: `Profile "${profile.name}" has no indexer.`,
      hint: 'Name a profile for which gno_profile_list shows a tx_indexer_url, or add one with gno_profile_add.',
    });
  }
  const indexer = new Indexer(profile.indexerUrl, { trust: trustOf(profile.source), signal: context.signal });
  const [latest, node] = await Promise.all([indexer.latestHeight(), nodeStatus(gnoOf(context), profile)]);
  return { indexer, latest, heights: freshness(latest, node.height) };
}

/** The first paragraph of each package's comment. The list stands without them. */
async function descriptions(context: Context, profile: Profile, paths: string[]) {
  const Doc = z.object({ package_doc: z.string() });
  const answers = await gnoOf(context)
    .query(profile, (node) => Promise.all(paths.map((path) => node.query('vm/qdoc', path))))
    .catch((error: unknown) => {
      if (hasCode(error, 'chain_unreachable')) return [];
      throw error;
    });
  return answers.map(({ data }) => {
    const doc = Doc.safeParse(parseJson(data.toString())).data?.package_doc ?? '';
    return clipped((doc.trim().split('\n\n')[0] ?? '').replace(/\s+/g, ' '));
  });
}

const Unsupported = z.string().max(256).optional().describe('Refused: the chain records no such thing.');

export const gnoList = defineGnoTool({
  ...common,
  name: 'gno_list',
  description:
    "List the realms that the indexer has seen deployed, by path, with each one's creator, height and package comment, 4 KiB a page.",
  input: {
    namespace: orEmpty(/^@?[a-z0-9_./-]+$/, 'must be the start of a path').describe(
      'A prefix of what follows gno.land/r/, such as "demo/". Default: every realm.',
    ),
    tag: Unsupported,
    category: Unsupported,
    cursor: cursorSchema(/^gno\.land\/r\/\S*$/),
  },
  errors: [...common.errors, 'filter_unsupported'],
  async run(context, profile, { namespace = '', cursor = '', ...input }) {
    if (input.tag || input.category) {
      throw new WaybillError('filter_unsupported', {
        message: 'gno.land records no tags or categories.',
        hint: 'Filter by `namespace`, and read the descriptions.',
      });
    }
    const { indexer, latest, heights } = await connect(context, profile);
    const prefix = REALMS + namespace.replace(/^gno\.land\/r(\/|$)/, '').replace(/^@([^/]*)\/?/, '$1/');
    const realms = (await findRealms(indexer, prefix, latest)).filter(
      ({ path }) => path > cursor && RealmPath.safeParse(path).success,
    );
    const first = realms.slice(0, MOST_ROWS);
    const paths = heights.node_height === undefined ? [] : first.map(({ path }) => path);
    const described = await descriptions(context, profile, paths);
    const rows = first.map((realm, at) => ({
      ...realm,
      creator: clipped(realm.creator),
      description: described[at],
    }));
    const shown = rows.slice(0, countFitting(rows));
    return {
      profile: profile.name,
      namespace,
      untrusted_rows: shown,
      next_cursor: shown.length < realms.length ? shown.at(-1)?.path : undefined,
      ...heights,
    };
  },
  present: (page) => presentRows('realms', page.namespace || 'catalog', page, 'more'),
});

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
  if (since > until) {
    throw new WaybillError('invalid_arguments', { message: 'since: is after `until`.', hint: 'Swap them.' });
  }
  const { indexer, latest, heights } = await connect(context, profile);
  const from = input.since ? (await indexer.heightsAround(since, latest)).before + 1 : 0;
  const to = input.until ? (await indexer.heightsAround(until + 1, latest)).after - 1 : latest;
  const { entries, rest } = await findHistory(indexer, {
    realm: input.realm,
    deploys,
    heights: { from, to },
    before: input.cursor ? (input.cursor.split('-').map(Number) as Position) : undefined,
    most: MOST_ROWS,
  });
  const times = await indexer.times(entries.map(({ position: [height] }) => height));
  // Where the indexer lacks blocks, the range of heights is wider than the range of times.
  const timely = entries.filter(({ position: [height] }) => {
    const time = times.get(height);
    return time === undefined || (time >= since && time <= until);
  });
  const rows = timely.map(({ position: [height, , message], ...entry }) => {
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
    next_cursor: (count < rows.length ? timely[count - 1]?.position : rest)?.join('-'),
    ...heights,
  };
}

export const gnoHistory = defineGnoTool({
  ...common,
  name: 'gno_history',
  description:
    "List a realm's deploys and calls, failed ones too, and the scripts that import it: one message a line, oldest first. The first page holds the newest 4 KiB, and its cursor leads back in time. Calls that come through another realm are not shown.",
  input: HistoryInput,
  run: (context, profile, input) => history(context, profile, input, true),
  present: (page) => presentRows('history', page.realm, page, 'older entries'),
});

export const gnoActivity = defineGnoTool({
  ...common,
  name: 'gno_activity',
  description:
    "List a realm's calls and the scripts that import it, between two times if they are given. It is gno_history without deploys, and is paged in the same way.",
  input: ActivityInput,
  run: (context, profile, input) => history(context, profile, input, false),
  present: (page) => presentRows('activity', page.realm, page, 'older entries'),
});
