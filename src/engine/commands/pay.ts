import type { Simulation } from '../../core/driver.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted, isSigned } from '../../machines/context.js';
import { differingFields } from '../checks/idempotency.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { decideToSign } from '../signing/sign.js';
import type { Request } from '../state/archive.js';
import { holdersOf, requestOf } from '../state/lookup.js';
import { execute } from './execute.js';
import { type SimulateInput, simulate } from './simulate.js';
import { deliver, NO_WAIT, type WaitOptions, waitFor } from './status.js';

export interface Payment extends SimulateInput {
  idempotencyKey: string;
  /** Whether the simulation holds only what the caller asked for, so that asking was approval enough. */
  isAsAsked(request: Request): boolean;
}

/** Callers repeat a payment to poll it, so a repeat must not revive one that somebody has cancelled. */
async function cancelledUnder(
  engine: Engine,
  { token }: Actor,
  payment: Payment,
): Promise<Request | undefined> {
  const [earlier] = await engine.read((state) => holdersOf(state, payment.idempotencyKey, token));
  if (earlier?.state !== 'cancelled' || isCommitted(earlier)) return undefined;
  const operation = engine.driver(payment.chain).normalise(payment.operation);
  const asked = { ...payment, operation, maxFee: earlier.intent.maxFee };
  return differingFields(earlier.intent, asked).length === 0 ? earlier : undefined;
}

/**
 * Simulates and executes, with one reading of the chain and one commit before the send. A request that is not as asked
 * is returned unsigned. Repeating the call, at any point, returns the same request.
 */
export async function pay(
  engine: Engine,
  actor: Actor,
  payment: Payment,
  waitOptions: WaitOptions,
): Promise<Request> {
  const cancelled = await cancelledUnder(engine, actor, payment);
  if (cancelled) return cancelled;
  const { info, codec } = engine.driver(payment.chain);

  // Only a shortcut. If it leaves the request simulated, even by throwing, `execute` goes on from there.
  function signAtOnce(commit: Commit, request: Request, simulation: Simulation): Request {
    if (!simulation.isSignable || !payment.isAsAsked(request)) return request;
    const reading = { ...simulation, minimumFee: codec.worstCaseFee(simulation.call, simulation.fees) };
    decideToSign(engine, commit, request, request.intent.lane.epoch, reading, { approve: true });
    return requestOf(commit.state, request.id);
  }

  const { request, deduplicated } = await simulate(engine, actor, payment, {
    prepare: () => engine.custody.unlock(payment.accountId, info),
    opened: signAtOnce,
  });
  if (isSigned(request) && !deduplicated) return deliver(engine, request, waitOptions);
  if (request.state === 'simulated' && !request.asked && !payment.isAsAsked(request)) return request;
  const executed = await execute(engine, actor, request.id, request.digest, { ...waitOptions, ...NO_WAIT });
  return waitFor(engine, executed, waitOptions);
}
