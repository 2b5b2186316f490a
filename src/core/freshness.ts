import { isDevelopment } from './chain-id.js';
import { WaybillError } from './errors.js';
import type { Block } from './intent.js';

export const MAX_BLOCK_AGE_MS = 120_000;
export const MAX_CLOCK_SKEW_MS = 15_000;

/** The longest that may pass between reading the chain and signing on the strength of it. */
export const MAX_READING_AGE_MS = 15_000;

/** Catches a node that has fallen behind, and ties this machine's clock to the chain's. */
export function assertFreshBlock(chain: string, block: Block, nowMs: number): void {
  const ageMs = nowMs - block.timestamp * 1000;
  // An idle development chain makes no blocks, so its latest can be of any age.
  const tooOld = ageMs > MAX_BLOCK_AGE_MS && !isDevelopment(chain);
  if (!tooOld && ageMs >= -MAX_CLOCK_SKEW_MS) return;
  const seconds = Math.round(Math.abs(ageMs) / 1000);
  throw new WaybillError('stale_block', {
    message: `The latest block of ${chain} is ${seconds} s ${tooOld ? 'old' : "ahead of this machine's clock"}.`,
    hint: "Check that the node is in sync and that this machine's clock is right, then repeat the same call.",
  });
}

export function stalled(): WaybillError {
  return new WaybillError('revalidation_stale', {
    message: 'This process stalled, or the clock jumped, between checking and writing. Nothing was written.',
    hint: 'Repeat the same call.',
  });
}
