import * as z from 'zod';
import { invalidArgument } from '../../core/errors.js';
import { Scan } from '../../engine/index.js';
import { type AuditEntry, auditEntry } from '../../queries/audit/entries.js';
import { EXPORT_COLUMNS, exportRows } from '../../queries/audit/export.js';
import { Filter, matches } from '../../queries/audit/filter.js';
import { csvLine } from '../../queries/csv.js';
import { defineCommand, flag, JournalFile } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { quoted } from '../../tools/commands/render.js';
import { streamResult } from '../stream.js';

export const Selection = Filter.extend({ file: JournalFile });

function entryLine(entry: AuditEntry): string {
  const { seq, time, actor, operator, type, requestId, accountId, state, detail } = entry;
  const { summary, idempotencyKey: key, memo, payee } = entry;
  const asked =
    type === 'Simulated'
      ? [
          summary,
          payee && `payee ${quoted(payee)}`,
          key && `key ${quoted(key)}`,
          memo && `memo ${quoted(memo)}`,
        ]
      : [];
  const signed = operator !== undefined && requestId === undefined && `signed by ${operator}`;
  return [seq, time, actor, type, requestId ?? accountId, state, detail, signed, ...asked]
    .filter(Boolean)
    .join('  ');
}

function matcher(pattern: string, regex: boolean): (text: string) => boolean {
  if (!regex) return (text) => text.toLowerCase().includes(pattern.toLowerCase());
  try {
    const expression = new RegExp(pattern, 'i');
    return (text) => expression.test(text);
  } catch {
    throw invalidArgument('The pattern is not a regular expression.', 'Without --regex it is plain text.');
  }
}

export const auditCommands = [
  defineCommand({
    path: 'audit tail',
    summary: 'Show the latest lines of the journal, refusals included.',
    example: 'waybill audit tail --state failed --follow',
    input: Selection.extend({
      lines: z.int().min(0).max(100_000).default(20).describe('How many.'),
      follow: flag('Go on printing lines as they are written.'),
    }),
    run(cli, { file, lines, follow, ...filter }) {
      const { terminal } = cli;
      return cli.readJournal({ file, progress: follow ? undefined : terminal.progress }, async (source) => {
        const scan = new Scan(source);
        let entries: AuditEntry[] = [];
        for await (const line of scan.lines()) {
          const entry = auditEntry(line, scan.state);
          if (matches(filter, entry) && entries.push(entry) > 2 * lines)
            entries = entries.slice(entries.length - lines);
        }
        entries = entries.slice(Math.max(entries.length - lines, 0));
        if (!follow) return { value: { entries }, lines: entries.map(entryLine) };
        const stop = cli.interrupted;
        for (const entry of entries) await terminal.row(entry, entryLine(entry));
        for await (const line of scan.lines(source.later(stop))) {
          const entry = auditEntry(line, scan.state);
          if (matches(filter, entry)) await terminal.row(entry, entryLine(entry));
        }
        return EXIT.interrupted;
      });
    },
  }),

  defineCommand({
    path: 'audit grep',
    summary: 'Show the lines whose request, parties, key, memo or detail hold some text, in any case.',
    example: 'waybill audit grep invoice-17 --since 2026-01-01',
    input: Selection.extend({
      pattern: z.string().default(''),
      regex: flag('Take the pattern as a regular expression.'),
    }),
    positional: ['pattern'],
    async run(cli, { file, pattern, regex, ...filter }) {
      const test = matcher(pattern, regex);
      await cli.readJournal({ file }, (source) =>
        streamResult(cli.terminal, 'entries', async function* () {
          const scan = new Scan(source);
          for await (const line of scan.lines()) {
            const entry = auditEntry(line, scan.state);
            const found =
              matches(filter, entry) &&
              Object.values(entry).some((value) => typeof value === 'string' && test(value));
            if (found) yield { value: entry, lines: [entryLine(entry)] };
          }
          return { value: {}, lines: [] };
        }),
      );
      return EXIT.done;
    },
  }),

  defineCommand({
    path: 'audit export',
    summary: 'Print every request, refusals included, with a row for each payment or allowance.',
    example: 'waybill audit export --format csv --since 2026-01-01 > payments.csv',
    input: Selection.extend({
      format: z.enum(['csv', 'jsonl']).optional().describe('Default: csv, or one document with --json.'),
    }),
    async run(cli, { file, format = cli.terminal.json ? undefined : 'csv', ...filter }) {
      const { terminal } = cli;
      await cli.readJournal({ file }, async (source) => {
        const rows = exportRows(source, filter);
        if (format === undefined) {
          return streamResult(terminal, 'requests', async function* () {
            for await (const value of rows) yield { value, lines: [] };
            return { value: {}, lines: [] };
          });
        }
        if (format === 'csv') await terminal.raw(csvLine(EXPORT_COLUMNS));
        for await (const row of rows) {
          if (format === 'csv') await terminal.raw(csvLine(EXPORT_COLUMNS.map((column) => row[column])));
          else await terminal.out([JSON.stringify(row)]);
        }
      });
      return EXIT.done;
    },
  }),
];
