import { WaybillError } from '../core/errors.js';
import type { Indexing } from '../tools/session.js';
import { atMost, systemClock } from '../util/timers.js';

// With a tool's own longest wait, still under the minute after which clients give up.
const WAIT_MS = 10_000;

export const isIndexing = (indexing: Indexing | undefined): boolean => indexing?.progress() !== undefined;

/** Holds a call back for a while, and then says how far the indexing has come. */
export async function untilIndexed(indexing: Indexing | undefined, signal: AbortSignal): Promise<void> {
  if (!indexing || !isIndexing(indexing)) return;
  await atMost(systemClock, WAIT_MS, indexing.done, signal);
  const fraction = indexing.progress();
  if (fraction === undefined) return;
  throw new WaybillError('indexing', {
    message: `The server is indexing its journal, and has read ${Math.floor(100 * fraction)}%.`,
    hint: 'This call did nothing, and says nothing of earlier ones. Repeat it.',
  });
}
