import { sha256 } from '../../core/digest.js';
import type { Ledger } from '../../engine/ledger/ledger.js';
import { type Line, requestAt } from '../../engine/ledger/past.js';
import type { Fact } from '../../engine/replay/apply.js';
import type { Request } from '../../engine/replay/archive.js';
import { awaitsOperator } from '../../engine/requests/execute.js';
import type { Wait } from '../../engine/requests/waiting.js';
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

function ending(request: Request | undefined, seq: number, timestamp: string): Notice[] {
  if (!request?.settled || request.version !== seq || request.intent.step) return [];
  // An abandoned preview is nobody's news.
  if (request.state === 'expired' && !request.asked && !request.approval) return [];
  return [{ id: idOf(`settled ${request.id}`), type: 'request.settled', timestamp, data: about(request) }];
}

async function noticesOf(ledger: Ledger, { fact, hash }: Line, [own, parent]: (Request | undefined)[]) {
  const { event, seq, time: timestamp } = fact;
  // A step's line can settle its parent.
  const notices = [own, parent].flatMap((request) => ending(request, seq, timestamp));
  if (event.type === 'DriftDetected') {
    const data = { chain: event.chain, address: event.signer };
    notices.push({ id: idOf(hash), type: 'lane.drifted', timestamp, data });
  }
  const raises = event.type === 'CeilingProposed' && event.verdict.decision === 'ask';
  const then = own && (raises || event.type === 'OperatorAsked') && (await requestAt(ledger, own, seq));
  if (then && (raises || awaitsOperator(then))) {
    const { expiresAt } = then.proposal ?? then.intent;
    notices.push({ id: idOf(hash), type: 'request.waiting', timestamp, data: { ...about(then), expiresAt } });
  }
  return notices;
}

/** Each of the lines, with the notices that it gave rise to. */
export async function* withNotices(ledger: Ledger, lines: Line[]): AsyncGenerator<[Fact, Notice[]]> {
  const subjects = await ledger.read((state) =>
    lines.map(({ fact }) => {
      const own = state.request(fact.request);
      return [own, state.request(own?.intent.step?.of)];
    }),
  );
  for (const [index, line] of lines.entries())
    yield [line.fact, await noticesOf(ledger, line, subjects[index] ?? [])];
}

export const stuckNotice = (request: Request, { reason }: Wait, nowMs: number): Notice => ({
  id: idOf(`stuck ${request.id}`),
  type: 'request.stuck',
  timestamp: new Date(nowMs).toISOString(),
  data: { ...about(request), reason, message: WAITS[reason][0] },
});
