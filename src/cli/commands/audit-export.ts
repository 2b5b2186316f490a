import { stringify } from 'csv-stringify/sync';
import * as z from 'zod';
import { escapeText } from '../../core/text.js';
import { EXPORT_COLUMNS, exportRows } from '../../queries/audit/export.js';
import { inspectJournal } from '../../queries/inspection.js';
import { defineCommand } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { streamResult } from '../stream.js';
import { Selection } from './audit.js';

/** Every cell is quoted, and one that a spreadsheet would run, even after spaces, begins with an apostrophe. */
const csvLine = (cells: readonly unknown[]) =>
  stringify([cells.map((cell) => escapeText(`${cell ?? ''}`).replace(/^\s+[=+@-]/, "'$&"))], {
    quoted: true,
    escape_formulas: true,
  });

export const auditExport = defineCommand({
  path: 'audit export',
  summary: 'Print every request, refusals included, with a row for each payment or allowance.',
  example: 'waybill audit export --format csv --since 2026-01-01 > payments.csv',
  input: Selection.extend({
    format: z.enum(['csv', 'jsonl']).optional().describe('Default: csv, or one document with --json.'),
  }),
  async run({ home, terminal }, { file, format = terminal.json ? undefined : 'csv', ...filter }) {
    await inspectJournal(
      home,
      async (source) => {
        const rows = exportRows(source, filter);
        if (format === undefined) {
          return streamResult(terminal, 'requests', async function* () {
            for await (const value of rows) yield { value, lines: [] };
            return { value: {}, lines: [] };
          });
        }
        if (format === 'csv') await terminal.raw(csvLine(EXPORT_COLUMNS));
        for await (const row of rows) {
          await (format === 'csv'
            ? terminal.raw(csvLine(EXPORT_COLUMNS.map((column) => row[column])))
            : terminal.out([JSON.stringify(row)]));
        }
      },
      { file, progress: terminal.progress },
    );
    return EXIT.done;
  },
});
