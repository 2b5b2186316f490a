import { chainNamed } from '../../../chains/names.js';
import { DOLLAR_NAMES } from '../../../config/dollars.js';
import type { ChainNames } from '../../../core/driver.js';
import { invalidArgument } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import { looksLikeAddress } from '../../../core/payees.js';
import { scrub } from '../../../core/text.js';
import { type AskedRow, noting, type Problem } from '../../../engine/index.js';
import { assetNamed } from '../../../tools/commands/units.js';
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

const HEADINGS = {
  address: ADDRESS_HEADINGS,
  payee: PAYEE_HEADINGS,
  name: NAME_HEADINGS,
  // One pattern, so that a file with both an amount and a total is refused and not guessed at.
  amount: [
    /^((payment|invoice|net|gross|total) )?(amount( (due|to pay|(in )?(usd\w*|eur\w*|dai|eth)))?|total|value|sum)$/,
  ],
  invoice: [
    /^(invoice|inv|bill) ?(number|no|nr|num|id|ref|reference)?$/,
    /^((payment )?(reference|ref)( (number|no))?|(idempotency )?key)$/,
  ],
  asset: [/^(asset|token|coin|symbol)$/, /^currency$/],
  memo: [/^memo$/, /^notes?$/, /^description$/, /^(comments?|details|purpose)$/],
  chain: [/^(chain|network|blockchain)( id)?$/],
};
type Column = keyof typeof HEADINGS;

/** The tokens that a sum in a currency may be paid in. */
const CURRENCIES = [
  { signs: ['$', 'us$', 'usd'], tokens: DOLLAR_NAMES },
  { signs: ['€', 'eur'], tokens: ['EURC'] },
];
const currencyOf = (unit: string) => CURRENCIES.find(({ signs }) => signs.includes(unit.toLowerCase()));

/** The one asset that all of a row's units name. A currency names none, and must fit the one that is paid. */
function assetOf(units: string[], byDefault: string | undefined, info: ChainNames): string {
  const nameOf = (unit: string) =>
    info.tokens?.find((token) =>
      [token.name, token.address].some((each) => each.toLowerCase() === unit.toLowerCase()),
    )?.name ?? assetNamed(unit, info);
  const [asset = byDefault && nameOf(byDefault), other] = new Set(
    units.filter((unit) => !currencyOf(unit)).map(nameOf),
  );
  if (asset === undefined)
    throw invalidArgument('It names no asset. Add a column for that, or give --asset.');
  const misfit =
    other ??
    units.find((unit) =>
      currencyOf(unit)?.tokens.every((name) => name.toLowerCase() !== asset.toLowerCase()),
    );
  if (misfit === undefined) return asset;
  throw invalidArgument(
    `Its amount is in ${JSON.stringify(scrub(misfit))}, and its asset is ${JSON.stringify(scrub(asset))}. Waybill converts nothing.`,
  );
}

/** The unit in a heading such as "Amount (USDC)". Other words in brackets, such as "net", are no unit. */
function unitOfHeading(heading: string, info: ChainNames): string[] {
  const names = [info.native.symbol, ...(info.tokens ?? []).map(({ name }) => name)].map((name) =>
    name.toLowerCase(),
  );
  const isUnit = (word: string) =>
    currencyOf(word) ||
    names.includes(word.toLowerCase()) ||
    /^(\p{Sc}|w?ei|gwei|cents?|dai|eth|usd\w+)$/iu.test(word) ||
    Intl.supportedValuesOf('currency').includes(word.toUpperCase());
  return heading.split(/[\s()[\]_]+/).filter(isUnit);
}

/** 1,250.00 with no quotation marks around it is two cells, and a row may then still seem whole. */
function assertAmountWhole(
  { delimiter, header, columns }: Table<Column>,
  { all, cells }: TableRow<Column>,
): void {
  const next = all[(columns.amount ?? 0) + 1] ?? '';
  const isSplit = /^\d{3}\.\d+$/.test(next) || (all.length > header.length && /^\d+$/.test(next));
  if (
    delimiter === ',' &&
    isSplit &&
    /(^|\D)\d{1,3}$/.test(cells.amount ?? '') &&
    !cells.amount?.includes('.')
  )
    throw invalidArgument('Its amount seems to hold a comma, with no quotation marks around it.');
}

const isTotal = ({ all, cells }: TableRow<Column>) => {
  const isLabel = (cell = '') => /^(grand |sub ?)?(total|sum)s?:?$/i.test(cell);
  return (
    all.some(isLabel) &&
    (cells.invoice === undefined || isLabel(cells.invoice)) &&
    !all.some(looksLikeAddress)
  );
};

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
  const headingUnits = unitOfHeading(table.header[table.columns.amount ?? 0] ?? '', info);

  function read(row: TableRow<Column>): AskedRow {
    const { address, payee, name, amount, invoice, asset, memo, chain } = row.cells;
    assertAmountWhole(table, row);
    assertFits(table, row);
    const to = address ?? payee ?? name;
    const missing = Object.entries({ 'payee or address': to, amount, 'invoice number': invoice }).filter(
      ([, cell]) => cell === undefined,
    );
    if (missing.length > 0)
      throw invalidArgument(`It has no ${missing.map(([what]) => what).join(', and no ')}.`);
    assertNotRounded('address', to);
    assertNotRounded('invoice number', invoice);
    if (address && payee && looksLikeAddress(payee) && payee.toLowerCase() !== address.toLowerCase())
      throw invalidArgument('It has two different addresses.');
    if (chain !== undefined && chainNamed(chain) !== info.id)
      throw invalidArgument(
        `It is for the chain ${JSON.stringify(scrub(chain))}, and the payout is on ${info.id}.`,
      );
    const { number, unit } = splitAmount(amount ?? '');
    const units = [...headingUnits, ...unit.split(' '), asset ?? ''].filter(Boolean);
    const fields = {
      to,
      amount: readAmount(number),
      invoice,
      memo,
      name: payee && !looksLikeAddress(payee) ? payee : name,
    };
    return askedRow(
      { ...parseInput(GivenRow, fields), asset: assetOf(units, byDefault, info) },
      row.position,
      info,
    );
  }

  const problems: Problem[] = [];
  return { rows: given.flatMap((row) => noting(problems, row, () => read(row)) ?? []), problems };
}
