import type { ChainInfo } from '../../core/driver.js';
import { LIMITS } from '../../core/limits.js';
import { isAcknowledged } from '../../core/outcomes.js';
import { accepts, hasTag } from '../../machines/request.js';
import type { Engine } from '../engine.js';
import { ENGINE } from '../ledger/ledger.js';
import { isCancelling, price, type Replacement, readMarket, resign, unlockFor } from '../signing/re-sign.js';
import { commitSigning } from '../signing/two-phases.js';
import { currentAttempt, type Request } from '../state/archive.js';
import { signingAccount } from '../state/lookup.js';
import type { LaneRef, State } from '../state/state.js';
import type { Examination } from './examine.js';
import { laneOptionsOf } from './lanes.js';

const PAUSE_MS = 2000;

type Seen = Pick<Examination, 'counts' | 'height'>;

/** True only if a low fee can be the cause. An outside transaction at the same nonce is never outbid automatically. */
function isSlow(request: Request, info: ChainInfo, { height, counts }: Seen, nowMs: number): boolean {
  const [attempt, latest] = [currentAttempt(request), request.attempts.at(-1)];
  if (!attempt || !latest || request.attempts.length >= LIMITS.attemptsPerRequest - 1) return false;
  const hasWaited = nowMs - Date.parse(latest.signedAt) >= PAUSE_MS;
  const isStranded = counts.jammed === true && request.nonce === counts.pending && hasWaited;
  if (isAcknowledged(attempt.reply)) return isStranded || height - latest.height >= info.bumpAfterBlocks;
  const paused = height > latest.height || latest.purpose === 'original' || hasWaited;
  return attempt.reply?.kind === 'underpriced' && paused;
}

function dueReplacements(engine: Engine, state: State, ref: LaneRef, seen: Seen): [Request, Replacement][] {
  const { info } = engine.driver(ref.chain);
  const now = engine.clock.now();
  const signed = state.signedRequests(ref);
  const isReplaceable = (each: Request) => accepts(each, 'Resigned') && signingAccount(state, each.intent);
  const waiting = signed.filter((each) => (each.nonce ?? 0) >= seen.counts.mined && isReplaceable(each));
  // Behind a gap, or a transaction that is stuck for another reason, a higher fee buys nothing.
  const [first] = waiting;
  // While the front of the queue is being mined, the rest is not slow, however long ago it was signed.
  const lastMined =
    signed.findLast(({ inclusion }) => inclusion)?.inclusion?.block ?? state.lane(ref)?.lastFinal;
  const sinceMoved =
    seen.height - Math.max(engine.memory(ref).moved?.height ?? -Infinity, lastMined?.number ?? -Infinity);
  const isMoving =
    sinceMoved >= 0 &&
    sinceMoved < info.bumpAfterBlocks &&
    !seen.counts.jammed &&
    isAcknowledged(first && currentAttempt(first)?.reply);
  const isHeldUpByFees =
    !state.frozen && !isMoving && first?.nonce === seen.counts.mined && isSlow(first, info, seen, now);
  const due = waiting.flatMap((request): [Request, Replacement][] => {
    if (state.isExpired(request, now)) return [[request, { purpose: 'cancel' }]];
    if (!isHeldUpByFees || !isSlow(request, info, seen, now)) return [];
    return [[request, { purpose: isCancelling(request) ? 'cancel' : 'bump', sparesCancel: true }]];
  });
  return due.filter(([request, wanted]) => 'fees' in price(engine, state, request, wanted));
}

/** Bumps what is slow within its approved ceiling, and cancels what was signed by hand and has expired. */
export async function autoBump(
  engine: Engine,
  ref: LaneRef,
  seen: Seen,
  catchFault: (request: Request, work: Promise<unknown>) => Promise<unknown>,
): Promise<void> {
  const driver = engine.driver(ref.chain);
  const [due, { history }] = await engine.read(
    (state) => [dueReplacements(engine, state, ref, seen), laneOptionsOf(state, ref)] as const,
  );
  if (due.length === 0) return;
  const markets = await driver.observe(history, (view) =>
    Promise.all(due.map(([request, { purpose }]) => readMarket(view, driver.codec, request, purpose))),
  );
  const replace = async (request: Request, wanted: Replacement) => {
    await unlockFor(engine, request);
    await commitSigning(engine, ENGINE, (commit) => {
      // Another process may have got there first, and two bumps for one delay would waste the ceiling.
      if (commit.state.isUnchanged(request) && (hasTag(request, 'held') || !commit.state.frozen))
        resign(engine, commit, request, wanted);
    });
  };
  await Promise.all(
    due.map(([request, wanted], index) =>
      catchFault(request, replace(request, { ...wanted, market: markets[index] })),
    ),
  );
}
