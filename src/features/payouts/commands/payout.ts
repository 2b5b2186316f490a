import { z } from 'zod';
import { WaybillError } from '../../../core/errors.js';
import { Asset } from '../../../core/fields.js';
import {
  awaitsOperator,
  cancel,
  current,
  execute,
  LATEST_PAYOUT,
  NO_WAIT,
  type Request,
  simulatePayout,
  status,
} from '../../../engine/index.js';
import { csvLine } from '../../../queries/csv.js';
import { payoutView, type RowView } from '../../../queries/payout-view.js';
import { AccountAndChain, chooseLane } from '../../../tools/commands/choose.js';
import type { Cli } from '../../../tools/commands/cli.js';
import { defineCommand, flag, OneRequest, OperatorName, Seconds } from '../../../tools/commands/command.js';
import { approveAsOperator, linesToDecide } from '../../../tools/commands/decide.js';
import { EXIT } from '../../../tools/commands/exit.js';
import { awaitOutcome, showRequest } from '../../../tools/commands/outcome.js';
import type { Session } from '../../../tools/session.js';
import { readPayoutFile } from '../csv/payout-file.js';

const IdleSeconds = Seconds.describe('Seconds to wait while no row moves.');

const Send = z.strictObject({
  csv: z.string().describe('A file with a payee or an address, an amount and an invoice number in each row.'),
  asset: Asset.optional().describe(
    "The coin's symbol, or a token's name or address, for rows that name none.",
  ),
  ...AccountAndChain,
  dryRun: flag('Check every row and show the preview, and stop.'),
  yes: flag('Do not ask. Policy still applies, and the operator approves with `waybill requests approve`.'),
  operator: OperatorName,
  wait: IdleSeconds.default(120),
});

const OnePayout = z.strictObject({
  requestId: OneRequest.shape.requestId
    .optional()
    .describe('By default, the payout that was sent or approved last.'),
});

/** Shows the preview and has it approved. Undefined if the person says no. */
async function askAndApprove(
  cli: Cli,
  session: Session,
  payout: Request,
  isNew: boolean,
  input: z.infer<typeof Send>,
): Promise<Request | undefined> {
  const { engine, actor } = session;
  const { id: requestId, digest } = payout;
  const hasOperator = await engine.read(({ operators }) => operators.size > 0);
  if (awaitsOperator(payout) && hasOperator && !input.yes) {
    await execute(engine, actor, requestId, digest, NO_WAIT);
    return approveAsOperator(cli, session, { ...input, requestId, digest });
  }
  const paysAny = payout.intent.rows?.some(({ simulated }) => simulated);
  if (paysAny && !cli.terminal.json) cli.terminal.err([...(await linesToDecide(engine, payout)), '']);
  if (!paysAny || input.yes || (await cli.terminal.confirm('Send it?').catch(() => false)))
    return execute(engine, actor, requestId, digest, { ...NO_WAIT, signal: AbortSignal.abort() });
  if (isNew) await cancel(engine, actor, { requestId }, NO_WAIT);
  return undefined;
}

async function payoutNamed({ engine }: Session, requestId: string | undefined): Promise<Request> {
  const id = requestId ?? (await engine.read(({ archive }) => archive.resolve(LATEST_PAYOUT)));
  const request = id === undefined ? undefined : await current(engine, id);
  if (request?.intent.rows) return request;
  throw new WaybillError('request_not_found', {
    message: request ? 'That request is not a payout.' : 'No payout has been sent.',
    hint: [{ do: 'listRequests' }],
  });
}

/** In this order. The first seven make it a file that `payout send` reads. */
const COLUMNS: Record<string, (row: RowView) => unknown> = {
  invoice: (row) => row.invoice,
  address: (row) => row.to,
  payee: (row) => row.payee,
  name: (row) => row.untrustedName,
  amount: (row) => row.amount,
  asset: (row) => row.assetName ?? row.asset,
  memo: (row) => row.memo,
  status: (row) => row.status,
  final: (row) => row.final,
  earlier: (row) => row.isEarlier,
  transactionId: (row) => row.transactionId,
  feePaid: (row) => row.feePaid,
  requestId: (row) => row.requestId,
  reason: (row) => row.reason,
};

export const payoutCommands = [
  defineCommand({
    path: 'payout send',
    summary:
      'Check every row of a CSV file, ask once, and pay those that are unpaid. It is safe to run again.',
    example: 'waybill payout send december.csv --asset USDC',
    input: Send,
    positional: ['csv'],
    async run(cli, input) {
      if (!input.yes && !input.dryRun) cli.assertCanAsk('--yes to pay, or --dry-run to check only');
      const session = await cli.open('adopt');
      const { engine, actor } = session;
      const lane = await chooseLane(session, input);
      const file = readPayoutFile(input.csv, input.asset, engine.driver(lane.chain).info);
      const { request, deduplicated } = await simulatePayout(engine, actor, {
        ...lane,
        ...file,
        noun: 'Line',
      });
      if (input.dryRun) return showRequest(session, request, { deduplicated });
      if (deduplicated)
        cli.terminal.err([`This is payout ${request.id}, which was made earlier. No row is paid twice.`]);
      const payout = request.approval
        ? request
        : await askAndApprove(cli, session, request, !deduplicated, input);
      if (!payout) return { ...(await showRequest(session, request, {}, false)), exit: EXIT.failed };
      const outcome = await awaitOutcome(cli, session, payout, payout.approval ? input.wait : 0);
      return { ...outcome, value: { ...outcome.value, deduplicated } };
    },
  }),
  defineCommand({
    path: 'payout status',
    summary: 'Ask the chain about a payout, carry it on, and show each of its rows.',
    example: 'waybill payout status',
    input: OnePayout.extend({
      wait: IdleSeconds.optional().describe(
        'Run it to its end, which then decides the exit code. Seconds to wait while no row moves.',
      ),
    }),
    positional: ['requestId'],
    async run(cli, { requestId, wait }) {
      const session = await cli.open('adopt');
      const payout = await status(session.engine, (await payoutNamed(session, requestId)).id, NO_WAIT);
      const exit = wait === undefined ? EXIT.done : (await awaitOutcome(cli, session, payout, wait)).exit;
      return { ...(await showRequest(session, payout)), exit };
    },
  }),
  defineCommand({
    path: 'payout export',
    summary:
      "Print a payout's rows as CSV, each with its status and its transaction, as the journal has them.",
    example: 'waybill payout export > paid.csv',
    input: OnePayout,
    positional: ['requestId'],
    async run(cli, { requestId }) {
      const session = await cli.open('ignore');
      const payout = await payoutNamed(session, requestId);
      const view = await session.engine.read((state) => payoutView(state, payout));
      if (cli.terminal.json) return { value: { requestId: payout.id, ...view }, lines: [] };
      const rows = view.rows.map((row) => Object.values(COLUMNS).map((cell) => cell(row)));
      await cli.terminal.raw([Object.keys(COLUMNS), ...rows].map(csvLine).join(''));
      return EXIT.done;
    },
  }),
];
