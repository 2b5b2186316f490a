import { sha256 } from '../core/digest.js';
import { awaitsOperator } from '../engine/commands/execute.js';
import type { Wait } from '../engine/flows/transaction.js';
import { type Line, requestAt } from '../engine/ledger/history.js';
import type { Ledger } from '../engine/ledger/ledger.js';
import type { JournalEntry } from '../engine/state/apply.js';
import type { Request } from '../engine/state/archive.js';
import { WAITS } from './next-step.js';
import { transactionView } from './transaction-view.js';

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

async function noticesOf(ledger: Ledger, { entry, hash }: Line, [own, parent]: (Request | undefined)[]) {
  const { event, seq, time: timestamp } = entry;
  // A step's line can settle its parent.
  const notices = [own, parent].flatMap((request) => ending(request, seq, timestamp));
  if (event.type === 'DriftDetected') {
    const data = { chain: event.chain, address: event.signer };
    notices.push({ id: idOf(hash), type: 'lane.drifted', timestamp, data });
  }
  const raises = event.type === 'CeilingProposed' && event.verdict.decision === 'ask';
  const then = own && (raises || event.type === 'OperatorAsked') && (await requestAt(ledger, own, seq));
  if (then && (raises || awaitsOperator(then))) {
    const { expiresAt } = then.pendingRaise ?? then.intent;
    notices.push({ id: idOf(hash), type: 'request.waiting', timestamp, data: { ...about(then), expiresAt } });
  }
  return notices;
}

/** Each of the lines, with the notices that it gave rise to. */
export async function* withNotices(ledger: Ledger, lines: Line[]): AsyncGenerator<[JournalEntry, Notice[]]> {
  const subjects = await ledger.read((state) =>
    lines.map(({ entry }) => {
      const own = state.request(entry.request);
      return [own, state.request(own?.intent.step?.of)];
    }),
  );
  for (const [index, line] of lines.entries())
    yield [line.entry, await noticesOf(ledger, line, subjects[index] ?? [])];
}

export const stuckNotice = (request: Request, { reason }: Wait, nowMs: number): Notice => ({
  id: idOf(`stuck ${request.id}`),
  type: 'request.stuck',
  timestamp: new Date(nowMs).toISOString(),
  data: { ...about(request), reason, message: WAITS[reason][0] },
});
