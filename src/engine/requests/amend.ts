import { min, parsePositiveAmount } from '../../core/amounts.js';
import { feeOf } from '../../core/intent.js';
import type { Actor } from '../../journal/line.js';
import { awaitsTrial } from '../../machines/context.js';
import type { Engine } from '../engine.js';
import { settingOf } from '../lanes/lanes.js';
import { requestOf } from '../lookup.js';
import type { Request } from '../replay/archive.js';
import { trimKey } from '../replay/links.js';
import { laneRefOf } from '../replay/state.js';
import { AT_ONCE, current, deliver, type Patience, status } from './follow.js';
import { judgeHigherFees, raiseCeiling } from './raise.js';
import { assertNotFrozen, notPending } from './refusals.js';
import {
  isCancelling,
  type Market,
  marketCeiling,
  paysMarketToCancel,
  type Replacement,
  readMarket,
  resign,
  unlockFor,
} from './replace.js';
import { transactionOf } from './steps.js';

export interface Amendment {
  requestId: string;
  /** In the chain's native units. Above the approved ceiling, it asks for a new approval. */
  maxFee?: string;
  idempotencyKey?: string;
}

const isSameKey = (stored: string | undefined, key: string) =>
  stored !== undefined && trimKey(stored) === trimKey(key);

export function assertContestable(request: Request): void {
  if (request.settled || request.nonce === undefined) throw notPending(request);
  if (request.inclusion) throw notPending(request, 'its nonce is already used in a block');
  if (request.abandoned) throw notPending(request, 'it was abandoned');
}

/** Unlocks the key and asks the price. A node that does not answer must not keep a cancel from being signed. */
export async function prepareReplacement(
  engine: Engine,
  request: Request,
  purpose: Replacement['purpose'],
): Promise<Market | undefined> {
  const { intent } = request;
  const driver = engine.driver(intent.chain);
  await unlockFor(engine, request);
  const { history } = await engine.ledger.read((state) => settingOf(state, laneRefOf(intent)));
  return driver
    .observe(history, (view) => readMarket(view, driver.codec, request, purpose))
    .catch(() => undefined);
}

export async function pendingTransaction(engine: Engine, requestId: string): Promise<Request> {
  const request = await status(engine, requestId, AT_ONCE);
  return request.runs ? engine.ledger.read((state) => transactionOf(state, request)) : request;
}

export async function replace(
  engine: Engine,
  actor: Actor,
  goal: 'bump' | 'cancel',
  input: Amendment,
  patience: Patience,
): Promise<Request> {
  const { idempotencyKey } = input;
  const seen = await pendingTransaction(engine, input.requestId);
  const maxFee =
    input.maxFee === undefined
      ? undefined
      : parsePositiveAmount(input.maxFee, feeOf(seen.intent).decimals, 'maxFee');
  const isRepeat = (request: Request) =>
    (idempotencyKey !== undefined &&
      request.attempts.some(
        (attempt) =>
          isSameKey(attempt.idempotencyKey, idempotencyKey) &&
          (goal === 'bump' || attempt.purpose === 'cancel'),
      )) ||
    (goal === 'cancel' &&
      isCancelling(request) &&
      (request.inclusion !== undefined || maxFee === undefined || maxFee <= BigInt(request.ceiling)));
  if (isRepeat(seen)) return deliver(engine, seen, patience);
  assertContestable(seen);

  const market = await prepareReplacement(engine, seen, isCancelling(seen) ? 'cancel' : goal);
  const request = await engine.ledger.commit(actor, (tx) => {
    let latest = requestOf(tx.state, seen.id);
    if (isRepeat(latest)) return latest;
    assertContestable(latest);
    if (goal === 'bump' && (latest.held || awaitsTrial(latest)))
      throw notPending(latest, 'it has not been broadcast');
    // Speeding up a request that is being cancelled speeds up the cancel.
    const wanted: Replacement = {
      purpose: isCancelling(latest) ? 'cancel' : goal,
      market,
      maxFee,
      idempotencyKey,
    };
    if (wanted.purpose === 'bump') assertNotFrozen(tx.state);
    const paysMarket = paysMarketToCancel(engine, latest, market);
    const mayCancel =
      wanted.purpose === 'cancel' && !paysMarket && (market !== undefined || !isCancelling(latest));
    if (maxFee !== undefined && wanted.purpose === 'cancel' && judgeHigherFees(tx, latest, maxFee)) {
      // A cancel is never blocked. Past the day's fees it gets the market's price and no more, or repeats could burn the rest.
      if (mayCancel) wanted.maxFee = min(maxFee, marketCeiling(engine, tx.state, latest, wanted));
      else if (goal === 'cancel' && paysMarket && tx.state.operators.size === 0) return latest;
    }
    if (wanted.maxFee !== undefined && wanted.maxFee > BigInt(latest.ceiling)) {
      latest = raiseCeiling(engine, tx, latest, wanted, wanted.maxFee, mayCancel);
      if (latest.proposal) return latest;
    }
    return resign(engine, tx, latest, wanted);
  });
  // An attempt within the old ceiling must leave, although a higher one still awaits the operator.
  return request.proposal && request.current === seen.current ? request : deliver(engine, request, patience);
}

/** Of a series, it speeds up the step in flight. The answer is the series, since a step that is mined pays nothing. */
export async function speedUp(
  engine: Engine,
  actor: Actor,
  input: Amendment,
  patience: Patience,
): Promise<Request> {
  const { requestId, idempotencyKey } = input;
  const { runs } = await current(engine, requestId);
  if (!runs) return replace(engine, actor, 'bump', input, patience);
  const attempts = await engine.ledger.read((state) =>
    runs.flatMap((run) => requestOf(state, run.requestId).attempts),
  );
  const isRepeat =
    idempotencyKey !== undefined && attempts.some((each) => isSameKey(each.idempotencyKey, idempotencyKey));
  const step = isRepeat ? undefined : await replace(engine, actor, 'bump', input, AT_ONCE);
  return step?.proposal ? step : status(engine, requestId, patience);
}
