import { toWaybillError, type WaybillError } from '../../core/errors.js';
import type { RequestEvent } from '../../machines/events.js';
import { accepts, hasTag } from '../../machines/request.js';
import { dueStep } from '../../machines/steps.js';
import { coalesce } from '../../util/coalesce.js';
import { atMost } from '../../util/timers.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { concludePayouts, openRows, recordOutcomes } from '../payouts/run.js';
import { sign } from '../signing/sign.js';
import { concludeSeries } from '../signing/steps.js';
import { currentAttempt, type Request } from '../state/archive.js';
import { hashLink } from '../state/links.js';
import type { LaneRef } from '../state/state.js';
import { autoBump } from './auto-bump.js';
import { type Examination, examine, isNonceOffered } from './examine.js';
import { laneOptionsOf, noteDrift, onLane } from './lanes.js';
import { readOutside } from './look-back.js';
import { isQuiet, isStalled } from './quiet.js';
import { flush } from './send.js';
import { runTrial } from './trial.js';

// A node may accept a transaction and drop it at every block, so only the first few drops are journalled.
const DROPS_JOURNALLED = 3;
const REFRESH_MS = 5000;

/** It has a step due, or is approved and still unsigned, as when the operator's own process failed to sign it. */
export const awaitsSigning = (request: Request): boolean =>
  request.signedSteps
    ? !request.settled && dueStep(request) !== undefined
    : hasTag(request, 'ready') && !accepts(request, 'HandedOver') && !request.intent.step;

const shouldRecordDrop = (request: Request) =>
  !request.inclusion && (currentAttempt(request)?.drops ?? 0) < DROPS_JOURNALLED;

/** False if a request had changed since it was examined, so that a finding about it was left for the next pass. */
function record(commit: Commit, ref: LaneRef, epoch: number, seen: Examination): boolean {
  const { findings, missing, counts } = seen;
  const lane = commit.state.lane(ref);
  if (lane?.epoch !== epoch) return false;
  const isCurrent = (request: Request) => commit.state.isUnchanged(request);
  const current = findings.filter(({ request }) => isCurrent(request));
  for (const { request, events } of current) for (const event of events) commit.record(request.id, event);
  for (const request of missing.filter(isCurrent).filter(shouldRecordDrop))
    commit.record(request.id, { type: 'Dropped', hash: request.current ?? '' });
  // In the same append, so that a payout is not shown as paid after a reorg has undone a row.
  recordOutcomes(commit, ref);
  noteDrift(commit, lane, counts);
  return current.length === findings.length;
}

async function track(engine: Engine, ref: LaneRef): Promise<Examination> {
  const memory = engine.memory(ref);
  return onLane(engine, ref, async ({ history, epoch }) => {
    const { requests, depths, nextNonce } = await engine.read((state) => ({
      requests: state.signedRequests(ref),
      depths: state.depthsOn(ref.chain),
      nextNonce: state.lane(ref)?.nextNonce ?? Infinity,
    }));
    const elapsed = engine.clock.elapsed();
    const isJournalled = (hash: string) =>
      engine.read((state) => state.archive.resolve(hashLink(hash)) !== undefined);
    const driver = engine.driver(ref.chain);
    const lane = { signer: ref.signer, requests, depths, memory, codec: driver.codec, isJournalled };
    const seen = await driver.observe(history, (view) =>
      examine(view, { ...lane, nowMs: engine.clock.now() }, elapsed),
    );
    const { findings, missing, counts } = seen;
    const hasChanged =
      findings.some(({ events }) => events.length > 0) ||
      missing.some(shouldRecordDrop) ||
      counts.mined > nextNonce;
    const complete =
      !hasChanged || (await engine.ledger.commit(ENGINE, (commit) => record(commit, ref, epoch, seen)));

    memory.saw(counts, epoch, seen.height);
    // A gap is an unused nonce that no request fills. Requests were read before the counts, so one that has just settled
    // is not mistaken for one.
    memory.gap =
      counts.mined < nextNonce && !isNonceOffered(requests, counts.mined) ? counts.mined : undefined;
    memory.lacksFinality = seen.lacksFinality;
    memory.verified = complete ? seen.verified : new Set();
    memory.sendWindow = seen.sendWindow;
    memory.countedAt = elapsed;
    const disputed = findings.filter(({ doubt }) => doubt === 'disputed');
    memory.disputed = new Set(disputed.map(({ request }) => request.id));
    if (seen.probed) memory.probed = { height: seen.height, elapsed };
    for (const { current = '' } of missing) memory.forgotten.add(current);
    return seen;
  });
}

