import { CsvError, parse } from 'csv-parse/sync';
import { invalidArgument } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import { decodeSaved } from '../../../core/text.js';
import { readBounded } from '../../../util/files.js';

const DELIMITERS = [',', ';', '\t', '|'];
const TITLE_LINES = 50;
const HEADING_LINES = 10;

/** For each column, patterns for the headings that it may have. One that matches an earlier pattern wins. */
export type Headings<Column extends string> = Record<Column, readonly RegExp[]>;

export interface TableRow<Column extends string> {
  /** Its first line in the file. */
  position: number;
  /** Without the empty ones. */
  cells: Partial<Record<Column, string>>;
  /** The cells under every heading that matches the column, best match first. `cells` has only the best. */
  allCellsOf(column: Column): string[];
  /** Every cell, in the file's order. */
  all: string[];
}

export interface Table<Column extends string> {
  delimiter: string;
  header: string[];
  columns: Partial<Record<Column, number>>;
  rows: TableRow<Column>[];
}

/** A heading in lower case, without punctuation or what it has in brackets. */
const plain = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[([].*[)\]]/, '')
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();

/** Spreadsheets mark a cell as text with an apostrophe before it, or write it as ="0042". */
const cleaned = (cell: string) =>
  cell.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, '').replace(/^="(.*)"$|^'(?=[\d=+@-])/s, '$1');

/** `first` is the number of the text's first line. */
function recordsIn(text: string, delimiter: string, first = 1) {
  const records: { position: number; all: string[] }[] = [];
  let position = first;
  parse(text, {
    ...{ delimiter, record_delimiter: '\n', relax_column_count: true, relax_quotes: true, ltrim: true },
    on_record(record, { lines }) {
      records.push({ position, all: record.map(cleaned) });
      position = first + lines;
      return record;
    },
  });
  return records;
}

/** Tries a line as the header. A quoted heading may span lines, and a title above the header need not be valid CSV. */
function recordAt(lines: readonly string[], index: number, delimiter: string): string[] {
  for (let count = 1; count <= HEADING_LINES; count++) {
    try {
      return recordsIn(lines.slice(index, index + count).join('\n'), delimiter)[0]?.all ?? [];
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
    }
  }
  return [];
}

const indexesMatching = (header: string[], pattern: RegExp) =>
  header.flatMap((heading, index) => (pattern.test(plain(heading)) ? index : []));

/** The indexes of each column's best headings. */
function findColumns<Column extends string>(
  header: string[],
  headings: Headings<Column>,
): [Column, number[]][] {
  return (Object.keys(headings) as Column[]).flatMap((column) => {
    const found = headings[column]
      .map((pattern) => indexesMatching(header, pattern))
      .find(({ length }) => length > 0);
    return found ? [[column, found]] : [];
  });
}

function textOf(path: string): string {
  const tooLong = () =>
    invalidArgument(`${path} is longer than ${LIMITS.tableFileBytes} bytes.`, 'Split it.');
  const text = decodeSaved(readBounded(path, { bytes: LIMITS.tableFileBytes, tooLong })).replace(
    /\r\n?/g,
    '\n',
  );
  const garbled = text.search(/[\ufffd\0]/);
  if (garbled < 0) return text;
  throw invalidArgument(
    `Line ${text.slice(0, garbled).split('\n').length} of ${path} is not UTF-8 text.`,
    'Save the sheet as "CSV UTF-8".',
  );
}

/**
 * Reads a CSV file as a spreadsheet saves it. The header is the first line that has a column from each list of
 * `needs`, with whichever delimiter gives it one.
 */
export function readTable<Column extends string>(
  path: string,
  headings: Headings<Column>,
  needs: readonly (readonly Column[])[],
  example: string,
): Table<Column> {
  const lines = textOf(path).split('\n');
  const candidates = DELIMITERS.flatMap((delimiter) =>
    lines.slice(0, TITLE_LINES).map((_, index) => {
      const [position, header] = [index + 1, recordAt(lines, index, delimiter)];
      const found = findColumns(header, headings);
      const missing = needs.filter((any) => !found.some(([column]) => any.includes(column)));
      return { delimiter, position, header, found, missing };
    }),
  );
  const [best] = candidates.sort((a, b) => a.missing.length - b.missing.length || a.position - b.position);
  if (!best || best.missing.length > 0) {
    const lacks = (best?.missing ?? needs).map((any) => any.join(' or ')).join(', nor for the ');
    throw invalidArgument(
      `${path} has no header with a column for the ${lacks}.`,
      `Put a line such as "${example}" above the rows.`,
    );
  }
  const { delimiter, header, found } = best;
  const [twice, among = []] = found.find(([, each]) => each.length > 1) ?? [];
  if (twice) {
    const names = among.map((index) => JSON.stringify(header[index])).join(' and ');
    throw invalidArgument(
      `In line ${best.position} of ${path}, ${names} could each be the ${twice}.`,
      'Rename or remove all but one.',
    );
  }
  const columns = found.map(([column, [index = 0]]) => [column, index] as const);
  const rows = withLineNumber(path, best.position, () =>
    recordsIn(lines.slice(best.position - 1).join('\n'), delimiter, best.position),
  )
    .filter(({ position, all }) => position > best.position && all.some(Boolean) && `${all}` !== `${header}`)
    .map(({ position, all }) => ({
      position,
      all,
      allCellsOf: (column: Column) =>
        headings[column]
          .flatMap((pattern) => indexesMatching(header, pattern))
          .flatMap((index) => all[index] || []),
      cells: Object.fromEntries(
        columns.flatMap(([column, index]) => (all[index] ? [[column, all[index]]] : [])),
      ) as TableRow<Column>['cells'],
    }));
  return { delimiter, header, columns: Object.fromEntries(columns) as Table<Column>['columns'], rows };
}

function withLineNumber<T>(path: string, first: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw invalidArgument(
      `${path} has a quotation mark out of place, in or before line ${first + Number(error.lines) - 1}.`,
      'Correct it, or save the sheet as CSV again.',
    );
  }
}

/** Throws if a delimiter inside a cell has shifted the cells after it. */
export function assertFits({ header }: Table<string>, { all }: TableRow<string>): void {
  if (all.slice(header.length).some(Boolean))
    throw invalidArgument(
      'It has more cells than the header. A cell that holds the delimiter needs quotation marks around it.',
    );
}

/** A spreadsheet keeps 15 digits of a number, and shows a longer one as 1.23457E+47 or with zeros at its end. */
export function assertNotRounded(what: string, cell: string | undefined): void {
  if (/^(\d([.,]\d+)?e\+\d+|[1-9]\d{14}0+([.,]0+)?)$/i.test(cell ?? ''))
    throw invalidArgument(
      `The ${what} ${cell} has been turned into a number by a spreadsheet. Format its column as text, and copy it again from its source.`,
    );
}

export const ADDRESS_HEADINGS = [
  /^((wallet|payee|recipient|evm|eth|ethereum|crypto|payment|payout|to|destination) address|wallet)$/,
  /^address$/,
];
export const NAME_HEADINGS = [/^((full|payee|recipient|vendor|supplier|contractor|employee|company) )?name$/];
export const PAYEE_HEADINGS = [
  /^(payee|to|pay to)$/,
  /^(recipient|beneficiary|receiver)$/,
  /^(vendor|supplier|contractor|employee)$/,
];
