import { min } from '../../core/amounts.js';
import type { ChainDriver, StepPlan } from '../../core/driver.js';
import { invariant } from '../../core/errors.js';
import { MAX_READING_AGE_MS } from '../../core/freshness.js';
import { feeOf, type Intent, intentDigest } from '../../core/intent.js';
import { stepCeiling, stepTransfers } from '../../core/steps.js';
import { isSigned } from '../../machines/context.js';
import { accepts } from '../../machines/request.js';
import {
  conclusionOf,
  dueStep,
  isCleaningUp,
  isHalted,
  mayYetBeSigned,
  pendingStep,
  stepWithRole,
} from '../../machines/steps.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import type { Request } from '../state/archive.js';
import { type LaneRef, laneRefOf, type State } from '../state/state.js';

/** Ends the unsigned part of a request whose account is being deleted. */
export function cancelUnsigned(commit: Commit, request: Request): void {
  const { id } = request;
  if (mayYetBeSigned(request) || (request.handover && accepts(request, 'Cancelled')))
    commit.record(id, { type: 'Cancelled' });
  const left = commit.state.open.get(id)?.request;
  if (!left?.signedSteps || left.state === 'confirmed' || left.cleanupFailure) return;
  if (!isHalted(left)) commit.record(id, { type: 'Cancelled' });
  const message = 'The account was deleted.';
  commit.record(id, { type: 'CleanupDropped', code: 'account_not_found', message });
}

/** The transaction to act on when a caller names this request: its own, or that of the step in flight. */
export const transactionOf = (state: State, request: Request): Request =>
  state.request(pendingStep(request)?.requestId) ?? request;

/** What an operator decides on when they name this request: a higher ceiling is proposed for a step. */
export function decidableOf(state: State, request: Request): Request {
  const step = transactionOf(state, request);
  return step.pendingRaise ? step : request;
}

const isSeriesRunning = (request: Request) =>
  request.signedSteps !== undefined && (pendingStep(request) !== undefined || dueStep(request) !== undefined);

/** The assets for which a running series has granted an allowance, which it will use up or revoke. */
export const preparedAssets = (state: State, ref: LaneRef): string[] =>
  state
    .openRequests(ref)
    .filter((other) => isSeriesRunning(other) && stepWithRole(other, 'prepare'))
    .flatMap(({ intent }) => intent.operation.asset ?? []);

/**
 * Two series on one lane would overwrite each other's preparations, so the second waits for the first.
 * An abandoned step waits for its nonce to be taken, so it holds up nothing.
 */
export function seriesAhead(state: State, request: Request): Request | undefined {
  if (!request.intent.steps || isSigned(request)) return undefined;
  return state
    .openRequests(laneRefOf(request.intent))
    .find((other) => isSeriesRunning(other) && !transactionOf(state, other).abandoned);
}

export const ceilingOfStep = ({ intent, signedSteps = [] }: Request, index: number): bigint =>
  stepCeiling(intent, index, signedSteps.length);

/** A limit on fees is for a whole series, so a step's higher ceiling counts on top of these. */
export function ceilingOfOtherSteps(state: State, step: Request): bigint {
  const parent = state.request(step.intent.step?.of);
  if (!parent) return 0n;
  const approved = ({ intent }: Request) => BigInt(feeOf(intent).amountBaseUnits);
  return (parent.signedSteps ?? [])
    .flatMap(({ requestId }) => (requestId === step.id ? [] : (state.request(requestId) ?? [])))
    .reduce((sum, other) => sum + BigInt(other.ceiling) - approved(other), approved(parent) - approved(step));
}

/** The request for the step that is due. It is signed in the append that opens it, or never. */
export function draftStep(
  engine: Engine,
  commit: Commit,
  parent: Request,
  plan: StepPlan,
  { codec }: ChainDriver,
): { intent: Intent; digest: string } {
  const index = dueStep(parent) ?? -1;
  const step = parent.intent.steps?.[index];
  invariant(step, 'a step is due');
  const { accountId, chain, owner, lane, memo, inflows, completeness } = parent.intent;
  const { call, fees, block } = plan;
  const roomy = 2n * codec.worstCaseFee(call, fees);
  const allowed = ceilingOfStep(parent, index);
  const ceiling = step.role === 'cleanup' && roomy > 0n ? min(allowed, roomy) : allowed;
  const fee = { ...feeOf(parent.intent), amountBaseUnits: `${ceiling}` };
  const intent: Intent = {
    requestId: engine.parts.newId(),
    step: { of: parent.id, digest: parent.digest, index },
    accountId,
    chain,
    owner,
    lane,
    memo,
    operation: step.operation,
    call,
    fees,
    outflows: [...stepTransfers(parent.intent, step), fee],
    inflows: step.role === 'main' ? inflows : undefined,
    completeness,
    warnings: plan.warnings,
    summary: step.summary,
    block,
    simulatedAt: new Date(commit.now).toISOString(),
    expiresAt: new Date(commit.now + MAX_READING_AGE_MS).toISOString(),
  };
  return { intent, digest: intentDigest(intent) };
}

/**
 * The line that ends a series follows that of its last step at once, unless a crash came between them. A reorg
 * can also leave a clean-up due after its account was deleted.
 */
export async function concludeSeries(engine: Engine, ref: LaneRef): Promise<void> {
  const finished = (state: State) => state.openRequests(ref).filter(conclusionOf);
  const keyless = (state: State) =>
    state
      .openRequests(ref)
      .filter((each) => isCleaningUp(each) && !state.accounts.has(each.intent.accountId));
  if (await engine.read((state) => finished(state).length + keyless(state).length === 0)) return;
  await engine.ledger.commit(ENGINE, (commit) => {
    for (const request of keyless(commit.state)) cancelUnsigned(commit, request);
    for (const { id } of finished(commit.state)) commit.record(id, { type: 'Concluded' });
  });
}
