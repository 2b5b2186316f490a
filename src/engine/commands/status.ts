import { WaybillError } from '../../core/errors.js';
import { accepts, awaitsCaller, hasTag } from '../../machines/request.js';
import { atMost } from '../../util/timers.js';
import { expireIfLapsed, isLapsed } from '../checks/expiry.js';
import type { Engine } from '../engine.js';
import { FLOWS, isUnderway } from '../flows/index.js';
import { flush } from '../lanes/send.js';
import { ENGINE } from '../ledger/ledger.js';
import { currentAttempt, type Request } from '../state/archive.js';
import { type RequestRef, requestOf } from '../state/lookup.js';
import { laneRefOf, type State } from '../state/state.js';

const FLUSH_MS = 20_000;
const QUEUE_MS = 5000;
const LOOK_MS = 5000;
const JOURNAL_POLL_MS = 200;
const FIRST_POLL_MS = 10;
// How far a caller's polls are spaced out while the lane cannot move.
const STALLED_POLLS = 16;
const STALLED_POLL_MS = 15_000;

export interface WaitOptions {
  /** On the `elapsed` clock. */
  until: number;
  /** Ends the wait, never the transaction. */
  signal?: AbortSignal;
}

export const NO_WAIT: WaitOptions = { until: 0 };

export const hasOutcome = (request: Request): boolean => request.settled || request.state === 'confirmed';

/** The request as the journal has it now, with its expiry recorded if that has come. */
export async function current(engine: Engine, ref: RequestRef): Promise<Request> {
  const [request, lapsed] = await engine.read((state) => {
    const found = requestOf(state, ref);
    return [found, isLapsed(state, found, engine.clock.now())] as const;
  });
  return lapsed
    ? engine.ledger.commit(ENGINE, (commit) => expireIfLapsed(commit, requestOf(commit.state, request.id)))
    : request;
}

/** Advances the request's lane itself, so that it never waits for the lease of a dead watcher. */
async function poll(
  engine: Engine,
  request: Request,
  signal: AbortSignal | undefined,
  shared?: Promise<void>,
): Promise<Request> {
  if (isUnderway(request))
    await atMost(engine.clock, LOOK_MS, FLOWS[request.flow].advance(engine, request, shared), signal);
  return current(engine, request.id);
}

export async function waitFor(
  engine: Engine,
  from: Request,
  { until, signal }: WaitOptions,
  isDone = (request: Request) => hasOutcome(request) || awaitsCaller(request),
): Promise<Request> {
  const { clock } = engine;
  let request = from;
  for (let pauseMs = FIRST_POLL_MS; !isDone(request) && clock.elapsed() < until && !signal?.aborted; ) {
    const pollMs =
      (isUnderway(request) && engine.drivers.get(request.intent.chain)?.info.pollMs) || JOURNAL_POLL_MS;
    const memory = engine.memory(laneRefOf(request.intent));
    const longest =
      isUnderway(request) && memory.isStalled ? Math.min(pollMs * STALLED_POLLS, STALLED_POLL_MS) : pollMs;
    // Sleep until one interval after the lane's last pass, or a new block could go unnoticed for two intervals.
    const untilNextLook = memory.lookedAt + longest - clock.elapsed();
    const sleepMs = Math.min(pauseMs, untilNextLook > 0 ? untilNextLook : longest, until - clock.elapsed());
    pauseMs = Math.min(Math.max(pauseMs * 2, pollMs / 4), longest);
    const before = memory.latestPass;
    const { id } = request;
    const isReady = (state: State) => isDone(requestOf(state, id));
    if (await engine.subscription.sleep(sleepMs, isReady, signal)) return current(engine, id);
    // A pass that began meanwhile serves this caller too, so the node is asked no more for many than for one.
    const newPass = memory.latestPass === before ? undefined : memory.latestPass;
    request = await poll(engine, request, signal, newPass);
  }
  return request;
}

export async function status(engine: Engine, ref: RequestRef, waitOptions: WaitOptions): Promise<Request> {
  return waitFor(engine, await poll(engine, await current(engine, ref), waitOptions.signal), waitOptions);
}

const needsNoSending = (request: Request) =>
  !isUnderway(request) ||
  (request.signedSteps !== undefined && request.state !== 'signed') ||
  hasTag(request, 'held') ||
  (!accepts(request, 'Resigned') && !request.signedSteps) ||
  currentAttempt(request)?.reply !== undefined;

/** Returns once a signed request has been broadcast or, if earlier nonces hold it up, after a short wait. */
export async function deliver(engine: Engine, signed: Request, waitOptions: WaitOptions): Promise<Request> {
  const { id, intent } = signed;
  const { signal } = waitOptions;
  const ref = laneRefOf(intent);
  try {
    // Until this process has read the lane, it knows neither the send window nor whether the chain was reset.
    if (engine.memory(ref).counts) await atMost(engine.clock, FLUSH_MS, flush(engine, ref));
    const until = engine.clock.elapsed() + QUEUE_MS;
    const sent = await waitFor(engine, await current(engine, id), { until, signal }, needsNoSending);
    return await waitFor(engine, sent, waitOptions);
  } catch (error) {
    // The signature is on disk, so whatever went wrong here must not read as "not paid".
    const cause = error instanceof WaybillError ? ` The cause was ${error.code}.` : '';
    throw new WaybillError('outcome_unknown', {
      message: `The transaction is signed and may have been sent, but its progress could not be recorded.${cause}`,
      hint: 'Retry with the same idempotency key, or read the status. A new key could pay twice.',
      requestId: id,
    });
  }
}
