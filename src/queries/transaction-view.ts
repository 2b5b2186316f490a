import { formatAmount } from '../core/amounts.js';
import { approversOf } from '../core/approval.js';
import { type Caution, feeOf, type Intent, raiseDigest } from '../core/intent.js';
import { FOR_AGENTS, type Wording, word } from '../core/next-step.js';
import { isOurs } from '../core/outcomes.js';
import { decisiveOf } from '../core/plan.js';
import { type Engine, type Request, requestOf, type State, type Wait, waitOf } from '../engine/index.js';
import { endingOf, isDelivered, isSignedElsewhere } from '../machines/context.js';
import { assetIn, flowsView, movedView } from './amounts-view.js';
import { nextStep, quorumText, WAITS } from './next-step.js';
import { payoutInBrief } from './payout-view.js';
import { plannedSteps, stepsView } from './steps-view.js';

/** A first payment to somebody is no fault, so it is a note and not a warning. */
export function cautionsView(warnings: string[], cautions: Caution[] = []) {
  const messages = (isNote: boolean) =>
    cautions.filter(({ kind }) => (kind === 'new_recipient') === isNote).map(({ message }) => message);
  const notes = messages(true);
  return { warnings: [...warnings, ...messages(false)], notes: notes.length > 0 ? notes : undefined };
}

function preflightOf(intent: Intent, intentDigest: string) {
  return {
    simulationId: intent.requestId,
    intentDigest,
    status: 'succeeded',
    simulatedAt: intent.simulatedAt,
    blockReference: `${intent.block.number}`,
    blockHash: intent.block.hash,
    blockTimestamp: `${intent.block.timestamp}`,
    simulationCompleteness: intent.completeness,
    summary: intent.summary,
    ...flowsView(intent),
    steps: plannedSteps(intent),
    ...cautionsView(intent.warnings, intent.cautions),
  };
}

function cancellationOf(request: Request): string | undefined {
  if (!request.attempts.some(({ purpose }) => purpose === 'cancel')) return undefined;
  const ending = request.inclusion && endingOf(request, request.inclusion);
  if (!ending) return 'pending';
  return ending === 'cancelled' ? 'won' : 'lost';
}

function signingOf(request: Request, fee: (baseUnits: string) => string) {
  const { revalidation, attempts, inclusion, pendingRaise } = request;
  if (!revalidation || request.signature) return undefined;
  return {
    revalidatedAt: revalidation.at,
    revalidationBlockReference: `${revalidation.block.number}`,
    revalidationBlockHash: revalidation.block.hash,
    revalidationBlockTimestamp: `${revalidation.block.timestamp}`,
    transactionId: inclusion && isOurs(inclusion) ? inclusion.hash : request.current,
    nonce: request.nonce,
    feeCeiling: fee(request.ceiling),
    attempts: attempts.map(({ hash, purpose, worstCaseFee, signedAt, reply }) => ({
      transactionId: hash,
      purpose,
      worstCaseFee: fee(worstCaseFee),
      signedAt,
      nodeReply: reply?.kind,
      untrustedNodeText: reply?.text,
    })),
    proposedFeeCeiling: pendingRaise && {
      amount: fee(pendingRaise.ceiling),
      purpose: pendingRaise.purpose,
      digest: raiseDigest(pendingRaise),
      expiresAt: pendingRaise.expiresAt,
    },
    cancellation: cancellationOf(request),
    abandoned: request.abandoned,
  };
}

function inclusionOf(request: Request, fee: (baseUnits: string) => string) {
  const { inclusion, state, settled } = request;
  if (!inclusion) return undefined;
  const { depositPaid } = inclusion;
  return {
    blockReference: `${inclusion.block.number}`,
    blockHash: inclusion.block.hash,
    feePaid: inclusion.feePaid && fee(inclusion.feePaid),
    feePaidBaseUnits: inclusion.feePaid,
    depositPaid: depositPaid && fee(depositPaid),
    moved: inclusion.moved && movedView(request.intent, inclusion.moved),
    contractAddress: inclusion.details?.contractAddress,
    replacedBy: inclusion.outcome === 'foreign' ? inclusion.hash : undefined,
    /** How it will end if its block becomes final. */
    provisionalState: settled || state === 'confirmed' ? undefined : endingOf(request, inclusion),
  };
}

/** For a plan: the other wallet's transaction that decides it, once one is mined. */
function sentOf({ intent, sent }: Request) {
  const mined = decisiveOf(intent, sent).flatMap(({ inclusion }) => inclusion ?? []);
  const inclusion = mined.find(({ outcome }) => outcome === 'succeeded') ?? mined[0];
  return inclusion && { transactionId: inclusion.hash, blockReference: `${inclusion.block.number}` };
}

