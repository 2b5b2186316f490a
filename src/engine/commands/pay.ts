import type { Simulation } from '../../core/driver.js';
import type { Caution } from '../../core/intent.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted, isSigned, suspectsOf } from '../../machines/context.js';
import { cautionsOn } from '../checks/cautions.js';
import { unseenWarnings } from '../checks/duplicates.js';
import { isLapsed } from '../checks/expiry.js';
import { differingFields } from '../checks/idempotency.js';
import { normalisedIn } from '../checks/operation.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { decideToSign } from '../signing/sign.js';
import { isOfPastEpoch } from '../state/apply-opening.js';
import type { Request } from '../state/archive.js';
import { holdersOf, requestOf } from '../state/lookup.js';
import { laneRefOf, type State } from '../state/state.js';
import { execute } from './execute.js';
import { type SimulateInput, simulate } from './simulate.js';
import { current, deliver, NO_WAIT, type WaitOptions, waitFor } from './status.js';

export interface Payment extends SimulateInput {
  idempotencyKey: string;
  /** Whether the simulation shows only what the caller asked for, so that asking was approval enough. */
  isAsAsked(request: Request): boolean;
}

const isWarning = ({ kind }: Caution) => kind !== 'new_recipient';

/** The warnings that an unsigned request has come to deserve since it was simulated. */
export function laterWarnings(state: State, { intent }: Request, nowMs: number): string[] {
  const isNew = ({ kind }: Caution) => !intent.cautions?.some((known) => known.kind === kind);
  const cautions = cautionsOn(state, intent, intent.owner, nowMs);
  return cautions.filter((each) => isWarning(each) && isNew(each)).map(({ message }) => message);
}

/** Whether the caller must see the preflight first. That includes a payment that could not be checked for duplicates. */
function needsLook(state: State, request: Request, payment: Payment, nowMs: number): boolean {
  const lane = state.lane(laneRefOf(request.intent));
  return (
    !payment.isAsAsked(request) ||
    request.intent.cautions?.some(isWarning) ||
    suspectsOf(request).length > 0 ||
    (lane !== undefined && unseenWarnings(lane, nowMs).length > 0)
  );
}

/** Callers repeat a payment to poll it, so a repeat must not revive one that was cancelled, or that stopped and was left to expire. */
function givenUp(
  engine: Engine,
  state: State,
  { token }: Actor,
  payment: Payment,
  now: number,
): Request | undefined {
  const [earlier] = holdersOf(state, payment.idempotencyKey, token);
  if (!earlier || isCommitted(earlier) || isOfPastEpoch(state, earlier)) return undefined;
  const hasExpired = earlier.state === 'expired' || isLapsed(state, earlier, now);
  const wasLeft = hasExpired && !earlier.asked && needsLook(state, earlier, payment, now);
  if (earlier.state !== 'cancelled' && !wasLeft) return undefined;
  const operation = normalisedIn(state, engine.driver(payment.chain), payment.operation);
  const asked = { ...payment, operation, maxFee: earlier.intent.maxFee };
  return differingFields(earlier.intent, asked).length === 0 ? earlier : undefined;
}

/**
 * Simulates and executes, with one reading of the chain and one commit before the send. A request whose preflight
 * its caller must see is returned unsigned. Repeating the call, at any point, returns the same request.
 */
export async function pay(
  engine: Engine,
  actor: Actor,
  payment: Payment,
  waitOptions: WaitOptions,
): Promise<Request> {
  // Asked again under the lock, since the request may end while the chain is read.
  const standing = (state: State, now = engine.clock.now()) => givenUp(engine, state, actor, payment, now);
  const ended = await engine.read(standing);
  if (ended) return current(engine, ended.id);
  const { info, codec } = engine.driver(payment.chain);

  // Only a shortcut. If it leaves the request simulated, even by throwing, `execute` goes on from there.
  function signAtOnce(commit: Commit, request: Request, simulation: Simulation): Request {
    const isRemote = commit.state.accounts.get(payment.accountId)?.signer !== undefined;
    if (isRemote || !simulation.isSignable || needsLook(commit.state, request, payment, commit.now))
      return request;
    const reading = { ...simulation, minimumFee: codec.worstCaseFee(simulation.call, simulation.fees) };
    decideToSign(engine, commit, request, request.intent.lane.epoch, reading, { approve: true });
    return requestOf(commit.state, request.id);
  }

  const { request, deduplicated } = await simulate(engine, actor, payment, {
    prepare: () => engine.custody.unlock(payment.accountId, info),
    standing,
    opened: signAtOnce,
  });
  if (isSigned(request) && !deduplicated) return deliver(engine, request, waitOptions);
  if (await engine.read(standing)) return current(engine, request.id);
  const mustStop = (state: State, now = engine.clock.now()) =>
    needsLook(state, request, payment, now) || laterWarnings(state, request, now).length > 0;
  if (request.state === 'simulated' && !request.asked && (await engine.read(mustStop))) return request;
  const executed = await execute(engine, actor, request.id, request.digest, { ...waitOptions, ...NO_WAIT });
  return waitFor(engine, executed, waitOptions);
}
