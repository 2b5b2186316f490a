import {
  type ChainDriver,
  NODE_TROUBLE,
  type Revalidation,
  type SimulationOptions,
  type StepPlan,
} from '../../core/driver.js';
import { hasCode, invariant, toWaybillError, WaybillError } from '../../core/errors.js';
import { ceilingOfSteps } from '../../core/steps.js';
import type { Actor } from '../../journal/line.js';
import { isSigned } from '../../machines/context.js';
import { hasTag } from '../../machines/request.js';
import { dueStep, isCleaningUp } from '../../machines/steps.js';
import type { Verdict } from '../../policy/policy.js';
import { pauseIfSuspected } from '../checks/duplicates.js';
import { liveRequest } from '../checks/expiry.js';
import { assertStillReady } from '../checks/gate.js';
import { invoiceClash } from '../checks/invoices.js';
import { judge } from '../checks/policy.js';
import { assertNotFrozen, denial, notPending, quorumRaised, refuse } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import { enterLane, type LaneOptions } from '../lanes/lanes.js';
import { onReadLane } from '../lanes/look-back.js';
import type { Commit } from '../ledger/commit.js';
import { hasQuorum, payoutLacksQuorum } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import { accountOf, requestOf } from '../state/lookup.js';
import { laneRefOf } from '../state/state.js';
import { signOriginal } from './first-signature.js';
import { ceilingOfStep, seriesAhead } from './steps.js';
import { commitSigning } from './two-phases.js';

interface SignOptions {
  /** The caller has shown the digest, which is the approval unless the operator's is needed. */
  approve?: boolean;
  /** Do not broadcast it until it is released by hand. */
  hold?: boolean;
}

// A clean-up step only revokes an allowance, so no limit applies to it.
const CLEANUP: Verdict = { decision: 'allow', rule: 'cleanup' };

/** Whether the signature that was prepared for `seen` is still the one that the request needs. */
const isDue = (latest: Request, seen: Request): boolean =>
  latest.nonce === undefined &&
  !latest.settled &&
  latest.signedSteps?.length === seen.signedSteps?.length &&
  dueStep(latest) === dueStep(seen);

/** True if the request has the approval that it needs. If not, it is sent to the operator or refused. */
export function isApproved(
  commit: Commit,
  request: Request,
  verdict: Verdict,
  options: SignOptions,
): boolean {
  const { id, approval } = request;
  if (verdict.decision === 'deny') refuse(commit, request, denial(verdict, id), verdict);
  if (verdict === CLEANUP || hasQuorum(commit.state, request)) return true;
  if (verdict.decision !== 'ask' && request.approver !== 'operator')
    return approval !== undefined || options.approve === true;
  if (request.signedSteps) {
    const reason =
      `Its remaining steps would need a new approval by an operator. ${verdict.reason ?? ''}`.trim();
    refuse(commit, request, denial({ ...verdict, reason }, id));
  }
  if (approval || !request.asked || request.approver !== 'operator')
    commit.record(id, { type: 'OperatorAsked', verdict });
  return false;
}

/** Under the lock: signs on a fresh reading of the chain, or else asks the operator or refuses. */
export function decideToSign(
  engine: Engine,
  commit: Commit,
  request: Request,
  epoch: number,
  reading: Revalidation | StepPlan,
  options: SignOptions,
): void {
  const { intent } = request;
  Object.assign(engine.memory(laneRefOf(intent)), {
    counts: reading.counts,
    countedAt: engine.clock.elapsed(),
    lastError: undefined,
  });
  assertNotFrozen(commit.state);
  const account = accountOf(commit.state, intent.accountId);
  if (account.retired) {
    const message = 'The key of this request has been retired.';
    const hint = 'Nothing was signed. Use another.';
    refuse(commit, request, new WaybillError('authentication_required', { message, hint }));
  }
  const lane = enterLane(commit, laneRefOf(intent), account, epoch, reading);
  if (pauseIfSuspected(engine, commit, lane, request, reading.counts)) return;
  assertStillReady(engine, commit, request);
  const clash = invoiceClash(commit.state, intent);
  if (clash) refuse(commit, request, clash);
  if (payoutLacksQuorum(commit.state, request)) refuse(commit, request, quorumRaised());
  const feeCounted = ceilingOfSteps(intent, request.signedSteps?.length ?? 0);
  const verdict = isCleaningUp(request) ? CLEANUP : judge(commit, intent, reading.block, feeCounted);
  if (isApproved(commit, request, verdict, options) && !seriesAhead(commit.state, request))
    signOriginal(engine, commit, { request, lane, reading, verdict, hold: options.hold });
}

function revalidate(
  driver: ChainDriver,
  request: Request,
  laneOptions: SimulationOptions,
): Promise<Revalidation | StepPlan> {
  const index = dueStep(request);
  if (index === undefined) return driver.revalidate(request.intent, laneOptions);
  invariant(driver.planStep, 'a chain that makes steps can plan them');
  const after = request.signedSteps?.findLast(({ inclusion }) => inclusion)?.inclusion?.block;
  const feeBudget = ceilingOfStep(request, index);
  return driver.planStep(request.intent, { index, feeBudget, after }, laneOptions);
}

