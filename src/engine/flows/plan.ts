import { canonicalJson } from '../../core/digest.js';
import { hasCode, invariant, WaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { decisiveOf, planOf, type Sent } from '../../core/plan.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import type { Request } from '../state/archive.js';
import { resumedLink } from '../state/links.js';
import { requestOf } from '../state/lookup.js';
import type { State } from '../state/state.js';
import { examinePlan, type PlanFindings } from './examine-plan.js';
import type { Flow } from './flow.js';
import { recordPlan } from './open-plan.js';

export interface Tracking extends PlanFindings {
  request: Request;
}

const successorOf = (state: State, { id }: Request) => state.request(state.archive.resolve(resumedLink(id)));

/** Whether the wallet has sent or mined a main transaction that the settled request does not have. */
function needsSuccessor(request: Request, sent: readonly Sent[]): boolean {
  const recorded = (hash: string) => request.sent?.find((each) => each.hash === hash);
  return decisiveOf(request.intent, sent).some(({ hash, inclusion }) => {
    // If the plan succeeded, a duplicate that reverts must not make it look failed, which would invite a retry.
    if (request.state === 'confirmed' && inclusion?.outcome !== 'succeeded') return false;
    return !recorded(hash) || (inclusion && !recorded(hash)?.inclusion);
  });
}

const hasChanged = (request: Request, sent: readonly Sent[]) =>
  request.settled ? needsSuccessor(request, sent) : canonicalJson(sent) !== canonicalJson(request.sent ?? []);

const isMoving = ({ sent = [], settled, state }: Request) =>
  !(settled && state === 'confirmed') && sent.some(({ stage }) => stage !== 'final');

async function readPlan(engine: Engine, request: Request, hashes: readonly string[]): Promise<PlanFindings> {
  const { intent } = request;
  if (hashes.length === 0 && !isMoving(request)) return { sent: request.sent ?? [], unseen: [] };
  const depths = await engine.read((state) => state.depthsOn(intent.chain));
  invariant(engine.parts.planDriver, 'a feature that opens plans gives their driver');
  const findings = await engine.parts
    .planDriver(intent)
    .observe({ genesis: planOf(intent).genesis }, (view) => examinePlan(view, depths, request, hashes));
  if (findings.sent.length <= LIMITS.attemptsPerRequest) return findings;
  throw new WaybillError('too_many_requests', {
    message: `A plan keeps at most ${LIMITS.attemptsPerRequest} transactions.`,
    hint: 'Check the receipt of this one on an explorer.',
  });
}

/** A settled plan never changes, but the wallet can still send its transactions. Those go to a new, successor request. */
function record(engine: Engine, commit: Commit, request: Request, sent: Sent[]): Request {
  if (!request.settled) {
    if (request.handover) return commit.record(request.id, { type: 'Tracked', sent });
    // A crash came between the lines that open it.
    commit.record(request.id, { type: 'Cancelled' });
  }
  const { intent } = request;
  const mined = decisiveOf(intent, request.sent).filter(({ inclusion }) => inclusion);
  const spent = [...(planOf(intent).spent ?? []), ...mined.map(({ hash }) => hash)];
  const call = { ...intent.call, resumes: request.id, spent };
  const successor = recordPlan(engine, commit, { ...intent, call });
  const rest = sent.filter(({ hash }) => !spent.includes(hash));
  return commit.record(successor.id, { type: 'Tracked', sent: rest });
}

/** Checks a plan's transactions on chain once, including any new `hashes`. */
export async function trackPlan(
  engine: Engine,
  actor: Actor,
  requestId: string,
  hashes: readonly string[] = [],
): Promise<Tracking> {
  const [request, successor] = await engine.read((state) => {
    const found = requestOf(state, requestId);
    return [found, successorOf(state, found)] as const;
  });
  if (request.flow !== 'plan') {
    throw new WaybillError('request_not_found', {
      message: 'That request is not a plan for another wallet.',
      hint: [{ do: 'readStatus' }],
    });
  }
  if (successor) return trackPlan(engine, actor, successor.id, hashes);
  const { spent = [] } = planOf(request.intent);
  const fresh = hashes.filter((hash) => !spent.includes(hash));
  const findings = await readPlan(engine, request, fresh);
  if (!hasChanged(request, findings.sent)) return { request, ...findings };
  const recorded = await engine.ledger.commit(actor, (commit) => {
    const isCurrent = commit.state.isUnchanged(request) && !successorOf(commit.state, request);
    return isCurrent ? record(engine, commit, request, findings.sent) : undefined;
  });
  // Another process got there first, and what it saw may be newer.
  if (!recorded) return trackPlan(engine, actor, request.id, hashes);
  return { request: recorded, sent: recorded.sent ?? [], unseen: findings.unseen };
}

/** Advances an open plan in the background. It never throws: a caller sees any fault through `trackPlan`. */
async function advancePlan(engine: Engine, open: Request): Promise<void> {
  const isDue = engine.clock.now() >= Date.parse(open.handover?.until ?? '');
  try {
    const { request } = await trackPlan(engine, ENGINE, open.id);
    const isMined = decisiveOf(request.intent, request.sent).some(({ inclusion }) => inclusion);
    if (isDue && !request.settled && !isMined)
      await engine.ledger.recordIfUnchanged(request, { type: 'Lapsed' });
  } catch (error) {
    if (hasCode(error, 'history_mismatch') && engine.isDevelopment(open.intent.chain))
      await engine.ledger.recordIfUnchanged(open, { type: 'ChainReset' }).catch(() => undefined);
  }
}

export const planFlow: Flow = {
  advance: advancePlan,
  watch: {
    backoff: { share: 1 / 2, leastMs: 15_000, mostMs: 180_000 },
    // One at a time, since they may all use one public node.
    run: async (engine, requests) => {
      for (const request of requests) await advancePlan(engine, request);
    },
  },
};