/** For a signed message. The signature itself goes only to its caller. */
function messageView(request: Request) {
  const { signature, delivery, revalidation, flow } = request;
  if (!signature) return undefined;
  const { nonce, validBefore } = signature;
  const { status, failure, bytes, sha256 } = delivery?.reply ?? {};
  const attempts = delivery?.attempts ?? 0;
  return {
    signedAt: revalidation?.at,
    authorizationNonce: nonce,
    validBefore: validBefore === undefined ? undefined : new Date(validBefore * 1000).toISOString(),
    delivery:
      flow === 'purchase'
        ? { delivered: isDelivered(request), attempts, status, failure, bytes, sha256 }
        : undefined,
  };
}

/** A request as the journal has it, in mcp-wallet's shape with more fields. The memo is left out: it is for the operator. */
export function requestView(request: Request) {
  const { intent, verdict, stop } = request;
  // A series that has stopped shows why at once, without waiting for its last step to be final.
  const failure: Request['failure'] =
    request.failure ?? (request.settled || stop === 'cancelled' ? undefined : stop);
  // A contract or a service wrote this, so it stays out of `reason`.
  const untrusted = failure?.quoted ? failure : undefined;
  const fee = (baseUnits: string) => formatAmount(baseUnits, feeOf(intent).decimals);
  return {
    requestId: request.id,
    state: request.state,
    final: request.settled,
    accountId: intent.accountId,
    chain: intent.chain,
    operation: intent.operation,
    payee: request.payee,
    assetName: assetIn(intent, intent.operation.asset)?.assetName,
    idempotencyKey: intent.idempotencyKey,
    maxFeeBaseUnits: intent.maxFee ?? feeOf(intent).amountBaseUnits,
    createdAt: intent.simulatedAt,
    updatedAt: request.updatedAt,
    expiresAt: intent.expiresAt,
    preflight: preflightOf(intent, request.digest),
    policy: verdict,
    approver: request.approver,
    approvedBy: request.approval && approversOf(request.approval),
    ...signingOf(request, fee),
    ...inclusionOf(request, fee),
    stepOf: intent.step?.of,
    rowOf: intent.payout?.of,
    ...stepsView(request),
    ...sentOf(request),
    ...messageView(request),
    ...(request.observation && {
      transactionId: request.observation.hash,
      blockReference: `${request.observation.block.number}`,
    }),
    signedElsewhere: isSignedElsewhere(request) || undefined,
    untrustedResult: request.completion?.result,
    failureCode: failure?.code,
    reason: untrusted
      ? 'It was refused: untrustedNodeText has the cause.'
      : (failure?.message ?? request.raiseRejection),
    untrustedNodeText:
      untrusted?.message ?? (request.state === 'unknown' ? request.handover?.answer?.text : undefined),
  };
}

/** With why it waits and what to do next, which depend on the present and on the reader. */
export function transactionView(
  engine: Engine,
  request: Request,
  wait: Wait | undefined,
  wording = FOR_AGENTS,
) {
  return {
    ...requestView(request),
    waiting: wait && {
      reason: wait.reason,
      message: wait.quorum && wait.reason === 'operator' ? quorumText(wait.quorum) : WAITS[wait.reason][0],
      quorum: wait.quorum,
      cause: wait.cause?.worded(wording),
    },
    next: word(nextStep(engine, request, wait?.reason), wording, request.id),
  };
}

export type TransactionView = ReturnType<typeof transactionView> & {
  payout?: ReturnType<typeof payoutInBrief>;
};

/** The request as it stands now, which may be further on than when the command returned it. */
export function latestOf(engine: Engine, request: Request): Promise<[Request, Wait | undefined]> {
  const look = (state: State): [Request, Wait | undefined] => {
    const latest = requestOf(state, request.id);
    return [latest, waitOf(engine, state, latest)];
  };
  // What the command returned is on disk. A failed second look must not turn that into an error.
  return engine.read(look).catch(() => [request, request.settled ? undefined : { reason: 'lane_blocked' }]);
}

export async function viewOf(engine: Engine, request: Request, wording?: Wording): Promise<TransactionView> {
  const [latest, wait] = await latestOf(engine, request);
  const payout = latest.intent.rows && (await engine.read((state) => payoutInBrief(state, latest)));
  return { ...transactionView(engine, latest, wait, wording), ...(payout && { payout }) };
}
