import { hasCode } from '../../core/errors.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { isSigned } from '../../machines/context.js';
import { accepts, signsMessage } from '../../machines/request.js';
import { isHalted, mayYetBeSigned, stepWithRole } from '../../machines/steps.js';
import { expireIfLapsed } from '../checks/expiry.js';
import { assertAccepts, notPending } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { recordOutcomes, stopPayout } from '../payouts/run.js';
import { transactionOf } from '../signing/steps.js';
import { parentOf } from '../state/apply-step.js';
import type { Request } from '../state/archive.js';
import { authorised } from '../state/authority.js';
import { requestOf } from '../state/lookup.js';
import { mayBePaidOutside } from '../state/outside.js';
import { laneRefOf } from '../state/state.js';
import { type FeeChange, pendingTransaction, replace } from './speed-up.js';
import { current, NO_WAIT, status, type WaitOptions } from './status.js';

/** If lost journal lines may have completed the series, it ends `unknown`: `cancelled` would invite a second payment. */
function stopSeries(commit: Commit, series: Request): void {
  const message = 'It was stopped, and a transaction that the journal lacks may have completed it.';
  if (!stepWithRole(series, 'main') && mayBePaidOutside(commit.state, series))
    commit.record(series.id, { type: 'Refused', code: 'possible_duplicate', message, mayHavePaid: true });
  else commit.record(series.id, { type: 'Cancelled' });
}

/** Stops the unsigned steps, and tries to cancel the pending one on chain. A clean-up step is left to be mined. */
async function cancelSeries(
  engine: Engine,
  actor: Actor,
  input: FeeChange,
  waitOptions: WaitOptions,
): Promise<Request> {
  const racing = await engine.ledger.commit(actor, (commit) => {
    const series = requestOf(commit.state, input.requestId);
    const main = stepWithRole(series, 'main');
    if (series.state === 'cancelled') return undefined;
    if (series.settled || (main?.inclusion && !isHalted(series)))
      throw notPending(series, main?.inclusion && 'its last step is already in a block');
    if (!isHalted(series)) stopSeries(commit, series);
    const step = transactionOf(commit.state, series);
    return accepts(step, 'Resigned') && !stepWithRole(series, 'cleanup') ? step : undefined;
  });
  if (!racing) return status(engine, input.requestId, waitOptions);
  const change = { ...input, requestId: racing.id };
  const raced = await replace(engine, actor, 'cancel', change, NO_WAIT).catch((error: unknown) => {
    // It was mined meanwhile, and the status says what follows from that.
    if (!hasCode(error, 'request_not_pending')) throw error;
  });
  return raced?.pendingRaise ? raced : status(engine, input.requestId, waitOptions);
}

/** Before a signature exists this ends the request. After, it is a race that the original may win. */
export async function cancel(
  engine: Engine,
  actor: Actor,
  input: FeeChange,
  waitOptions: WaitOptions,
): Promise<Request> {
  const request = await engine.ledger.commit(actor, (commit) => {
    const found = expireIfLapsed(commit, requestOf(commit.state, input.requestId));
    if (found.settled || (isSigned(found) && !signsMessage(found))) return found;
    if (found.flow === 'change' && actor.kind === 'mcp')
      throw notPending(found, 'it is a change, on which only operators decide');
    assertAccepts(found, 'Cancelled');
    if (!found.rowRequests) return commit.record(found.id, { type: 'Cancelled' });
    stopPayout(commit, found, { type: 'Cancelled' });
    recordOutcomes(commit, laneRefOf(found.intent));
    return requestOf(commit.state, found.id);
  });
  if (request.signedSteps) return cancelSeries(engine, actor, input, waitOptions);
  // Cancelling a step stops its whole series. Otherwise the step could be mined first, and later steps be signed.
  const series = await engine.read((state) => parentOf(state, request));
  if (series && mayYetBeSigned(series))
    return cancelSeries(engine, actor, { ...input, requestId: series.id }, waitOptions);
  return request.nonce === undefined ? request : replace(engine, actor, 'cancel', input, waitOptions);
}

/** Stops sending a request and offers its nonce to the next. It stays watched, since it can still be mined. */
export async function abandon(
  engine: Engine,
  actor: Actor,
  requestId: string,
  confirm: (request: Request) => Promise<Operator | undefined>,
): Promise<Request> {
  const seen = await engine.read((state) => transactionOf(state, requestOf(state, requestId)));
  if (!seen.abandoned) assertAccepts(seen, 'Abandoned');
  const operator = await confirm(await current(engine, requestId));
  const { id } = await pendingTransaction(engine, requestId);
  return engine.ledger.commit(actor, (commit) => {
    const request = requestOf(commit.state, id);
    if (request.abandoned && !request.settled) return requestOf(commit.state, requestId);
    assertAccepts(request, 'Abandoned');
    const abandoned = authorised(commit.state, { type: 'Abandoned' }, operator, id);
    // An abandoned step can still be mined, and no other may then follow it.
    const series = parentOf(commit.state, request);
    if (series && mayYetBeSigned(series)) stopSeries(commit, series);
    commit.record(id, abandoned);
    return requestOf(commit.state, requestId);
  });
}
