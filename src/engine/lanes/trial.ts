import { totalOf } from '../../core/amounts.js';
import { signaturesOf } from '../../core/approval.js';
import type { Trial } from '../../core/driver.js';
import { hasCode } from '../../core/errors.js';
import { assetKey, type Outflow, transfersOf } from '../../core/intent.js';
import { awaitsTrial } from '../../machines/context.js';
import type { RequestEvent } from '../../machines/events.js';
import { accepts } from '../../machines/request.js';
import { evaluate } from '../../policy/evaluate.js';
import { limitTime } from '../../policy/spending.js';
import { circumstancesOf } from '../checks/policy.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { readMarket, resign, unlockFor } from '../signing/re-sign.js';
import { checkedBlockOf, type Request } from '../state/archive.js';
import type { LaneRef } from '../state/state.js';
import { laneOptionsOf } from './lanes.js';

// The account's later writes wait behind a trial, so one that a working node never answers is cancelled.
const ANSWER_WITHIN_MS = 60_000;

/** Undefined if policy allows the request with these transfers too, given the approval that it has. */
function objection({ state, now }: Commit, request: Request, transfers: Outflow[]): string | undefined {
  if (transfers.length === 0) return undefined;
  const { intent, ceiling, approval } = request;
  const circumstances = circumstancesOf(state, intent, limitTime(now, checkedBlockOf(request)));
  const counted = (asset: string) =>
    totalOf(transfersOf(intent).filter((each) => assetKey(each.asset) === asset));
  const withTransfers = { ...intent, outflows: [...transfers, ...intent.outflows] };
  const {
    decision,
    reason,
    operators = 1,
  } = evaluate(state.policy, withTransfers, {
    ...circumstances,
    spent: (address, asset) => circumstances.spent(address, asset) - counted(asset),
    feeCounted: BigInt(ceiling),
  });
  const isAllowed =
    decision === 'allow' || (decision === 'ask' && signaturesOf(approval).length >= operators);
  return isAllowed ? undefined : `Policy refuses what its simulation showed. ${reason}`;
}

function eventOf(commit: Commit, request: Request, trial: Trial): RequestEvent {
  if ('failure' in trial) return { type: 'TrialFailed', ...trial.failure };
  const message = objection(commit, request, trial.transfers);
  return message
    ? { type: 'TrialFailed', code: 'policy_denied', message }
    : { type: 'Tried', transfers: trial.transfers };
}

/**
 * Has the node simulate the next request's first signature, then signs what to broadcast: the request with the fee that
 * it needs, or else a cancel. The node has seen a valid signature by then, so only the chain can end it.
 */
export async function runTrial(
  engine: Engine,
  ref: LaneRef,
  catchFault: (request: Request, work: Promise<unknown>) => Promise<unknown>,
): Promise<void> {
  const driver = engine.driver(ref.chain);
  const memory = engine.memory(ref);
  const next = memory.counts?.mined;
  if (!driver.trial) return;
  const [request, { history }] = await engine.read((state) => {
    const isDue = (each: Request) => each.nonce === next && awaitsTrial(each) && accepts(each, 'Tried');
    return [
      state.frozen ? undefined : state.signedRequests(ref).find(isDue),
      laneOptionsOf(state, ref),
    ] as const;
  });
  const attempt = request?.attempts[0];
  if (!request || !attempt) return;
  const earlierFault = memory.faults.get(request.id);
  const giveUp = (error: unknown): Trial => {
    const isOverdue = engine.clock.now() - Date.parse(attempt.signedAt) >= ANSWER_WITHIN_MS;
    if (!earlierFault || !isOverdue || !hasCode(error, 'chain_unreachable')) throw error;
    const message =
      'The node answers other calls, and not its simulation. It may be too slow, or print too much.';
    return { failure: { code: 'simulation_failed', message } };
  };
  const work = async () => {
    if (earlierFault && !memory.isDue(attempt.hash, engine.clock.elapsed())) throw earlierFault;
    memory.backOff(attempt.hash, engine.clock.elapsed());
    const trial = await driver
      .trial?.(history, request, engine.custody.signedBytes(request.id, attempt))
      .catch(giveUp);
    const toCancel = await driver.observe(history, (view) =>
      readMarket(view, driver.codec, request, 'cancel'),
    );
    await unlockFor(engine, request);
    await engine.ledger.commit(ENGINE, (commit) => {
      if (!trial || !commit.state.isUnchanged(request) || commit.state.frozen) return;
      // A crash may have come between that line and the signature.
      const tried = request.trial ? request : commit.record(request.id, eventOf(commit, request, trial));
      if ('failure' in trial || tried.trial?.failure)
        resign(engine, commit, tried, { purpose: 'cancel', market: toCancel });
      else {
        const market = { ...toCancel, fees: trial.market };
        resign(engine, commit, tried, { purpose: 'bump', market, least: trial.floor });
      }
    });
  };
  await catchFault(request, work());
}
