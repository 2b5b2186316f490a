import { sha256 } from '../core/digest.js';
import {
  awaitsOperator,
  type Engine,
  type JournalEntry,
  type Line,
  type Request,
  requestAt,
  type Wait,
} from '../engine/index.js';
import { WAITS } from './next-step.js';
import { requestView } from './transaction-view.js';

/** A webhook notification. `id` is the same on every delivery, so that a receiver can drop duplicates. */
export interface Notice {
  id: string;
  type:
    | 'request.waiting'
    | 'request.stuck'
    | 'request.settled'
    | 'lane.drifted'
    | `payment.${'received' | 'final' | 'reverted'}`;
  timestamp: string;
  data: { requestId?: string; [field: string]: unknown };
}

export const idOf = (subject: string) => `msg_${sha256(subject).slice(0, 32)}`;

function dataOf(request: Request) {
  const view = requestView(request);
  const { requestId, state, final, accountId, chain, transactionId, failureCode, preflight } = view;
  const { summary, outflows } = preflight;
  const token = request.intent.owner;
  return {
    requestId,
    state,
    final,
    token,
    accountId,
    chain,
    summary,
    payee: view.payee,
    outflows,
    transactionId,
    failureCode,
  };
}

function settledNotice(request: Request | undefined, seq: number, timestamp: string): Notice[] {
  if (!request?.settled || request.version !== seq || request.intent.step) return [];
  // A simulation that expired with nobody asking to execute it is not worth a notice.
  if (request.state === 'expired' && !request.asked && !request.approval) return [];
  return [{ id: idOf(`settled ${request.id}`), type: 'request.settled', timestamp, data: dataOf(request) }];
}

async function noticesOf(engine: Engine, { entry, hash }: Line, [own, parent]: (Request | undefined)[]) {
  const { event, seq, time: timestamp } = entry;
  // A step's line can settle its parent.
  const notices = [own, parent].flatMap((request) => settledNotice(request, seq, timestamp));
  if (event.type === 'DriftDetected') {
    const data = { chain: event.chain, address: event.signer };
    notices.push({ id: idOf(hash), type: 'lane.drifted', timestamp, data });
  }
  const raises = event.type === 'CeilingProposed' && event.verdict.decision === 'ask';
  const asks = raises || event.type === 'OperatorAsked' || event.type === 'ApprovalAdded';
  const asOfLine = own && asks && (await requestAt(engine, own, seq));
  if (asOfLine && (raises || awaitsOperator(asOfLine))) {
    const { expiresAt } = asOfLine.pendingRaise ?? asOfLine.intent;
    const data = {
      ...dataOf(asOfLine),
      expiresAt,
      signedBy: asOfLine.signatures?.map(({ operator }) => operator),
    };
    notices.push({ id: idOf(hash), type: 'request.waiting', timestamp, data });
  }
  return notices;
}

/** Each of the lines, with the notices that it gave rise to. */
export async function* withNotices(engine: Engine, lines: Line[]): AsyncGenerator<[JournalEntry, Notice[]]> {
  const subjects = await engine.read((state) =>
    lines.map(({ entry }) => {
      const own = state.request(entry.request);
      return [own, state.request(own?.intent.step?.of)];
    }),
  );
  for (const [index, line] of lines.entries())
    yield [line.entry, await noticesOf(engine, line, subjects[index] ?? [])];
}

export const stuckNotice = (request: Request, { reason }: Wait, nowMs: number): Notice => ({
  id: idOf(`stuck ${request.id}`),
  type: 'request.stuck',
  timestamp: new Date(nowMs).toISOString(),
  data: { ...dataOf(request), reason, message: WAITS[reason][0] },
});

export const requestPage = (consoleUrl: string, requestId: string): string =>
  `${consoleUrl}#/requests/${requestId}`;
