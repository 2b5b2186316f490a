import * as z from 'zod';
import type { Profile } from '../../config/gno/profile.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import { parseJson } from '../../core/json.js';
import { findRealms } from '../../services/indexer-searches.js';
import type { Context } from '../operation.js';
import { gnoOf } from './context.js';
import { common, connect, MOST_ROWS } from './indexer.js';
import { clipped, countFitting, presentRows } from './indexer-rows.js';
import { cursorSchema, orEmpty } from './pages.js';
import { RealmPath } from './paths.js';
import { defineGnoTool } from './tool.js';

const REALMS = 'gno.land/r/';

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
