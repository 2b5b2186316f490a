import { totalOf } from './amounts.js';
import { canonicalJson } from './digest.js';
import { ALL_ROWS, type Intent, type Outflow, type Row, transfersOf } from './intent.js';

/** Bounds how long a payout that was interrupted and forgotten can still pay. */
const RUNS_FOR_MS = 24 * 60 * 60_000;

/** No row of a payout is signed from then on. */
export const deadlineOf = ({ expiresAt }: Intent): number => Date.parse(expiresAt) + RUNS_FOR_MS;

export const outflowsOfRows = (rows: readonly Row[]): Outflow[] =>
  rows.flatMap(({ simulated }) => simulated?.outflows ?? []);

/** A payout's outflows: what its rows move of each asset, and then all of their fee ceilings. */
export function totalsOf(rows: readonly Row[], fee: Outflow): Outflow[] {
  const outflows = outflowsOfRows(rows);
  const transfers = transfersOf({ outflows });
  const keyOf = ({ kind, asset }: Outflow) => `${kind} ${asset}`;
  const totals = [...new Map(transfers.map((flow) => [keyOf(flow), flow]))].map(([key, flow]) => ({
    ...flow,
    to: ALL_ROWS,
    amountBaseUnits: `${totalOf(transfers.filter((other) => keyOf(other) === key))}`,
  }));
  return [
    ...totals,
    { ...fee, amountBaseUnits: `${totalOf(outflows.filter(({ kind }) => kind === 'network_fee'))}` },
  ];
}

type Payout = { intent: Intent; digest: string };

/** The intent of the transfer that pays a row. All but its id and its time comes from what was approved. */
export function rowIntent(
  { intent, digest }: Payout,
  index: number,
  own: Pick<Intent, 'requestId' | 'simulatedAt'>,
): Intent | undefined {
  const row = intent.rows?.[index];
  if (!row?.simulated) return undefined;
  const { accountId, chain, owner, lane, block } = intent;
  const { idempotencyKey, memo, operation } = row;
  return {
    requestId: own.requestId,
    payout: { of: intent.requestId, digest, index },
    ...{ accountId, chain, owner, lane, block, idempotencyKey, memo, operation },
    ...row.simulated,
    simulatedAt: own.simulatedAt,
    expiresAt: new Date(deadlineOf(intent)).toISOString(),
  };
}

/** Whether a payout's approval covers a transfer. */
export function isRowOf(intent: Intent, payout: Payout): boolean {
  const approved = intent.payout && rowIntent(payout, intent.payout.index, intent);
  return approved !== undefined && canonicalJson(approved) === canonicalJson(intent);
}

/** An invoice number without what retyping or a spreadsheet changes: case, spaces, and the zeros before a number. */
export const invoiceOf = (idempotencyKey: string): string =>
  idempotencyKey
    .toLowerCase()
    .replace(/[\s\p{Cf}]/gu, '')
    .replace(/^(\d+)\.0+$/, '$1')
    .replace(/(?<![\d.])0+(?=\d)/g, '');
