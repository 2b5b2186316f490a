import type { BlockStatus } from '../../core/chain-view.js';

/** One node's word on a block, and whether it also has the block at which the request was signed. */
export interface Testimony {
  agrees: boolean;
  hasWitness: boolean;
  /** Its URL's place in the configuration. */
  rank: number;
}

/** A majority decides. Failing one, only nodes on the chain that the request was signed on are heard. */
export function weigh(testimonies: readonly Testimony[]): BlockStatus {
  if (testimonies.length === 0) return 'unknown';
  const agreeing = testimonies.filter(({ agrees }) => agrees).length;
  const dissenting = testimonies.length - agreeing;
  if (Math.max(agreeing, dissenting) >= 2 && agreeing !== dissenting)
    return agreeing > dissenting ? 'canonical' : 'orphaned';
  // The request may itself have been signed on a fork, while the node that the user trusts more was down.
  if (!testimonies.toSorted((a, b) => a.rank - b.rank)[0]?.hasWitness) return 'disputed';
  const opinions = new Set(testimonies.filter(({ hasWitness }) => hasWitness).map(({ agrees }) => agrees));
  if (opinions.size !== 1) return 'disputed';
  return opinions.has(true) ? 'canonical' : 'orphaned';
}
