import { isAcknowledged, isInDoubt } from '../../core/outcomes.js';
import type { Engine } from '../engine.js';
import { currentAttempt, type Request } from '../state/archive.js';
import type { LaneRef } from '../state/state.js';
import type { LaneMemory } from './lane-memory.js';
import { isResting } from './resting.js';

// A stuck node also shows no change, and only a full pass fails over, so quick checks are trusted only this long.
const TRUSTED_MS = { whilePending: 60_000, whileIncluded: 30 * 60_000 };
// Finality can take 6.4 minutes to advance, so only a longer standstill is suspect.
const LONGEST_STANDSTILL_MS = 8 * 60_000;

const firstPending = (requests: Request[]) => requests.find(({ inclusion }) => !inclusion);

/** Something other than the chain's own pace holds the lane up. `requests` are its signed ones. */
export function isStalled({ lastError, faults, counts, disputed }: LaneMemory, requests: Request[]): boolean {
  if (lastError || faults.size > 0 || disputed.size > 0) return true;
  if (requests.some(({ inclusion }) => isInDoubt(inclusion))) return true;
  const first = firstPending(requests);
  if (!first) return false;
  return first.nonce !== counts?.mined || !isAcknowledged(currentAttempt(first)?.reply);
}

/** Whether a pass would find nothing new. Providers bill by the call, and this takes two where a pass takes eight. */
export async function isQuiet(engine: Engine, ref: LaneRef): Promise<boolean> {
  const [driver, memory] = [engine.driver(ref.chain), engine.memory(ref)];
  if (!driver.quickCheck) return false;
  const [requests, depths] = await engine.read(
    (state) => [state.signedRequests(ref), state.depthsOn(ref.chain)] as const,
  );
  const first = firstPending(requests);
  const included = requests.filter(({ inclusion }) => inclusion);
  const { verified, probed } = memory;
  const allRest = (height: number, finalHeight?: number) =>
    included.every((each) => isResting(each, verified, height, depths, finalHeight));
  const isOld =
    engine.clock.elapsed() - memory.countedAt >= TRUSTED_MS[first ? 'whilePending' : 'whileIncluded'];
  if (requests.length === 0 || isOld || isStalled(memory, requests) || !allRest(0)) return false;
  const top = included.at(-1)?.inclusion?.block;
  const seen = await driver
    .quickCheck({
      minedBy: first && ref.signer,
      hashAt: top?.number,
      finalHeight: top && depths.finalDepth === undefined,
      height: Boolean(first || depths.finalDepth || depths.confirmations > 1),
    })
    .catch(() => undefined);
  if (!seen) return false;
  const { height = 0, finalHeight, mined, hash } = seen;
  const [mark, now] = [finalHeight ?? height, engine.clock.elapsed()];
  if (mark !== memory.quickChecked.mark) memory.quickChecked = { mark, since: now };
  if (now - Math.max(memory.quickChecked.since, memory.countedAt) >= LONGEST_STANDSTILL_MS) return false;
  // Each time that a bump could be due, a pass also sees whether the node still has the transaction.
  const signedAt = first?.attempts.at(-1)?.height ?? Infinity;
  const bumpsDue = (at: number) => Math.floor(Math.max(at - signedAt, 0) / driver.info.bumpAfterBlocks);
  return (
    mined === first?.nonce &&
    hash === top?.hash &&
    allRest(height, finalHeight) &&
    bumpsDue(height) <= bumpsDue(probed.height)
  );
}
