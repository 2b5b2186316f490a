import { z } from 'zod';
import { withName } from '../../core/payees.js';
import { counted } from '../../core/text.js';
import { IncomingFilter } from '../../queries/books/list-incoming.js';
import { Period, type Statement, statements } from '../../queries/books/statement.js';
import { PERIOD_OPEN, statementCsvLines } from '../../queries/books/statement-csv.js';
import { AccountAndChain } from '../../tools/commands/choose.js';
import { defineCommand, Seconds } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { quoted, table } from '../../tools/commands/render.js';
import type { Lines } from '../../tools/commands/terminal.js';
import { incomingOf, ON_TRANSACTION } from './tools.js';

const shortTime = (time: string | undefined) => time?.replace('.000Z', 'Z');

/** A table has one line for all the fees, which would otherwise be most of it. The other formats list each. */
function assetLines({
  asset,
  assetName,
  opening,
  closing,
  lines,
  warnings,
  ...totals
}: Statement['assets'][number]): Lines {
  const fees = lines.filter(({ type }) => type === 'fee');
  const outside = fees.filter(({ requestId }) => !requestId).length;
  const rows = lines
    .filter(({ type }) => type !== 'fee')
    .map((line) => [
      shortTime(line.time),
      line.type,
      line.amount,
      line.counterparty && withName(line.counterparty, line.payee),
      quoted(line.invoice),
      quoted(line.memo),
      line.transactionId,
      line.note,
    ]);
  const feesOf = `of ${counted(fees.length, 'transaction')}${outside > 0 ? `, ${outside} of them by no request in the journal` : ''}`;
  return [
    '',
    asset === 'native' ? assetName : `${assetName} (${asset})`,
    ...table([
      ['TIME', 'TYPE', 'AMOUNT', 'COUNTERPARTY', 'INVOICE', 'MEMO', 'TRANSACTION', 'NOTE'],
      ['', 'opening', opening ?? 'not known'],
      ...rows,
      ...(fees.length > 0 ? [['', 'fees', totals.fees, feesOf]] : []),
      ['', 'closing', closing ?? 'not known'],
    ]),
    `In ${totals.in}, out ${totals.out}, fees ${totals.fees}, unexplained ${totals.unexplained}.`,
    ...warnings.map((warning) => `warning: ${warning}`),
  ];
}

const statementLines = ({
  label,
  address,
  chain,
  openingBlock: first,
  closingBlock: last,
  isPeriodOpen,
  assets,
}: Statement): Lines => [
  `Account ${quoted(label)}, ${address}, on ${chain}`,
  `After block ${first.number} (${shortTime(first.time)}), up to block ${last.number} (${shortTime(last.time)})${last.final ? '' : ', which is not yet final'}.`,
  isPeriodOpen && `warning: ${PERIOD_OPEN}`,
  ...assets.flatMap(assetLines),
  '',
];

export const booksCommands = [
  defineCommand({
    path: 'incoming',
    summary: 'List what an account has received, wait for a payment, or check a hash that a payer gave.',
    example: 'waybill incoming --asset USDC --since 2026-12-01',
    input: IncomingFilter.extend({
      ...AccountAndChain,
      wait: Seconds.optional().describe(
        'Seconds to wait for a matching payment, which then decides the exit code: a new one, unless --since or --transaction-id is given.',
      ),
    }),
    async run(cli, { account, wait, ...input }) {
      const session = await cli.open('read');
      const value = await incomingOf(
        { ...session, signal: cli.interrupted },
        { ...input, accountId: account },
        wait,
        Infinity,
      );
      const { payments, transaction, received, warnings = [], nextCursor } = value;
      const rows = payments.map((each) => [
        shortTime(each.time),
        `${each.amount} ${each.assetName}`,
        `${each.from ? withName(each.from, each.payee) : 'not known'}${each.ownTransaction ? ", by the account's own transaction" : ''}`,
        each.finality,
        each.transactionId ?? `found by the balance${each.after ? `, since ${shortTime(each.after)}` : ''}`,
      ]);
      const lines = [
        ...(rows.length > 0
          ? table([['TIME', 'AMOUNT', 'FROM', 'FINALITY', 'TRANSACTION'], ...rows])
          : [transaction ? ON_TRANSACTION[transaction] : 'No payments.']),
        ...payments.map(
          ({ from, resembles }) =>
            resembles && `warning: ${from} begins and ends like ${resembles}, and is a different address.`,
        ),
        ...warnings.map((warning) => `warning: ${warning}`),
        wait !== undefined && received === false && 'The wait ended with no matching payment confirmed.',
        nextCursor && `For older payments, add --cursor ${nextCursor}`,
      ];
      const isRefuted =
        transaction === 'failed' ||
        (transaction === 'mined' &&
          warnings.length === 0 &&
          payments.every(({ ownTransaction }) => ownTransaction));
      return { value, lines, exit: received !== false ? EXIT.done : isRefuted ? EXIT.failed : EXIT.unknown };
    },
  }),
  defineCommand({
    path: 'statement',
    summary: "Show each asset's opening balance, movements, fees and closing balance, as the chain has them.",
    example: 'waybill statement --from 2026-12-01 --to 2026-12-31 --format csv > december.csv',
    input: Period.extend({
      account: AccountAndChain.account.describe('Its id, label or address. By default, every wallet.'),
      chain: AccountAndChain.chain.describe('Such as base or eip155:8453. By default, every EVM chain.'),
      format: z.enum(['table', 'csv', 'json']).default('table'),
    }),
    async run(cli, { account, format, ...input }) {
      const { terminal } = cli;
      const { engine, scans } = await cli.open('read');
      const all = await statements(
        engine,
        scans,
        { ...input, accountId: account },
        (text) => void terminal.showProgress(text),
      );
      const value = { statements: all };
      if (format !== 'csv')
        return {
          value,
          lines: format === 'json' ? JSON.stringify(value, null, 2).split('\n') : all.flatMap(statementLines),
        };
      await terminal.raw(statementCsvLines(all).join(''));
      return EXIT.done;
    },
  }),
];
