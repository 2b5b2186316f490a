import { isDevelopment } from '../../core/chain-id.js';
import { canonicalJson } from '../../core/digest.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { decisiveOf, isPlan, planOf, type Sent } from '../../core/plan.js';
import type { Actor } from '../../journal/line.js';
import { depthsOf } from '../../policy/depths.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { recordUnlessMoved } from '../ledger/record.js';
import type { Request } from '../state/archive.js';
import { resumedLink } from '../state/links.js';
import { requestOf } from '../state/lookup.js';
import type { State } from '../state/state.js';
import { examinePlan, type PlanFindings } from './examine-plan.js';
import { openPlans, plannerOf, recordPlan } from './open-plan.js';

export interface Tracking extends PlanFindings {
  request: Request;
}

const successorOf = (state: State, { id }: Request) => state.request(state.archive.resolve(resumedLink(id)));

/** Whether the wallet has done the deed in a way of which a request that has ended knows nothing. */
function outlives(request: Request, sent: readonly Sent[]): boolean {
  const recorded = (hash: string) => request.sent?.find((each) => each.hash === hash);
  return decisiveOf(request.intent, sent).some(({ hash, inclusion }) => {
    // A duplicate that reverts must not make a swap that was done read as one to try again.
    if (request.state === 'confirmed' && inclusion?.outcome !== 'succeeded') return false;
    return !recorded(hash) || (inclusion && !recorded(hash)?.inclusion);
  });
}

const hasChanged = (request: Request, sent: readonly Sent[]) =>
  request.settled ? outlives(request, sent) : canonicalJson(sent) !== canonicalJson(request.sent ?? []);

const isMoving = ({ sent = [], settled, state }: Request) =>
  !(settled && state === 'confirmed') && sent.some(({ stage }) => stage !== 'final');

async function look(engine: Engine, request: Request, hashes: readonly string[]): Promise<PlanFindings> {
  const { intent } = request;
  if (hashes.length === 0 && !isMoving(request)) return { sent: request.sent ?? [], unseen: [] };
  const depths = await engine.ledger.read((state) => depthsOf(state.policy, intent.chain));
  const findings = await plannerOf(engine)
    .driverFor(intent)
    .observe({ genesis: planOf(intent).genesis }, (view) => examinePlan(view, depths, request, hashes));
  if (findings.sent.length <= LIMITS.attemptsPerRequest) return findings;
  throw new WaybillError('too_many_requests', {
    message: `A plan keeps at most ${LIMITS.attemptsPerRequest} transactions.`,
    hint: 'Check the receipt of this one on an explorer.',
  });
}

/** A request that has ended never changes, and its transactions can still be sent. That opens its sequel. */
function record(engine: Engine, commit: Commit, request: Request, sent: Sent[]): Request {
  if (!request.settled) {
    if (request.handover) return commit.record(request.id, { type: 'Tracked', sent });
    // A crash came between the lines that open it.
    commit.record(request.id, { type: 'Cancelled' });
  }
  const { intent } = request;
  const mined = decisiveOf(intent, request.sent).filter(({ inclusion }) => inclusion);
  const spent = [...(planOf(intent).spent ?? []), ...mined.map(({ hash }) => hash)];
  const successor = recordPlan(engine, commit, {
    ...intent,
    call: { ...intent.call, resumes: request.id, spent },
  });
  const rest = sent.filter(({ hash }) => !spent.includes(hash));
  return commit.record(successor.id, { type: 'Tracked', sent: rest });
}

/** One look at a plan's transactions, among them any `hashes` that are new. */
export async function trackPlan(
  engine: Engine,
  actor: Actor,
  requestId: string,
  hashes: readonly string[] = [],
): Promise<Tracking> {
  const [request, successor] = await engine.ledger.read((state) => {
    const found = requestOf(state, requestId);
    return [found, successorOf(state, found)] as const;
  });
  if (!isPlan(request.intent)) {
    throw new WaybillError('request_not_found', {
      message: 'That request is not a plan for another wallet.',
      hint: 'Read it with get_transaction_status.',
    });
  }
  if (successor) return trackPlan(engine, actor, successor.id, hashes);
  const { spent = [] } = planOf(request.intent);
  const findings = await look(
    engine,
    request,
    hashes.filter((hash) => !spent.includes(hash)),
  );
  if (!hasChanged(request, findings.sent)) return { request, ...findings };
  const recorded = await engine.ledger.commit(actor, (commit) => {
    const isCurrent = commit.state.isUnchanged(request) && !successorOf(commit.state, request);
    return isCurrent ? record(engine, commit, request, findings.sent) : undefined;
  });
  // Another process got there first, and what it saw may be newer.
  if (!recorded) return trackPlan(engine, actor, request.id, hashes);
  return { request: recorded, sent: recorded.sent ?? [], unseen: findings.unseen };
}

/** Carries an open plan on while nobody tracks it. It never throws: `trackPlan` is what says why it is held up. */
export async function advancePlan(engine: Engine, open: Request): Promise<void> {
  const isDue = engine.clock.now() >= Date.parse(open.handover?.until ?? '');
  try {
    const { request } = await trackPlan(engine, ENGINE, open.id);
    const isMined = decisiveOf(request.intent, request.sent).some(({ inclusion }) => inclusion);
    if (isDue && !request.settled && !isMined) await recordUnlessMoved(engine, request, { type: 'Lapsed' });
  } catch (error) {
    if (hasCode(error, 'history_mismatch') && isDevelopment(open.intent.chain))
      await recordUnlessMoved(engine, open, { type: 'ChainReset' }).catch(() => undefined);
  }
}

export async function advancePlans(engine: Engine): Promise<void> {
  // One at a time, since a public node may be behind them all.
  for (const request of await engine.ledger.read(openPlans)) await advancePlan(engine, request);
}
