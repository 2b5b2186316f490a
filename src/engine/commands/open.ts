import type { Simulation } from '../../core/driver.js';
import { type Intent, intentDigest } from '../../core/intent.js';
import { isSigned } from '../../machines/context.js';
import { forOperator, noPolicyOn, type Verdict } from '../../policy/policy.js';
import { admitRequest } from '../checks/admission.js';
import { cautionsOn } from '../checks/cautions.js';
import { possibleDuplicate, suspectsFor, unseenWarnings } from '../checks/duplicates.js';
import type { priceOf } from '../checks/fee-ceiling.js';
import { assertReady } from '../checks/gate.js';
import { type Asked, duplicateOf, earlierRequest } from '../checks/idempotency.js';
import { invoiceClash } from '../checks/invoices.js';
import { judge } from '../checks/policy.js';
import { denial } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import { enterLane, historyChanged, type LaneOptions } from '../lanes/lanes.js';
import type { Commit } from '../ledger/commit.js';
import { isOfPastEpoch } from '../state/apply-opening.js';
import type { Request } from '../state/archive.js';
import { shortfall } from '../state/commitments.js';
import { accountOf } from '../state/lookup.js';

// A person has to look at the chain and at their books before deciding on a possible duplicate.
const TO_DECIDE_MS = 24 * 60 * 60_000;

export interface Opened {
  request: Request;
  /** An earlier request was returned in place of a new one. */
  deduplicated: boolean;
}

/**
 * A chain's reset frees the keys used on it. But if another call with this key was signed while this one was simulating,
 * the new chain may still take those bytes, so a second request could pay twice.
 */
function assertNoDuplicateAcrossReset({ state }: Commit, asked: Asked, earlier: Request | undefined): void {
  const holder = asked.idempotencyKey === undefined ? undefined : earlierRequest(state, asked);
  if (!holder || !isSigned(holder) || !isOfPastEpoch(state, holder)) return;
  if (earlier?.id !== holder.id || !isSigned(earlier)) throw historyChanged(holder.intent.chain);
}

/** The node could not show all effects. That may have been temporary, so a retry simulates again. */
export const wasPartial = ({ state, verdict }: Request): boolean =>
  state === 'simulated' && verdict.rule === 'completeness';

interface Findings {
  asked: Asked;
  /** The earlier request under its key, as it was when the call began. */
  earlier: Request | undefined;
  proposed: boolean | undefined;
  isHandedOver: boolean | undefined;
  initcodeHash: string | undefined;
  signer: string;
  laneOptions: LaneOptions;
  simulation: Simulation;
  price: ReturnType<typeof priceOf>;
}

/** Under the lock: turns a simulation into a request, unless a concurrent call with the same key opened one first. */
export function openRequest(engine: Engine, commit: Commit, findings: Findings): Opened {
  const { asked, earlier, proposed, isHandedOver, initcodeHash, signer, laneOptions, simulation, price } =
    findings;
  const duplicate = duplicateOf(commit.state, asked, commit.now);
  if (duplicate && !(wasPartial(duplicate) && simulation.completeness === 'complete'))
    return { request: duplicate, deduplicated: true };
  assertNoDuplicateAcrossReset(commit, asked, earlier);
  const clash = invoiceClash(commit.state, asked);
  if (clash) throw clash;
  const admitted = admitRequest(engine, commit, asked);
  const account = accountOf(commit.state, asked.accountId);
  const lane = enterLane(commit, { chain: asked.chain, signer }, account, laneOptions.epoch, simulation);
  if (initcodeHash)
    assertReady(engine, commit.state, { chain: asked.chain, initcodeHash, genesis: lane.genesis });

  const { call, fees, block, completeness, inflows, concerns, trialFees } = simulation;
  const effects = {
    ...asked,
    lane: { signer, epoch: lane.epoch, route: laneOptions.history.route },
    outflows: [...simulation.transfers, price.fee],
    inflows,
    completeness,
    concerns: concerns?.length ? concerns : undefined,
  };
  const suspects = isHandedOver
    ? []
    : suspectsFor(engine, commit.state, lane, { ...effects, call }, simulation.counts);
  const byPolicy = judge(commit, effects, block);
  // A possible duplicate waits for a person even if policy denies it: its own payment may have used up the limit.
  const judged = suspects.length > 0 ? possibleDuplicate(suspects, byPolicy) : byPolicy;
  const verdict = proposed && asked.owner === undefined ? forOperator(judged) : judged;
  const unfunded =
    verdict.decision !== 'deny' &&
    suspects.length === 0 &&
    shortfall(commit.state, lane, effects, simulation);
  if (unfunded) throw unfunded;

  const cautions =
    price.steps || isHandedOver ? [] : cautionsOn(commit.state, effects, asked.owner, commit.now);
  const unseen = isHandedOver ? [] : unseenWarnings(lane, commit.now);
  const intent: UndatedIntent = {
    ...effects,
    ...admitted,
    call,
    fees,
    trialFees,
    steps: price.steps,
    initcodeHash,
    block,
    warnings: [
      ...simulation.warnings,
      ...price.warnings,
      ...unseen,
      ...noPolicyWarnings(engine, asked.chain, verdict),
    ],
    cautions: cautions.length > 0 ? cautions : undefined,
    summary: `${simulation.description} ${price.sentence}${initcodeHash ? ` Its code, ${initcodeHash}, passed the deploy gate.` : ''}`,
  };
  return { request: recordOpening(engine, commit, intent, verdict), deduplicated: false };
}

export function noPolicyWarnings(engine: Engine, chain: string, { rule }: Verdict): string[] {
  const isReal = !engine.isDevelopment(chain) && !engine.driver(chain).info.boundKeysOnly;
  return isReal && rule === 'no_policy' ? [noPolicyOn(chain)] : [];
}

export type UndatedIntent = Omit<Intent, 'simulatedAt' | 'expiresAt'>;

/** Writes a request's first line, and then throws if policy denies it. */
export function recordOpening(
  engine: Engine,
  commit: Commit,
  undated: UndatedIntent,
  verdict: Verdict,
): Request {
  const lifeMs = Math.max(
    engine.parts.expiryMs[verdict.decision === 'ask' ? 'operator' : 'caller'],
    verdict.duplicateOf ? TO_DECIDE_MS : 0,
  );
  const intent = {
    ...undated,
    simulatedAt: new Date(commit.now).toISOString(),
    expiresAt: new Date(commit.now + lifeMs).toISOString(),
  };
  const request = commit.record(intent.requestId, {
    type: 'Simulated',
    intent,
    digest: intentDigest(intent),
    verdict,
  });
  if (verdict.decision === 'deny') throw denial(verdict, request.id);
  return request;
}
