import { invalidArgument } from '../../../core/errors.js';

const GROUPED = /^[1-9]\d{0,2}([.,' ])(\d{2,3}\1)*\d{3}$/;

/** A cell's number, with one spelling for the spaces and apostrophes that group digits, and the unit before or after it. */
export function splitAmount(cell: string): { number: string; unit: string } {
  const text = cell.normalize('NFKC').replaceAll('’', "'");
  const [, before = '', number = '', after = ''] = /^([^\d.,]*)([\d.,' ]*\d\.?)(.*)$/s.exec(text) ?? [];
  if (/[-−(]/.test(before) || /^\s*[-−)]/.test(after)) throw invalidArgument('The amount is negative.');
  if (/^e[+-]?\d+$/i.test(after))
    throw invalidArgument(
      `The amount ${text} is in scientific notation, and may have been rounded. Format its column as a number with all of its decimals.`,
    );
  // A spreadsheet's errors begin with a hash, and #DIV/0! has a digit.
  if (number === '' || text.startsWith('#')) throw invalidArgument('The amount is not a number.');
  return { number: number.replace(/\.$/, ''), unit: `${before.trim()} ${after.trim()}`.trim() };
}

/** The ways in which a number can be read, by its decimal mark. */
function readingsOf(number: string): Map<string, string> {
  return new Map(
    ['.', ','].flatMap((mark) => {
      const [whole = '', fraction, ...more] = number.split(mark);
      const isValid =
        more.length === 0 && /^\d*$/.test(fraction ?? '') && (/^\d*$/.test(whole) || GROUPED.test(whole));
      return isValid
        ? [[mark, `${whole.replace(/\D/g, '') || '0'}${fraction ? `.${fraction}` : ''}`] as const]
        : [];
    }),
  );
}

/**
 * Returns the function that turns a file's numbers into plain decimals. 1,250 is ambiguous, and always refused. 1.250 is
 * read as 1.25 only if the file's decimal mark is a dot: either its other amounts show that, or they show no mark and
 * the file is comma-separated.
 */
export function amountReader(numbers: readonly string[], delimiter: string): (number: string) => string {
  const marks = new Set(
    numbers.map(readingsOf).flatMap((readings) => (readings.size === 1 ? [...readings.keys()] : [])),
  );
  const writesDots = !marks.has(',') && (marks.has('.') || delimiter === ',');
  return (number) => {
    const readings = readingsOf(number);
    const [first, second = first] = readings.values();
    if (first === undefined) throw invalidArgument(`The amount ${number} is not a number.`);
    if (first === second || (writesDots && number.includes('.'))) return first;
    const [whole, decimal] = [number.replace(/\D/, ''), `${number}0`];
    throw invalidArgument(
      `The amount ${number} could have thousands or decimals. Write it as ${whole} or as ${decimal}.`,
    );
  };
}
