import * as z from 'zod';
import { invalidArgument } from '../../core/errors.js';
import { Scan } from '../../engine/index.js';
import { type AuditEntry, auditEntry } from '../../queries/audit/entries.js';
import { Filter, matches } from '../../queries/audit/filter.js';
import { inspectJournal } from '../../queries/inspection.js';
import { defineCommand, flag, JournalFile } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { quoted } from '../../tools/commands/render.js';
import { streamResult } from '../stream.js';

export const Selection = Filter.extend({ file: JournalFile });

function entryLine({
  seq,
  time,
  actor,
  operator,
  type,
  requestId,
  accountId,
  state,
  detail,
  ...more
}: AuditEntry): string {
  const asked =
    type === 'Simulated'
      ? [
          more.summary,
          more.idempotencyKey && `key ${quoted(more.idempotencyKey)}`,
          more.memo && `memo ${quoted(more.memo)}`,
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
      const { home, terminal } = cli;
      return inspectJournal(
        home,
        async (source) => {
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
        },
        { file, progress: follow ? undefined : terminal.progress },
      );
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
    async run({ home, terminal }, { file, pattern, regex, ...filter }) {
      const test = matcher(pattern, regex);
      await inspectJournal(
        home,
        (source) =>
          streamResult(terminal, 'entries', async function* () {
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
        { file, progress: terminal.progress },
      );
      return EXIT.done;
    },
  }),
];
