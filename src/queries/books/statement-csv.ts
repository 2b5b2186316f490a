import { csvLine } from '../csv.js';
import type { Statement } from './statement.js';

/** In this order. New ones are only ever added at the end. */
const COLUMNS = [
  'accountId',
  'accountLabel',
  'address',
  'chain',
  'asset',
  'assetName',
  'type',
  'time',
  'blockReference',
  'amount',
  'balance',
  'counterparty',
  'payee',
  'invoice',
  'memo',
  'transactionId',
  'requestId',
  'note',
] as const;
type Row = Partial<Record<(typeof COLUMNS)[number], unknown>>;

export const PERIOD_OPEN =
  'The period has not ended on the chain, so the closing balance is only the latest one.';

function rowsOf({ label, openingBlock, closingBlock, isPeriodOpen, assets, ...account }: Statement): Row[] {
  const at = ({ number, time }: typeof openingBlock) => ({ time, blockReference: number });
  return assets.flatMap(({ asset, assetName, opening, closing, warnings, lines }) =>
    [
      { type: 'opening', ...at(openingBlock), balance: opening },
      ...lines,
      {
        type: 'closing',
        ...at(closingBlock),
        balance: closing,
        note: closingBlock.final ? undefined : 'Its block is not yet final.',
      },
      ...[...warnings, ...(isPeriodOpen ? [PERIOD_OPEN] : [])].map((note) => ({ type: 'warning', note })),
    ].map((row) => ({ ...account, accountLabel: label, asset, assetName, ...row })),
  );
}

/** Only movements have an `amount`, so an asset's amounts add up to its closing balance less its opening one. */
export const statementCsvLines = (statements: readonly Statement[]): string[] =>
  [COLUMNS, ...statements.flatMap(rowsOf).map((row) => COLUMNS.map((column) => row[column]))].map(csvLine);
