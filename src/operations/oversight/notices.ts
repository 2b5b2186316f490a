import { sha256 } from '../../core/digest.js';
import type { Request } from '../../engine/archive.js';
import type { Step } from '../../engine/audit/scan.js';
import { awaitsOperator } from '../../engine/execute.js';
import type { Wait } from '../../engine/waiting.js';
import { WAITS } from '../advice.js';
import { transactionView } from '../transaction-view.js';

/** Something that an operator would want to hear. `id` is the same however often it is told. */
export interface Notice {
  id: string;
  type: 'request.waiting' | 'request.stuck' | 'request.settled' | 'lane.drifted';
  timestamp: string;
  data: { requestId?: string; [field: string]: unknown };
}

const idOf = (subject: string) => `msg_${sha256(subject).slice(0, 32)}`;

function about(request: Request) {
  const view = transactionView(request, undefined);
  const { requestId, state, final, accountId, chain, transactionId, failureCode, preflight } = view;
  const { summary, outflows } = preflight;
  const token = request.intent.owner;
  return { requestId, state, final, token, accountId, chain, summary, outflows, transactionId, failureCode };
}

function noticeAbout(request: Request, { fact: { event }, request: own }: Step) {
  if (request.settled) {
    // An abandoned preview is nobody's news.
    const wasPreview = request.state === 'expired' && !request.asked && !request.approval;
    return request.intent.step || wasPreview
      ? undefined
      : ({ type: 'request.settled', data: about(request) } as const);
  }
  if (request !== own) return undefined;
  const asks = event.type === 'OperatorAsked' && awaitsOperator(request);
  const raises = event.type === 'CeilingProposed' && event.verdict.decision === 'ask';
  if (!asks && !raises) return undefined;
  const { expiresAt } = request.proposal ?? request.intent;
  return { type: 'request.waiting', data: { ...about(request), expiresAt } } as const;
}

/** The notices that one line of the journal gives rise to. A step's line can settle its parent. */
export function noticesOf(step: Step): Notice[] {
  const { fact, hash, request, parent } = step;
  const { event, time: timestamp } = fact;
  if (event.type === 'DriftDetected') {
    const data = { chain: event.chain, address: event.signer };
    return [{ id: idOf(hash), type: 'lane.drifted', timestamp, data }];
  }
  return [request, parent].flatMap((subject) => {
    const notice = subject && noticeAbout(subject, step);
    if (!notice) return [];
    const id = idOf(notice.type === 'request.settled' ? `settled ${subject.id}` : hash);
    return { id, timestamp, ...notice };
  });
}

export const stuckNotice = (request: Request, { reason }: Wait, nowMs: number): Notice => ({
  id: idOf(`stuck ${request.id}`),
  type: 'request.stuck',
  timestamp: new Date(nowMs).toISOString(),
  data: { ...about(request), reason, message: WAITS[reason][0] },
});
