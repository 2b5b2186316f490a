import { stringify } from 'csv-stringify/sync';
import { escapeText } from '../core/text.js';

/** Every cell is quoted. One that a spreadsheet would run, even after spaces, begins with an apostrophe, unless it is only a number. */
export const csvLine = (cells: readonly unknown[]): string =>
  stringify(
    [cells.map((cell) => escapeText(`${cell ?? ''}`).replace(/^(?!-\d+(\.\d+)?$)\s*[=+@\-＝＋＠－]/, "'$&"))],
    { quoted: true, quoted_empty: true },
  );
