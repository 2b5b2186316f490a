import type { Simulation } from '../../core/driver.js';
import { type Intent, intentDigest } from '../../core/intent.js';
import { isSigned } from '../../machines/context.js';
import { forOperator } from '../../policy/proposals.js';
import type { Engine } from '../engine.js';
import { enterLane, historyChanged, type LaneSetting } from '../lanes/lanes.js';
import type { Tx } from '../ledger/draft.js';
import { accountOf } from '../lookup.js';
import { isOfPastEpoch } from '../replay/apply-opening.js';
import type { Request } from '../replay/archive.js';
import { shortfall } from '../replay/commitments.js';
import { admitRequest } from './admission.js';
import { cautionsOn } from './cautions.js';
import type { priceOf } from './ceiling.js';
import { possibleDuplicate, suspectsFor, unseenWarnings } from './duplicates.js';
import { assertReady } from './gate.js';
import { type Asked, duplicateOf, precedent } from './idempotency.js';
import { denial } from './refusals.js';
import { judge } from './verdict.js';

// A person has to look at the chain and at their books before deciding on a possible duplicate.
const TO_DECIDE_MS = 24 * 60 * 60_000;

export interface Simulated {
  request: Request;
  /** An earlier request was returned in place of a new one. */
  deduplicated: boolean;
}

/** A reset frees a key only for a call that began after it was signed for, since a new chain may replay the old. */
function assertNoTwinAcrossReset({ state }: Tx, asked: Asked, earlier: Request | undefined): void {
  const holder = asked.idempotencyKey === undefined ? undefined : precedent(state, asked);
  if (!holder || !isSigned(holder) || !isOfPastEpoch(state, holder.intent)) return;
  if (earlier?.id !== holder.id || !isSigned(earlier)) throw historyChanged(holder.intent.chain);
}

/** The node's failure to show all of it may have been a passing one, so a retry simulates it again. */
export const wasPartial = ({ state, verdict }: Request): boolean =>
  state === 'simulated' && verdict.rule === 'completeness';

interface Findings {
  asked: Asked;
  /** Its precedent, as it was when the call began. */
  earlier: Request | undefined;
  proposed: boolean | undefined;
  isErrand: boolean | undefined;
  initcodeHash: string | undefined;
  signer: string;
  setting: LaneSetting;
  simulation: Simulation;
  price: ReturnType<typeof priceOf>;
}

/** Under the lock: what was read of the chain becomes a request, unless its twin has got there first. */
export function openRequest(engine: Engine, tx: Tx, findings: Findings): Simulated {
  const { asked, earlier, proposed, isErrand, initcodeHash, signer, setting, simulation, price } = findings;
  const duplicate = duplicateOf(tx.state, asked, tx.now);
  if (duplicate && !(wasPartial(duplicate) && simulation.completeness === 'complete'))
    return { request: duplicate, deduplicated: true };
  assertNoTwinAcrossReset(tx, asked, earlier);
  const admitted = admitRequest(engine, tx, asked);
  const account = accountOf(tx.state, asked.accountId);
  const lane = enterLane(tx, { chain: asked.chain, signer }, account, setting.epoch, simulation);
  if (initcodeHash)
    assertReady(engine, tx.state, { chain: asked.chain, initcodeHash, genesis: lane.genesis });

  const { call, fees, block, completeness, inflows, concerns, trialFees } = simulation;
  const effects = {
    ...asked,
    lane: { signer, epoch: lane.epoch, route: setting.history.route },
    outflows: [...simulation.transfers, price.fee],
    inflows,
    completeness,
    concerns: concerns?.length ? concerns : undefined,
  };
  const suspects = isErrand
    ? []
    : suspectsFor(engine, tx.state, lane, { ...effects, call }, simulation.counts);
  const byPolicy = judge(tx, effects, block);
  // Its own payment may be what has used up the limit, so even a denial leaves it open for a person.
  const judged = suspects.length > 0 ? possibleDuplicate(suspects, byPolicy) : byPolicy;
  const verdict = proposed && asked.owner === undefined ? forOperator(judged) : judged;
  const unfunded =
    verdict.decision !== 'deny' && suspects.length === 0 && shortfall(lane, effects, simulation);
  if (unfunded) throw unfunded;
  const lifeMs = Math.max(
    engine.parts.expiryMs[verdict.decision === 'ask' ? 'operator' : 'caller'],
    suspects.length > 0 ? TO_DECIDE_MS : 0,
  );
  const cautions = price.steps || isErrand ? [] : cautionsOn(tx.state, effects, asked.owner, tx.now);
  const intent: Intent = {
    ...effects,
    ...admitted,
    call,
    fees,
    trialFees,
    steps: price.steps,
    initcodeHash,
    block,
    warnings: [...simulation.warnings, ...price.warnings, ...(isErrand ? [] : unseenWarnings(lane, tx.now))],
    cautions: cautions.length > 0 ? cautions : undefined,
    summary: `${simulation.description} ${price.sentence}${initcodeHash ? ` Its code, ${initcodeHash}, passed the deploy gate.` : ''}`,
    simulatedAt: new Date(tx.now).toISOString(),
    expiresAt: new Date(tx.now + lifeMs).toISOString(),
  };
  const request = tx.record(intent.requestId, {
    type: 'Simulated',
    intent,
    digest: intentDigest(intent),
    verdict,
  });
  if (verdict.decision === 'deny') throw denial(verdict, request.id);
  return { request, deduplicated: false };
}
