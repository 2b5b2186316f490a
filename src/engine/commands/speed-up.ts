import { min, parsePositiveAmount } from '../../core/amounts.js';
import { feeOf } from '../../core/intent.js';
import type { Actor } from '../../journal/line.js';
import { awaitsTrial } from '../../machines/context.js';
import type { Attempt } from '../../machines/events.js';
import { hasTag } from '../../machines/request.js';
import { assertAccepts, assertNotFrozen, notPending } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import { laneOptionsOf } from '../lanes/lanes.js';
import { judgeHigherFees, raiseCeiling } from '../signing/raise-ceiling.js';
import {
  commitReplacement,
  isCancelling,
  type Market,
  marketCeiling,
  paysMarketToCancel,
  type Replacement,
  readMarket,
  resign,
  unlockFor,
} from '../signing/re-sign.js';
import { transactionOf } from '../signing/steps.js';
import type { Request } from '../state/archive.js';
import { trimKey } from '../state/links.js';
import { requestOf } from '../state/lookup.js';
import { laneRefOf } from '../state/state.js';
import { current, deliver, NO_WAIT, status, type WaitOptions } from './status.js';

export interface FeeChange {
  requestId: string;
  /** In the chain's native units. Above the approved ceiling, it asks for a new approval. */
  maxFee?: string;
  idempotencyKey?: string;
}

const hasKey = ({ idempotencyKey: stored }: Attempt, key: string | undefined) =>
  key !== undefined && stored !== undefined && trimKey(stored) === trimKey(key);

/** Unlocks the key and asks the price. A node that does not answer must not keep a cancel from being signed. */
export async function prepareReplacement(
  engine: Engine,
  request: Request,
  purpose: Replacement['purpose'],
): Promise<Market | undefined> {
  const { intent } = request;
  const driver = engine.driver(intent.chain);
  await unlockFor(engine, request);
  const { history } = await engine.read((state) => laneOptionsOf(state, laneRefOf(intent)));
  return driver
    .observe(history, (view) => readMarket(view, driver.codec, request, purpose))
    .catch(() => undefined);
}

export async function pendingTransaction(engine: Engine, requestId: string): Promise<Request> {
  const request = await status(engine, requestId, NO_WAIT);
  return request.signedSteps ? engine.read((state) => transactionOf(state, request)) : request;
}

export async function replace(
  engine: Engine,
  actor: Actor,
  goal: 'bump' | 'cancel',
  input: FeeChange,
  waitOptions: WaitOptions,
): Promise<Request> {
  const { idempotencyKey } = input;
  const seen = await pendingTransaction(engine, input.requestId);
  const { decimals } = feeOf(seen.intent);
  const maxFee =
    input.maxFee === undefined ? undefined : parsePositiveAmount(input.maxFee, decimals, 'maxFee');
  const isSameCall = (attempt: Attempt) =>
    hasKey(attempt, idempotencyKey) && (goal === 'bump' || attempt.purpose === 'cancel');
  const isRepeat = (request: Request) =>
    request.attempts.some(isSameCall) ||
    (goal === 'cancel' &&
      isCancelling(request) &&
      (request.inclusion !== undefined || maxFee === undefined || maxFee <= BigInt(request.ceiling)));
  if (isRepeat(seen)) return deliver(engine, seen, waitOptions);
  assertAccepts(seen, 'Resigned');

  const market = await prepareReplacement(engine, seen, isCancelling(seen) ? 'cancel' : goal);
  const request = await commitReplacement(engine, actor, seen.id, (commit) => {
    let latest = requestOf(commit.state, seen.id);
    if (isRepeat(latest)) return latest;
    assertAccepts(latest, 'Resigned');
    if (goal === 'bump' && (hasTag(latest, 'held') || awaitsTrial(latest)))
      throw notPending(latest, 'it has not been broadcast');
    // Speeding up a request that is being cancelled speeds up the cancel.
    const purpose = isCancelling(latest) ? 'cancel' : goal;
    const wanted: Replacement = { purpose, market, maxFee, idempotencyKey };
    if (purpose === 'bump') assertNotFrozen(commit.state);
    const paysMarket = paysMarketToCancel(engine, latest, market);
    const mayCancel = purpose === 'cancel' && !paysMarket && (market !== undefined || !isCancelling(latest));
    if (maxFee !== undefined && purpose === 'cancel' && judgeHigherFees(commit, latest, maxFee)) {
      // The daily fee limit never blocks a cancel, but caps it at the market price, or repeats could drain the account.
      if (mayCancel) wanted.maxFee = min(maxFee, marketCeiling(engine, commit.state, latest, wanted));
      else if (goal === 'cancel' && paysMarket && commit.state.operators.size === 0) return latest;
    }
    if (wanted.maxFee !== undefined && wanted.maxFee > BigInt(latest.ceiling)) {
      latest = raiseCeiling(engine, commit, latest, wanted, wanted.maxFee, mayCancel);
      if (latest.pendingRaise) return latest;
    }
    return resign(engine, commit, latest, wanted);
  });
  // A new attempt within the old ceiling is still broadcast while a higher ceiling awaits the operator.
  if (request.pendingRaise && request.current === seen.current) return request;
  return deliver(engine, request, waitOptions);
}

/** For a series, speeds up the pending step but returns the series, since one mined step does not mean it is done. */
export async function speedUp(
  engine: Engine,
  actor: Actor,
  input: FeeChange,
  waitOptions: WaitOptions,
): Promise<Request> {
  const { requestId, idempotencyKey } = input;
  const { signedSteps } = await current(engine, requestId);
  if (!signedSteps) return replace(engine, actor, 'bump', input, waitOptions);
  const attempts = await engine.read((state) =>
    signedSteps.flatMap((step) => requestOf(state, step.requestId).attempts),
  );
  const isRepeat = attempts.some((attempt) => hasKey(attempt, idempotencyKey));
  const step = isRepeat ? undefined : await replace(engine, actor, 'bump', input, NO_WAIT);
  return step?.pendingRaise ? step : status(engine, requestId, waitOptions);
}
