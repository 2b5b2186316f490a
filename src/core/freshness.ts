import { WaybillError } from './errors.js';
import type { Block } from './intent.js';

export const MAX_BLOCK_AGE_MS = 120_000;
export const MAX_CLOCK_SKEW_MS = 15_000;

/** The longest that may pass between reading the chain and a signature that relies on that reading. */
export const MAX_READING_AGE_MS = 15_000;

/** If blocks are made on demand, their timestamps may be far behind or ahead of the clock, so go unchecked. */
export interface Timed {
  id: string;
  blocksOnDemand: boolean;
}

/** Catches a node that has fallen behind, and ties this machine's clock to the chain's. */
export function assertFreshBlock({ id: chain, blocksOnDemand }: Timed, block: Block, nowMs: number): void {
  const ageMs = nowMs - block.timestamp * 1000;
  const tooOld = ageMs > MAX_BLOCK_AGE_MS;
  if (blocksOnDemand || (!tooOld && ageMs >= -MAX_CLOCK_SKEW_MS)) return;
  const seconds = Math.round(Math.abs(ageMs) / 1000);
  throw new WaybillError('stale_block', {
    message: `The latest block of ${chain} is ${seconds} s ${tooOld ? 'old' : "ahead of this machine's clock"}.`,
    hint: "Check that the node is in sync and that this machine's clock is right, then repeat the same call. A chain that makes blocks only on demand needs the setting `blocks_on_demand`.",
  });
}

export function stalled(): WaybillError {
  return new WaybillError('revalidation_stale', {
    message: 'This process stalled, or the clock jumped, between checking and writing. Nothing was written.',
    hint: 'Repeat the same call.',
  });
}
