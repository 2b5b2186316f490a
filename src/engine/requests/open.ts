import type { Simulation } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { type Intent, intentDigest } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { isSigned } from '../../machines/context.js';
import { forOperator } from '../../policy/proposals.js';
import type { Engine } from '../engine.js';
import { enterLane, historyChanged, type LaneSetting } from '../lanes/lanes.js';
import type { Tx } from '../ledger/draft.js';
import { accountOf } from '../lookup.js';
import { admit } from '../owners.js';
import { isOfPastEpoch } from '../replay/apply-opening.js';
import type { Request } from '../replay/archive.js';
import { shortfall } from '../replay/commitments.js';
import type { priceOf } from './ceiling.js';
import { expireLapsed } from './expiry.js';
import { assertReady } from './gate.js';
import { type Asked, duplicateOf, precedent } from './idempotency.js';
import { denial } from './refusals.js';
import { judge } from './verdict.js';

export interface Simulated {
  request: Request;
  /** An earlier request was returned in place of a new one. */
  deduplicated: boolean;
}

/** For a call that has no duplicate, so that an earlier request under its key can only have lapsed. */
export function makeWayFor(tx: Tx, asked: Asked): void {
  const lapsed = precedent(tx.state, asked);
  if (lapsed && !lapsed.settled) tx.record(lapsed.id, { type: 'Expired' });
  admit(tx, asked.owner, asked);
  if (tx.state.open.size >= LIMITS.openRequests) expireLapsed(tx);
  if (tx.state.open.size < LIMITS.openRequests) return;
  throw new WaybillError('too_many_requests', {
    message: `${LIMITS.openRequests} requests are already open.`,
    hint: 'Execute or cancel some, or wait for them to settle or expire.',
  });
}

/** A reset frees a key only for a call that began after it was signed for, since a new chain may replay the old. */
function assertNoTwinAcrossReset({ state }: Tx, asked: Asked, earlier: Request | undefined): void {
  const holder = asked.idempotencyKey === undefined ? undefined : precedent(state, asked);
  if (!holder || !isSigned(holder) || !isOfPastEpoch(state, holder.intent)) return;
  if (earlier?.id !== holder.id || !isSigned(earlier)) throw historyChanged(holder.intent.chain);
}

interface Findings {
  asked: Asked;
  /** Its precedent, as it was when the call began. */
  earlier: Request | undefined;
  proposed: boolean | undefined;
  initcodeHash: string | undefined;
  signer: string;
  setting: LaneSetting;
  simulation: Simulation;
  price: ReturnType<typeof priceOf>;
}

/** Under the lock: what was read of the chain becomes a request, unless its twin has got there first. */
export function openRequest(engine: Engine, tx: Tx, findings: Findings): Simulated {
  const { asked, earlier, proposed, initcodeHash, signer, setting, simulation, price } = findings;
  const duplicate = duplicateOf(tx.state, asked, tx.now);
  if (duplicate) return { request: duplicate, deduplicated: true };
  assertNoTwinAcrossReset(tx, asked, earlier);
  makeWayFor(tx, asked);
  const account = accountOf(tx.state, asked.accountId);
  const lane = enterLane(tx, { chain: asked.chain, signer }, account, setting.epoch, simulation);
  if (initcodeHash)
    assertReady(engine, tx.state, { chain: asked.chain, initcodeHash, genesis: lane.genesis });

  const { call, fees, block, completeness, inflows } = simulation;
  const effects = {
    ...asked,
    lane: { signer, epoch: lane.epoch, route: setting.history.route },
    outflows: [...simulation.transfers, price.fee],
    inflows,
    completeness,
  };
  const judged = judge(tx, effects, block);
  const verdict = proposed && asked.owner === undefined ? forOperator(judged) : judged;
  const unfunded = verdict.decision !== 'deny' && shortfall(lane, effects, simulation);
  if (unfunded) throw unfunded;
  const lifeMs = engine.parts.expiryMs[verdict.decision === 'ask' ? 'operator' : 'caller'];
  const intent: Intent = {
    ...effects,
    requestId: engine.parts.newId(),
    call,
    fees,
    steps: price.steps,
    initcodeHash,
    block,
    warnings: [...simulation.warnings, ...price.warnings],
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
