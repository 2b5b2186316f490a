import { chainNamed } from '../../../chains/names.js';
import type { ChainNames } from '../../../core/driver.js';
import { invalidArgument } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import { looksLikeAddress } from '../../../core/payees.js';
import { scrub } from '../../../core/text.js';
import { type AskedRow, noting, type Problem } from '../../../engine/index.js';
import { parseInput } from '../../../tools/tool.js';
import { askedRow, GivenRow } from '../rows.js';
import { amountReader, splitAmount } from './amounts.js';
import {
  ADDRESS_HEADINGS,
  assertFits,
  assertNotRounded,
  NAME_HEADINGS,
  PAYEE_HEADINGS,
  readTable,
  type Table,
  type TableRow,
} from './table.js';
import { assetOf, unitsOfHeading } from './units.js';

const HEADINGS = {
  address: ADDRESS_HEADINGS,
  payee: PAYEE_HEADINGS,
  name: NAME_HEADINGS,
  // One pattern, so that a file with both an amount and a total is refused and not guessed at.
  amount: [/^((payment|invoice|net|gross|total) )?amount\b|^(total|value|sum)( (due|to pay))?$/],
  invoice: [
    /^(invoice|inv|bill) ?(number|no|nr|num|id|ref|reference)?$/,
    /^((payment )?(reference|ref)( (number|no))?|(idempotency )?key)$/,
  ],
  asset: [
    /^(asset|token|coin)$/,
    /^((asset|token|coin) (name|symbol)|symbol)$/,
    /^(asset|token) (address|contract)$/,
  ],
  currency: [/\b(currency|ccy|cur)\b|^units?$/],
  memo: [/^memo$/, /^notes?$/, /^description$/, /^(comments?|details|purpose)$/],
  chain: [/^(chain|network|blockchain)( id)?$/],
};
type Column = keyof typeof HEADINGS;

/** 1,250.00 with no quotation marks around it is two cells, and a row may then still seem whole. */
function assertAmountWhole(
  { delimiter, header, columns, rows }: Table<Column>,
  { all, cells }: TableRow<Column>,
): void {
  if (delimiter !== ',' || !/^\D*\d{1,3}$/.test(cells.amount ?? '')) return;
  const nextColumn = (columns.amount ?? 0) + 1;
  const next = all[nextColumn] ?? '';
  const isLonger =
    all.length > header.length || rows.some((other) => other.cells.invoice && other.all.length < all.length);
  // Three digits are an ordinary invoice number, or a quantity in a column that is not read.
  const isSplit = /^\d{3}\.\d+$/.test(next)
    ? Object.values(columns).includes(nextColumn) || isLonger
    : /^\d{2,3}$/.test(next) && (isLonger || nextColumn === columns.memo);
  if (isSplit) throw invalidArgument('Its amount seems to hold a comma, with no quotation marks around it.');
}

const TOTAL = /^(grand |sub ?)?(total|sum)s?( (due|amount|to pay))?( ?\(.*\))?:?$/i;

const isTotal = ({ all, cells: { invoice } }: TableRow<Column>) =>
  TOTAL.test(all.find(Boolean) ?? '') &&
  (invoice === undefined || TOTAL.test(invoice)) &&
  !all.some(looksLikeAddress);

/** All the cells that say who is paid must agree. The engine checks each name against the address book. */
function partiesOf({ cells, allCellsOf }: TableRow<Column>) {
  const all = [...allCellsOf('payee'), ...allCellsOf('name'), ...allCellsOf('address')];
  for (const cell of all) assertNotRounded('address', cell);
  const [addresses, names] = [all.filter(looksLikeAddress), all.filter((cell) => !looksLikeAddress(cell))];
  if (new Set(addresses.map((each) => each.toLowerCase())).size > 1)
    throw invalidArgument('It has two different addresses.');
  const to = addresses[0] ?? cells.address ?? names[0];
  return {
    to,
    name: cells.name ?? names.find((each) => each !== to && each !== cells.address),
    otherNames: names,
  };
}

/** The rows of a payout's file, and the faults of those that cannot be read. */
export function readPayoutFile(
  path: string,
  byDefault: string | undefined,
  info: ChainNames,
): { rows: AskedRow[]; problems: Problem[] } {
  const table = readTable(
    path,
    HEADINGS,
    [['payee', 'address', 'name'], ['amount'], ['invoice']],
    'payee,amount,invoice',
  );
  const given = table.rows.filter((row) => !isTotal(row));
  if (given.length > LIMITS.payoutRows)
    throw invalidArgument(`${path} has more than ${LIMITS.payoutRows} rows.`, 'Split it.');
  const numbers = given.flatMap(
    (row) => noting([], row, () => splitAmount(row.cells.amount ?? '').number) ?? [],
  );
  const readAmount = amountReader(numbers, table.delimiter);
  const headingUnits = unitsOfHeading(table.header[table.columns.amount ?? 0] ?? '', info);

  function read(row: TableRow<Column>): AskedRow {
    const { amount, invoice, memo, chain } = row.cells;
    assertAmountWhole(table, row);
    assertFits(table, row);
    const { to, name, otherNames } = partiesOf(row);
    const missing = Object.entries({ 'payee or address': to, amount, 'invoice number': invoice }).filter(
      ([, cell]) => cell === undefined,
    );
    if (missing.length > 0)
      throw invalidArgument(`It has no ${missing.map(([what]) => what).join(', and no ')}.`);
    assertNotRounded('invoice number', invoice);
    if (/^(#[A-Z/0]+[!?]|#?N\/A|[^\p{L}\p{N}]+)$/iu.test(invoice ?? ''))
      throw invalidArgument(`${JSON.stringify(scrub(invoice ?? ''))} is not an invoice number.`);
    if (chain !== undefined && chainNamed(chain) !== info.id)
      throw invalidArgument(
        `It is for the chain ${JSON.stringify(scrub(chain))}, and the payout is on ${info.id}.`,
      );
    const { number, unit } = splitAmount(amount ?? '');
    const units = [
      ...headingUnits,
      ...unit.split(' '),
      ...row.allCellsOf('asset'),
      ...row.allCellsOf('currency'),
    ].filter(Boolean);
    const fields = parseInput(GivenRow, { to, amount: readAmount(number), invoice, memo, name });
    return {
      ...askedRow({ ...fields, asset: assetOf(units, byDefault, info) }, row.position, info),
      otherNames,
    };
  }

  const problems: Problem[] = [];
  return { rows: given.flatMap((row) => noting(problems, row, () => read(row)) ?? []), problems };
}