/** Looks on chain for the effect of each handover on a lane. One expires only after a last check finds nothing. */
async function observeHandovers(engine: Engine, ref: LaneRef): Promise<void> {
  const [handovers, { history }] = await engine.read(
    (state) =>
      [state.openRequests(ref).filter(({ handover }) => handover), laneOptionsOf(state, ref)] as const,
  );

  if (handovers.length === 0) return;
  const lookedAt = engine.clock.now();
  const observations = await engine
    .driver(ref.chain)
    .observe(history, (view) =>
      Promise.all(handovers.map(({ intent, handover }) => view.findEffect?.(intent, handover?.answer?.hash))),
    );
  for (const [index, request] of handovers.entries()) {
    const observation = observations[index];
    if (!observation && lookedAt < Date.parse(request.handover?.until ?? '')) continue;
    const event: RequestEvent = observation
      ? { type: 'Witnessed', sighting: observation }
      : { type: 'Lapsed' };
    await engine.ledger.recordIfUnchanged(request, event);
  }
}

async function pass(engine: Engine, ref: LaneRef): Promise<void> {
  const memory = engine.memory(ref);
  try {
    memory.lookedAt = engine.clock.elapsed();
    const seen = (await isQuiet(engine, ref)) ? undefined : await track(engine, ref);
    await flush(engine, ref);
    const faults = new Map<string, WaybillError>();
    const catchFault = (request: Request, work: Promise<unknown>) =>
      work.catch((error: unknown) => faults.set(request.id, toWaybillError(error)));
    if (seen) await autoBump(engine, ref, seen, catchFault);
    await observeHandovers(engine, ref);
    await concludeSeries(engine, ref);
    await openRows(engine, ref);
    const approved = await engine.read((state) =>
      state.frozen ? [] : state.openRequests(ref).filter(awaitsSigning),
    );
    await Promise.all(approved.map((request) => catchFault(request, sign(engine, ENGINE, request))));
    await runTrial(engine, ref, catchFault);
    await flush(engine, ref);
    await concludePayouts(engine, ref);
    Object.assign(memory, { faults, lastError: undefined });
    // Read outside transactions now, before nodes prune them. If this fails, the next request tries again.
    await readOutside(engine, ref).catch(() => undefined);
  } catch (error) {
    memory.lastError = toWaybillError(error);
  }
  memory.isStalled = await engine
    .read((state) => isStalled(memory, state.signedRequests(ref)))
    .catch(() => true);
}

/**
 * One pass over a lane: learn what the chain has done, then send, bump and sign what is due. Any number of
 * processes may do this at once. It never throws: what stopped it is kept as the reason for the wait.
 */
export function advance(engine: Engine, ref: LaneRef): Promise<void> {
  const memory = engine.memory(ref);
  memory.advance ??= coalesce(() => {
    memory.latestPass = pass(engine, ref);
    return memory.latestPass;
  });
  return memory.advance();
}

/** A pass for a caller who is waiting, and who gets what the journal knows if the node is slow. */
export const refresh = (engine: Engine, ref: LaneRef): Promise<void> =>
  atMost(engine.clock, REFRESH_MS, advance(engine, ref));
