import { formatAmount } from '../../../core/amounts.js';
import { feeOf } from '../../../core/intent.js';
import { word } from '../../../core/next-step.js';
import { type Inclusion, isAcknowledged, isOurs } from '../../../core/outcomes.js';
import { current, type Engine, type Request, secretOf, type Wait } from '../../../engine/index.js';
import {
  attemptOf,
  endingOf,
  isCommitted,
  isSignedElsewhere,
  mayHavePaid,
} from '../../../machines/context.js';
import { MAY_HAVE_PAID, SIGNED_ELSEWHERE, WAITS } from '../../../queries/next-step.js';
import { latestOf, transactionView } from '../../../queries/transaction-view.js';
import { noteReported } from '../../../tools/reported.js';
import type { Context } from '../../../tools/tool.js';

type CitrateState =
  'pending' | 'running' | 'approved' | 'rejected' | 'failed' | 'outcome_unknown' | 'expired';

/** Its own transaction is in a block, whether or not it reverted. */
function isMined(request: Request): boolean {
  const ending = request.inclusion && endingOf(request, request.inclusion);
  return ending === 'confirmed' || (ending === 'failed' && request.inclusion?.outcome === 'reverted');
}

/** For a transaction, Citrate's `approved` means sent. `confirmation` says whether it was mined. */
function citrateState(request: Request): CitrateState {
  const { state, failure, attempts, settled } = request;
  if (state === 'simulated') return 'pending';
  if (state === 'expired' || state === 'rejected') return state;
  if (state === 'unknown' || mayHavePaid(request)) return 'outcome_unknown';
  if (state === 'confirmed' || isMined(request)) return 'approved';
  if (settled) {
    const isWithdrawn = state === 'cancelled' || failure?.code === 'deploy_not_ready';
    return isWithdrawn && !isCommitted(request) ? 'rejected' : 'failed';
  }
  if (request.inclusion || attempts.some(({ reply, drops }) => isAcknowledged(reply) || drops > 0))
    return 'approved';
  return attemptOf(request, request.current)?.reply?.kind === 'unknown' ? 'outcome_unknown' : 'running';
}

const POLL = 'Call request_status with its id and wait_seconds. Do not ask for the same thing again.';

function nextOf(request: Request, state: CitrateState, wait: Wait | undefined): string {
  if (wait?.reason === 'execution' && request.approver === 'caller')
    return 'It needs no approval, and is not yet signed. Repeat the call that made it.';
  if (wait?.reason === 'possible_duplicate') return `${WAITS[wait.reason][0]} ${POLL}`;
  if (state === 'pending') return `Nothing happens until the operator approves it. ${POLL}`;
  if (request.state === 'confirmed')
    return `It is done${request.settled ? '' : ', though its block is not yet final'}. ${isSignedElsewhere(request) ? `${SIGNED_ELSEWHERE} ` : ''}Do not ask again.`;
  if (!request.settled) return `${wait ? WAITS[wait.reason][0] : 'It is under way.'} ${POLL}`;
  if (mayHavePaid(request)) return word([MAY_HAVE_PAID]);
  if (request.state === 'unknown') return 'It may have taken effect. Check before you ask again.';
  if (request.state === 'rejected')
    return 'It was rejected. Do not ask for the same thing under another key.';
  if (request.state === 'replaced')
    return 'Another transaction used its nonce. Check that it did not do the same, then ask with a new idempotency_key.';
  return isCommitted(request) && request.failure?.code !== 'chain_reset'
    ? 'It did not take effect, and never will. To try again, use a new idempotency_key.'
    : 'It did not take effect. To try again, repeat the call with the same idempotency_key.';
}

function transactionOf(request: Request, txHash: string) {
  const { inclusion, observation } = request;
  const matched: Inclusion | undefined = observation && {
    hash: txHash,
    block: observation.block,
    outcome: 'succeeded',
  };
  const mined = inclusion && isMined(request) ? inclusion : matched;
  const fared = mined?.outcome === 'succeeded' ? 'included' : 'reverted';
  return {
    result: { txHash, blockNumber: mined?.block.number ?? null },
    confirmation: {
      state: mined ? fared : inclusion || !request.current ? 'unknown' : 'waiting',
      receipt: mined && {
        transactionHash: mined.hash,
        status: Number(fared === 'included'),
        blockNumber: mined.block.number,
        contractAddress: mined.details?.contractAddress?.toLowerCase() ?? null,
      },
    },
  };
}

function originOf({ askedBy: { kind, name, token } }: Request): string {
  return `${kind}${token ? `:${token}` : ''}${name ? ` via ${name}` : ''}`;
}

/** A request in Citrate's format, with Waybill's own fields under `lifecycle`. */
function citrateView(engine: Engine, request: Request, wait: Wait | undefined) {
  const { intent, inclusion, approvedAt, settled, updatedAt } = request;
  const ours = transactionView(engine, request, wait);
  const state = citrateState(request);
  const latestHash = request.matched ? request.observation?.hash : request.current;
  const txHash = inclusion && isOurs(inclusion) ? inclusion.hash : latestHash;
  const cause = ours.reason ?? `It was ${request.state}.`;
  const decided = state === 'pending' ? undefined : (approvedAt ?? (settled ? updatedAt : undefined));
  const fee = feeOf(intent);
  return {
    id: request.id,
    requestId: request.id,
    origin: originOf(request),
    summary: intent.summary,
    kind: intent.operation.type,
    state,
    ...(state === 'approved' && txHash ? transactionOf(request, txHash) : undefined),
    ...(request.completion && { result: request.completion.result }),
    reason: state === 'rejected' ? cause : undefined,
    error: state === 'failed' ? cause : undefined,
    tx_hash: state === 'outcome_unknown' ? txHash : undefined,
    message: state === 'outcome_unknown' ? 'It was submitted, and no clear answer came.' : undefined,
    createdMs: Date.parse(intent.simulatedAt),
    decidedMs: decided ? Date.parse(decided) : null,
    lifecycle: {
      state: request.state,
      final: settled,
      ...(request.uses === 'account' && { chain: intent.chain, accountId: intent.accountId }),
      idempotencyKey: intent.idempotencyKey,
      intentDigest: request.digest,
      expiresAt: intent.expiresAt,
      policy: request.verdict,
      approvedBy: ours.approvedBy,
      feeCeiling: formatAmount(request.ceiling, fee.decimals),
      feePaid: ours.feePaid,
      warnings: ours.preflight.warnings,
      notes: ours.preflight.notes,
      signedElsewhere: ours.signedElsewhere,
      provisionalState: ours.provisionalState,
      replacedBy: ours.replacedBy,
      failureCode: ours.failureCode,
      untrustedNodeText: ours.untrustedNodeText,
      waiting: ours.waiting,
    },
    next: nextOf(request, state, wait),
  };
}

export type RequestView = ReturnType<typeof citrateView>;

/** The view that a tool returns. A result's secret, such as an invite's link, goes only to its requester. */
export async function reportRequest(context: Context, request: Request): Promise<RequestView> {
  const { engine, token } = context;
  noteReported(context, request);
  const view = citrateView(engine, ...(await latestOf(engine, request)));
  const isOwn = request.intent.owner === token?.name && !token?.readOnly;
  if (!isOwn || request.uses !== 'nothing' || !view.result) return view;
  // The view may be newer than `request`, so the request is read again.
  const secret = secretOf(engine, await current(engine, request.id));
  return secret ? { ...view, result: { ...view.result, ...secret } } : view;
}
