import { parsePositiveAmount } from '../core/amounts.js';
import { hasCode } from '../core/errors.js';
import { feeOf } from '../core/intent.js';
import { isPlan } from '../core/plan.js';
import type { Operator } from '../custody/operator-keys.js';
import type { Actor } from '../journal/line.js';
import { isSigned } from '../machines/context.js';
import { isHalted, runOf } from '../machines/steps.js';
import { parentOf } from './apply-step.js';
import type { Request } from './archive.js';
import { authorised } from './authority.js';
import type { Engine } from './engine.js';
import { expireIfLapsed } from './expiry.js';
import { AT_ONCE, current, deliver, type Patience, status } from './follow.js';
import { settingOf } from './lanes.js';
import { accountOf, requestOf } from './lookup.js';
import { raiseCeiling } from './raise.js';
import { assertNotFrozen, notPending } from './refusals.js';
import { isCancelling, type Market, type Replacement, resign } from './replace.js';
import { laneRefOf } from './state.js';
import { mayYetBeSigned, transactionOf } from './steps.js';

export interface Amendment {
  requestId: string;
  /** In the chain's native units. Above the approved ceiling, it asks for a new approval. */
  maxFee?: string;
  idempotencyKey?: string;
}

export function assertContestable(request: Request): void {
  if (request.settled || request.nonce === undefined) throw notPending(request);
  if (request.inclusion) throw notPending(request, 'its nonce is already used in a block');
  if (request.abandoned) throw notPending(request, 'it was abandoned');
}

/** Unlocks the key and asks the price. A node that does not answer must not keep a cancel from being signed. */
export async function prepareReplacement(engine: Engine, { intent }: Request): Promise<Market | undefined> {
  const driver = engine.driver(intent.chain);
  const { history } = await engine.ledger.read((state) => {
    accountOf(state, intent.accountId);
    return settingOf(state, laneRefOf(intent));
  });
  await engine.custody.unlock(intent.accountId, driver.info);
  return driver
    .observe(history, async (view) => ({
      fees: await view.marketFees(intent.call, intent.fees),
      height: view.head.number,
    }))
    .catch(() => undefined);
}

async function pendingTransaction(engine: Engine, requestId: string): Promise<Request> {
  const request = await status(engine, requestId, AT_ONCE);
  return request.runs ? engine.ledger.read((state) => transactionOf(state, request)) : request;
}

async function replace(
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
          attempt.idempotencyKey === idempotencyKey && (goal === 'bump' || attempt.purpose === 'cancel'),
      )) ||
    (goal === 'cancel' &&
      isCancelling(request) &&
      (request.inclusion !== undefined || maxFee === undefined || maxFee <= BigInt(request.ceiling)));
  if (isRepeat(seen)) return deliver(engine, seen, patience);
  assertContestable(seen);

  const market = await prepareReplacement(engine, seen);
  const request = await engine.ledger.commit(actor, (tx) => {
    let latest = requestOf(tx.state, seen.id);
    if (isRepeat(latest)) return latest;
    assertContestable(latest);
    if (goal === 'bump' && latest.held) throw notPending(latest, 'it has not been broadcast');
    // Speeding up a request that is being cancelled speeds up the cancel.
    const wanted: Replacement = {
      purpose: isCancelling(latest) ? 'cancel' : goal,
      market,
      maxFee,
      idempotencyKey,
    };
    if (wanted.purpose === 'bump') assertNotFrozen(tx.state);
    if (maxFee !== undefined && maxFee > BigInt(latest.ceiling)) {
      latest = raiseCeiling(engine, tx, latest, wanted, maxFee);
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
    idempotencyKey !== undefined && attempts.some((each) => each.idempotencyKey === idempotencyKey);
  const step = isRepeat ? undefined : await replace(engine, actor, 'bump', input, AT_ONCE);
  return step?.proposal ? step : status(engine, requestId, patience);
}

/** Stops the steps that are ahead, and races the one in flight. A clean-up is left to land. */
async function cancelSeries(
  engine: Engine,
  actor: Actor,
  input: Amendment,
  patience: Patience,
): Promise<Request> {
  const racing = await engine.ledger.commit(actor, (tx) => {
    const series = requestOf(tx.state, input.requestId);
    const main = runOf(series, 'main');
    if (series.state === 'cancelled') return undefined;
    if (series.settled || (main?.inclusion && !isHalted(series)))
      throw notPending(series, main?.inclusion && 'its last step is already in a block');
    if (!isHalted(series)) tx.record(series.id, { type: 'Cancelled' });
    const step = transactionOf(tx.state, series);
    return step.nonce === undefined || step.inclusion || step.abandoned || runOf(series, 'cleanup')
      ? undefined
      : step;
  });
  const raced =
    racing &&
    (await replace(engine, actor, 'cancel', { ...input, requestId: racing.id }, AT_ONCE).catch(
      (error: unknown) => {
        // It was mined meanwhile, and the status says what follows from that.
        if (!hasCode(error, 'request_not_pending')) throw error;
      },
    ));
  return raced?.proposal ? raced : status(engine, input.requestId, patience);
}

/** Before a signature exists this ends the request. After, it is a race that the original may win. */
export async function cancel(
  engine: Engine,
  actor: Actor,
  input: Amendment,
  patience: Patience,
): Promise<Request> {
  const request = await engine.ledger.commit(actor, (tx) => {
    const found = expireIfLapsed(tx, requestOf(tx.state, input.requestId));
    if (isPlan(found.intent) && !found.settled && found.state !== 'approved')
      throw notPending(found, 'another wallet has sent it, and only that wallet can cancel it');
    if (found.errand && found.state === 'broadcast')
      throw notPending(found, 'the service has already been asked');
    return found.settled || isSigned(found) ? found : tx.record(found.id, { type: 'Cancelled' });
  });
  if (request.runs) return cancelSeries(engine, actor, input, patience);
  // If only the step were raced, and it won, those after it would still be signed.
  const series = await engine.ledger.read((state) => parentOf(state, request));
  if (series && mayYetBeSigned(series))
    return cancelSeries(engine, actor, { ...input, requestId: series.id }, patience);
  return request.nonce === undefined ? request : replace(engine, actor, 'cancel', input, patience);
}

/** Stops sending a request and offers its nonce to the next. It stays watched, since it can still be mined. */
export async function abandon(
  engine: Engine,
  actor: Actor,
  requestId: string,
  operator?: Operator,
): Promise<Request> {
  const { id } = await pendingTransaction(engine, requestId);
  return engine.ledger.commit(actor, (tx) => {
    const request = requestOf(tx.state, id);
    if (request.abandoned && !request.settled) return requestOf(tx.state, requestId);
    assertContestable(request);
    if (request.held) throw notPending(request, 'it has not been broadcast, so it can be cancelled');
    const abandoned = authorised(tx.state, { type: 'Abandoned' }, operator, id);
    // An abandoned step can still be mined, and no other may then follow it.
    const series = parentOf(tx.state, request);
    if (series && mayYetBeSigned(series)) tx.record(series.id, { type: 'Cancelled' });
    tx.record(id, abandoned);
    return requestOf(tx.state, requestId);
  });
}
