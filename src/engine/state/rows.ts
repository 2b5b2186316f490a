import type { Intent, Row } from '../../core/intent.js';
import { addressesOf } from '../../core/payees.js';
import { rowsLeft } from '../../machines/context.js';
import type { Request } from './archive.js';
import { payerOfInvoice, statusOfRequest } from './invoices.js';
import type { State } from './state.js';

/** `waiting` has not been begun, `unpaid` never will be by this payout, and `unknown` may have been paid. */
export type RowStatus = 'waiting' | 'pending' | 'paid' | 'failed' | 'unpaid' | 'unknown';

/** The payout of a row's transfer. It stays open for as long as that transfer does. */
export const payoutOf = (state: State, { intent }: Pick<Request, 'intent'>): Request | undefined =>
  intent.payout && state.open.get(intent.payout.of)?.request;

/** The open requests that a payout has made. */
export const openRowsOf = (state: State, { id }: Request): Request[] =>
  state.openRequests().filter(({ intent }) => intent.payout?.of === id);

/** The terms in which a request differs from a row. The account that pays is not one. */
export function differingTerms(
  { payees }: State,
  chain: string,
  { operation }: Pick<Row, 'operation'>,
  other: Pick<Intent, 'chain' | 'operation'>,
): string[] {
  return [
    ...(other.chain === chain ? [] : ['chain']),
    ...(addressesOf(payees, operation.to).includes(other.operation.to ?? '') ||
    operation.to === other.operation.to
      ? []
      : ['recipient']),
    ...['type', 'asset', 'amount'].filter((name) => operation[name] !== other.operation[name]),
  ];
}

export interface RowState {
  row: Row;
  status: RowStatus;
  request?: Request;
  /** Another request took its invoice while the payout ran, on other terms. */
  differs?: string[];
}

export function rowStates(state: State, payout: Request): RowState[] {
  const { intent, rowRequests = [], stop, settled } = payout;
  const isInDoubt =
    payout.state === 'unknown' && !stop
      ? rowRequests.length === 0
      : stop !== 'cancelled' && stop?.mayHavePaid;
  return (intent.rows ?? []).map((row, index) => {
    const own = state.request(rowRequests[index] ?? row.earlier);
    // Another request may have been signed for the invoice just before the row's own would have been.
    const winner = own?.failure?.code === 'idempotency_conflict' ? payerOfInvoice(state, row) : undefined;
    const request =
      winner && (intent.owner === undefined || winner.intent.owner === intent.owner) ? winner : own;
    if (!request) return { row, status: isInDoubt ? 'unknown' : settled || stop ? 'unpaid' : 'waiting' };
    const differs =
      request.id === row.earlier ? [] : differingTerms(state, intent.chain, row, request.intent);
    const status = statusOfRequest(request);
    return differs.length > 0 && status !== 'failed'
      ? { row, request, differs, status: 'unknown' }
      : { row, request, status };
  });
}

/** How many rows are still to be paid with no further word from anybody. It reads no settled request, so it is quick. */
export function rowsUnderway(state: State, payout: Request): number {
  if (payout.settled) return 0;
  const isUnderway = (id: string) => {
    const row = state.open.get(id)?.request;
    return row !== undefined && row.state !== 'confirmed' && row.state !== 'simulated';
  };
  return rowsLeft(payout) + (payout.rowRequests ?? []).filter(isUnderway).length;
}
