import { gnoHint } from '../../../chains/gno/errors.js';
import { WaybillError } from '../../../core/errors.js';
import { READS_WORLD } from '../../../tools/annotations.js';
import type { Context } from '../../../tools/tool.js';
import { trustOf } from '../../../util/url-policy.js';
import { gnoOf } from '../context.js';
import type { Profile } from '../profiles/profile.js';
import { Indexer } from '../services/indexer.js';
import { freshness } from './indexer-rows.js';
import { nodeStatus } from './status.js';

/** About as many as the budget can hold. */
export const MOST_ROWS = 40;

const hasIndexer = (profile: Profile) => Boolean(profile.indexerUrl);

export const common = {
  annotations: READS_WORLD,
  connectTokens: 'all',
  errors: ['unknown_profile', 'indexer_failed', 'url_forbidden'],
  profiles: { accepts: hasIndexer, gated: true },
} as const;

export async function connect(context: Context, profile: Profile) {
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
