import { hasCode } from '../../core/errors.js';
import { isPlan } from '../../core/plan.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { isSigned } from '../../machines/context.js';
import { isHalted, runOf } from '../../machines/steps.js';
import type { Engine } from '../engine.js';
import type { Tx } from '../ledger/draft.js';
import { requestOf } from '../lookup.js';
import { parentOf } from '../replay/apply-step.js';
import type { Request } from '../replay/archive.js';
import { authorised } from '../replay/authority.js';
import { mayBePaidOutside } from '../replay/outside.js';
import { type Amendment, assertContestable, pendingTransaction, replace } from './amend.js';
import { expireIfLapsed } from './expiry.js';
import { AT_ONCE, type Patience, status } from './follow.js';
import { notPending } from './refusals.js';
import { mayYetBeSigned, transactionOf } from './steps.js';

/** To call it cancelled would invite a new key, which is wrong if lost lines have carried it out. */
function stopSeries(tx: Tx, series: Request): void {
  const message = 'It was stopped, and a transaction that the journal lacks may have completed it.';
  const isInDoubt = !runOf(series, 'main') && mayBePaidOutside(tx.state, series);
  tx.record(
    series.id,
    isInDoubt
      ? { type: 'Refused', code: 'possible_duplicate', message, mayHavePaid: true }
      : { type: 'Cancelled' },
  );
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
    if (!isHalted(series)) stopSeries(tx, series);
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
    if (series && mayYetBeSigned(series)) stopSeries(tx, series);
    tx.record(id, abandoned);
    return requestOf(tx.state, requestId);
  });
}
