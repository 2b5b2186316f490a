import * as z from 'zod';
import type { GnoClient } from '../../../chains/gno/client.js';
import { hasCode, WaybillError } from '../../../core/errors.js';
import { parseJson } from '../../../core/json.js';
import type { Context } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import type { Profile } from '../profiles/profile.js';
import { findRealms } from '../services/indexer-searches.js';
import { clipped, countFitting, INDEXER_TOOL, MAX_ROWS, openIndexer, presentRows } from './indexer.js';
import { cursorSchema, orEmpty } from './pages.js';
import { defineGnoTool, optionalString, RealmPath } from './tool.js';

const REALMS = 'gno.land/r/';

const Doc = z.object({ package_doc: z.string() });

/** An indexer lists a parked realm as if it were live. The description is the first paragraph of the package's comment. */
async function describe(node: GnoClient, path: string) {
  const [{ data }, found] = await Promise.all([node.query('vm/qdoc', path), node.packageStatus(path)]);
  const doc = Doc.safeParse(parseJson(data.toString())).data?.package_doc ?? '';
  return {
    status: found?.status,
    description: clipped((doc.trim().split('\n\n')[0] ?? '').replace(/\s+/g, ' ')),
  };
}

/** If the node does not answer, the list is returned without descriptions. */
const descriptions = (context: Context, profile: Profile, paths: string[]) =>
  gnoOf(context)
    .query(profile, (node) => Promise.all(paths.map((path) => describe(node, path))))
    .catch((error: unknown) => {
      if (hasCode(error, 'chain_unreachable')) return [];
      throw error;
    });

const Unsupported = optionalString(256).describe('Refused: the chain records no such thing.');

export const gnoList = defineGnoTool({
  ...INDEXER_TOOL,
  name: 'gno_list',
  description:
    "List the realms that the indexer has seen deployed, by path, with each one's creator, height, status and package comment, 4 KiB a page.",
  input: {
    namespace: orEmpty(/^@?[a-z0-9_./-]+$/, 'must be the start of a path').describe(
      'A prefix of what follows gno.land/r/, such as "demo/". Default: every realm.',
    ),
    tag: Unsupported,
    category: Unsupported,
    cursor: cursorSchema(/^gno\.land\/r\/\S*$/),
  },
  errors: [...INDEXER_TOOL.errors, 'filter_unsupported'],
  async run(context, profile, { namespace = '', cursor = '', ...input }) {
    if (input.tag || input.category) {
      throw new WaybillError('filter_unsupported', {
        message: 'gno.land records no tags or categories.',
        hint: 'Filter by `namespace`, and read the descriptions.',
      });
    }
    const { indexer, latest, heights } = await openIndexer(context, profile);
    const prefix = REALMS + namespace.replace(/^gno\.land\/r(\/|$)/, '').replace(/^@([^/]*)\/?/, '$1/');
    const realms = (await findRealms(indexer, prefix, latest)).filter(
      ({ path }) => path > cursor && RealmPath.safeParse(path).success,
    );
    const first = realms.slice(0, MAX_ROWS);
    const paths = heights.node_height === undefined ? [] : first.map(({ path }) => path);
    const described = await descriptions(context, profile, paths);
    const rows = first.map((realm, at) => ({ ...realm, creator: clipped(realm.creator), ...described[at] }));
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
