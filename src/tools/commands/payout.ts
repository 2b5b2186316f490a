import { withName } from '../../core/payees.js';
import { counted } from '../../core/text.js';
import {
  hasOutcome,
  NO_WAIT,
  type Request,
  requestOf,
  rowsUnderway,
  status,
  waitFor,
} from '../../engine/index.js';
import { spell } from '../../queries/amounts-view.js';
import type { PayoutView, RowView } from '../../queries/payout-view.js';
import type { Session } from '../session.js';
import type { Cli } from './cli.js';
import { formatCounts, quoted, table } from './render.js';

const REDRAW_MS = 250;
const BAR_WIDTH = 30;

function statusText({ status, isEarlier, final, isNew, payee }: RowView): string {
  if (status === 'waiting')
    return isNew ? `to pay, ${payee === undefined ? 'new recipient' : 'new payee'}` : 'to pay';
  if (status === 'paid') return `paid${isEarlier ? ' before' : ''}${final ? '' : ', not final'}`;
  return isEarlier ? `${status}, by an earlier request` : status;
}

/** A payout's rows, and then whatever about them needs attention. With `all` false, only the latter. */
export function payoutLines({ counts, rows }: PayoutView, all: boolean): string[] {
  const cells = (row: RowView) => [
    quoted(row.invoice),
    withName(row.to, row.payee),
    spell(row),
    statusText(row),
    row.untrustedName !== undefined && `the file calls it ${quoted(row.untrustedName)}`,
  ];
  const notes = rows.flatMap(({ invoice, reason, warnings, requestId, status }) => [
    ...(status === 'waiting' ? warnings : []).map((warning) => `warning: ${quoted(invoice)}: ${warning}`),
    ...(reason
      ? [`${status}: ${quoted(invoice)}${requestId ? `, request ${requestId}` : ''}: ${reason}`]
      : []),
  ]);
  const { paidBefore, waiting, ...others } = counts;
  const named = {
    ...(waiting && { 'to pay': waiting }),
    ...others,
    ...(paidBefore && { 'paid before': paidBefore }),
  };
  const fresh = rows.filter(({ isNew }) => isNew).length;
  return [
    ...(all ? ['', ...table([['INVOICE', 'TO', 'AMOUNT', 'STATUS'], ...rows.map(cells)])] : []),
    '',
    ...notes,
    `${counted(rows.length, 'row')}: ${formatCounts(named)}.${fresh > 0 ? ` ${fresh} ${fresh === 1 ? 'is' : 'are'} to a recipient who has not been paid before.` : ''}`,
  ];
}

/** Drives an approved payout and shows its progress, until no row is under way or none has ended for `seconds`. */
export async function runToEnd(
  { terminal, interrupted: signal }: Cli,
  { engine }: Session,
  from: Request,
  seconds: number,
): Promise<Request> {
  const { clock } = engine;
  const total = from.intent.rows?.length ?? 0;
  // The journal may be behind the chain, as after a reorg.
  const first = await status(engine, from.id, NO_WAIT);
  for (let [payout, fewest, movedAt] = [first, Infinity, clock.elapsed()]; ; ) {
    const left = await engine.read((state) => rowsUnderway(state, requestOf(state, from.id)));
    if (left < fewest) [fewest, movedAt] = [left, clock.elapsed()];
    const isOver =
      left === 0 || hasOutcome(payout) || signal.aborted || clock.elapsed() - movedAt >= seconds * 1000;
    if (isOver) return status(engine, from.id, NO_WAIT);
    const filled = Math.floor(((total - left) / total) * BAR_WIDTH);
    terminal.showProgress(
      `[${'#'.repeat(filled).padEnd(BAR_WIDTH)}] ${total - left} of ${counted(total, 'row')}`,
    );
    const redraw = AbortSignal.any([signal, AbortSignal.timeout(REDRAW_MS)]);
    payout = await waitFor(engine, payout, { until: Infinity, signal: redraw });
  }
}
