import type { BlockStatus } from '../../core/chain-view.js';

/** Whether one node has a block, and whether it has the witness: the block at which the request was signed. */
export interface Vote {
  agrees: boolean;
  hasWitness: boolean;
  /** Its URL's place in the configuration. */
  rank: number;
}

/** A majority decides. Without one, only nodes that have the witness count. */
export function countVotes(votes: readonly Vote[]): BlockStatus {
  if (votes.length === 0) return 'unknown';
  const agreeing = votes.filter(({ agrees }) => agrees).length;
  const dissenting = votes.length - agreeing;
  if (Math.max(agreeing, dissenting) >= 2 && agreeing !== dissenting)
    return agreeing > dissenting ? 'canonical' : 'orphaned';
  // The request may itself have been signed on a fork, while the node that the user trusts more was down.
  if (!votes.toSorted((a, b) => a.rank - b.rank)[0]?.hasWitness) return 'disputed';
  const opinions = new Set(votes.filter(({ hasWitness }) => hasWitness).map(({ agrees }) => agrees));
  if (opinions.size !== 1) return 'disputed';
  return opinions.has(true) ? 'canonical' : 'orphaned';
}
