import { stringify } from 'csv-stringify/sync';
import * as z from 'zod';
import { systemClock } from '../../core/clock.js';
import { WaybillError } from '../../core/errors.js';
import { escapeText } from '../../core/text.js';
import { reconcile, survey } from '../../engine/audit/reconcile.js';
import { Scan } from '../../engine/audit/scan.js';
import { driversOf } from '../../home.js';
import { type AuditEntry, auditEntry } from '../../operations/audit/entries.js';
import { EXPORT_COLUMNS, exportRows } from '../../operations/audit/export.js';
import { Filter, matches } from '../../operations/audit/filter.js';
import { sumSpending } from '../../operations/audit/spending.js';
import { usesGno } from '../cli.js';
import { defineCommand, flag } from '../command.js';
import { EXIT } from '../exit.js';
import { quoted, table } from '../render.js';
import { streamResult } from '../stream.js';
import { JournalFile } from './journal.js';

const Selection = Filter.extend({ file: JournalFile });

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
    throw new WaybillError('invalid_argument', {
      message: 'The pattern is not a regular expression.',
      hint: 'Without --regex it is plain text.',
    });
  }
}

/** Every cell is quoted, and one that a spreadsheet would run, even after spaces, begins with an apostrophe. */
const csvLine = (cells: readonly unknown[]) =>
  stringify([cells.map((cell) => escapeText(`${cell ?? ''}`).replace(/^\s+[=+@-]/, "'$&"))], {
    quoted: true,
    escape_formulas: true,
  });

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
      return home.inspect(
        async (source) => {
          const scan = new Scan(source);
          let entries: AuditEntry[] = [];
          for await (const step of scan.steps()) {
            const entry = auditEntry(step, scan.state);
            if (matches(filter, entry) && entries.push(entry) > 2 * lines)
              entries = entries.slice(entries.length - lines);
          }
          entries = entries.slice(Math.max(entries.length - lines, 0));
          if (!follow) return { value: { entries }, lines: entries.map(entryLine) };
          const stop = cli.interrupted;
          for (const entry of entries) await terminal.row(entry, entryLine(entry));
          for await (const step of scan.steps(source.later(stop))) {
            const entry = auditEntry(step, scan.state);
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
      await home.inspect(
        (source) =>
          streamResult(terminal, 'entries', async function* () {
            const scan = new Scan(source);
            for await (const step of scan.steps()) {
              const entry = auditEntry(step, scan.state);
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

  defineCommand({
    path: 'audit export',
    summary: 'Print one row a request, refusals included, in the order in which they ended.',
    example: 'waybill audit export --format csv --since 2026-01-01 > payments.csv',
    input: Selection.extend({
      format: z.enum(['csv', 'jsonl']).optional().describe('Default: csv, or one document with --json.'),
    }),
    async run({ home, terminal }, { file, format = terminal.json ? undefined : 'csv', ...filter }) {
      await home.inspect(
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
  }),

  defineCommand({
    path: 'audit reconcile',
    summary:
      'Hold the journal against the chains: receipts, amounts, fees, and nonces that it cannot explain. It writes nothing.',
    example: 'waybill audit reconcile',
    input: z.strictObject({ file: JournalFile }),
    async run(cli, { file }) {
      const { home, terminal } = cli;
      const inspection = { file, progress: terminal.progress };
      const drivers = driversOf(home.settings());
      const state = await home.inspect((source) => new Scan(source).finish(), inspection);
      if (usesGno(state)) drivers.push(...((await cli.gnoIfLoadable())?.drivers ?? []));
      const lanes = await survey(state, drivers);
      const tally = { checked: 0, pending: 0, adopted: 0 };
      let found = 0;
      await home.inspect(
        (source) =>
          streamResult(terminal, 'discrepancies', async function* () {
            for await (const value of reconcile(source, lanes, tally)) {
              found++;
              const { kind, chain, signer, requestId, nonce, transactionId, message } = value;
              const where = [
                kind,
                chain,
                signer,
                requestId,
                nonce !== undefined && `nonce ${nonce}`,
                transactionId,
              ];
              yield { value, lines: [where.filter(Boolean).join('  '), `  ${message}`] };
            }
            const summary = `Checked ${tally.checked} transactions: ${found} discrepancies. ${tally.pending} are pending, and ${tally.adopted} nonces of others were adopted.`;
            return { value: { ok: found === 0, ...tally }, lines: [summary] };
          }),
        inspection,
      );
      return found === 0 ? EXIT.done : EXIT.failed;
    },
  }),

  defineCommand({
    path: 'audit spending',
    summary: 'Sum what was paid by day (UTC), asset and recipient, beside the daily limits.',
    example: 'waybill audit spending --since 2026-01-01',
    input: Selection.omit({ state: true }),
    async run({ home, terminal }, { file, ...filter }) {
      const value = await home.inspect((source) => sumSpending(source, filter, systemClock.now()), {
        file,
        progress: terminal.progress,
      });
      const rows = value.days.flatMap(
        ({ day, chain, accountId, asset, assetName = asset, recipients, ...sum }) => [
          [
            day,
            chain,
            assetName,
            `account ${accountId}`,
            sum.payments,
            sum.paid,
            sum.pending,
            sum.fees,
            sum.perDay,
            sum.allowed,
          ],
          ...recipients.map(({ to, payments, paid, pending, allowed }) => [
            '',
            '',
            '',
            `  to ${to}`,
            payments,
            paid,
            pending,
            '',
            '',
            allowed,
          ]),
        ],
      );
      const rolling = value.last24Hours.map(
        ({ chain, address, asset, assetName = asset, spent, perDay, remaining }) =>
          `In the last 24 hours ${address} spent ${spent} of ${perDay} ${assetName} on ${chain}, which leaves ${remaining}.`,
      );
      return {
        value,
        lines: [
          ...table([
            [
              'DAY',
              'CHAIN',
              'ASSET',
              '',
              'PAYMENTS',
              'PAID',
              'PENDING',
              'FEES',
              'LIMIT',
              value.days.some(({ allowed }) => allowed) && 'ALLOWED',
            ],
            ...rows,
          ]),
          ...rolling,
        ],
      };
    },
  }),
];