/** Revalidation failed, perhaps because an outside transaction already paid. If so the request waits for a person. */
async function refuseUnlessPaid(
  engine: Engine,
  actor: Actor,
  seen: Request,
  { history, epoch }: LaneOptions,
  cause: WaybillError,
): Promise<Request> {
  const ref = laneRefOf(seen.intent);
  const counts = await engine.driver(ref.chain).observe(history, (view) => view.counts(ref.signer));
  return engine.ledger.commit(actor, (commit) => {
    const request = liveRequest(commit, seen.id);
    if (!isDue(request, seen)) return request;
    const account = accountOf(commit.state, request.intent.accountId);
    const lane = enterLane(commit, ref, account, epoch, { counts, genesis: undefined });
    if (!pauseIfSuspected(engine, commit, lane, request, counts)) refuse(commit, request, cause);
    return requestOf(commit.state, seen.id);
  });
}

async function revalidateAndSign(
  engine: Engine,
  actor: Actor,
  seen: Request,
  options: SignOptions,
): Promise<Request> {
  const { id, intent } = seen;
  const driver = engine.driver(intent.chain);
  await engine.custody.unlock(intent.accountId, driver.info);
  return onReadLane(engine, { ...laneRefOf(intent), route: intent.lane.route }, async (laneOptions) => {
    const reading = await revalidate(driver, seen, laneOptions).catch((error: unknown) => {
      if (error instanceof WaybillError && !NODE_TROUBLE.some((code) => code === error.code)) return error;
      throw error;
    });
    if (reading instanceof WaybillError) return refuseUnlessPaid(engine, actor, seen, laneOptions, reading);
    const decide = (commit: Commit): Request => {
      const request = liveRequest(commit, id);
      if (isDue(request, seen)) decideToSign(engine, commit, request, laneOptions.epoch, reading, options);
      return requestOf(commit.state, id);
    };
    return commitSigning(engine, actor, decide, {
      queue: engine.memory(laneRefOf(intent)).signingQueue,
      requestId: id,
    });
  });
}

/** A series that waits behind another is only approved for now, since the first will change what it finds on chain. */
function queue(commit: Commit, id: string, options: SignOptions): Request | undefined {
  const request = liveRequest(commit, id);
  if (!seriesAhead(commit.state, request)) return undefined;
  assertNotFrozen(commit.state);
  if (!request.approval && isApproved(commit, request, request.verdict, options))
    commit.record(id, { type: 'Approved', digest: request.digest, approval: { by: 'caller' } });
  return requestOf(commit.state, id);
}

async function signOnce(
  engine: Engine,
  actor: Actor,
  request: Request,
  options: SignOptions,
): Promise<Request> {
  if (request.intent.step) throw notPending(request, 'it is a step of another');
  try {
    const queued =
      request.intent.steps &&
      !request.signedSteps &&
      (await engine.ledger.commit(actor, (commit) => queue(commit, request.id, options)));
    if (queued) return queued;
    return await revalidateAndSign(engine, actor, request, options).catch((error: unknown) => {
      if (hasCode(error, 'revalidation_stale')) return revalidateAndSign(engine, actor, request, options);
      throw error;
    });
  } catch (error) {
    if (hasCode(error, 'lock_timeout', 'database_unavailable', 'outcome_unknown'))
      throw error.with({ requestId: request.id });
    // A concurrent call may have signed meanwhile, and an error would then hide a payment.
    const latest = await engine.read((state) => requestOf(state, request.id));
    if (isSigned(latest) && !isDue(latest, request)) return latest;
    throw error instanceof WaybillError ? error.with({ requestId: request.id }) : error;
  }
}

/** Returns the request signed, or waiting for an approval, its turn or its signer. An error means that this call signed nothing. */
export async function sign(
  engine: Engine,
  actor: Actor,
  request: Request,
  options: SignOptions = {},
): Promise<Request> {
  const { id, intent } = request;
  if (!(await engine.read((state) => state.accounts.get(intent.accountId)?.signer)))
    return signOnce(engine, actor, request, options);
  const memory = engine.memory(laneRefOf(intent));
  const signing =
    memory.signings.get(id) ??
    signOnce(engine, actor, request, options).finally(() => memory.signings.delete(id));
  memory.signings.set(id, signing);
  return signing.catch(async (error: unknown) => {
    // The approval is on disk and any process may sign later, so its caller must not be told that this failed.
    const latest = options.approve && (await engine.read((state) => requestOf(state, id)));
    if (latest && isSigned(latest) && !isDue(latest, request)) return latest;
    if (!latest || !hasTag(latest, 'ready')) throw error;
    memory.faults.set(id, toWaybillError(error));
    return latest;
  });
}
