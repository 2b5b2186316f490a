import { accessSync, constants, existsSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { invalidArgument } from '../../core/errors.js';
import { isSuccess } from '../../core/message.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { counted, excerpt, shownLines } from '../../core/text.js';
import { NO_WAIT, status } from '../../engine/index.js';
import { spell } from '../../queries/amounts-view.js';
import { AccountAndChain } from '../../tools/commands/choose.js';
import { defineCommand, flag, OneRequest, Seconds } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { fields, table } from '../../tools/commands/render.js';
import { FOR_TERMINAL } from '../../tools/commands/wording.js';
import { PAGE_ARGUMENTS } from '../../tools/requests.js';
import { invoke, parseInput, waitOptionsOf } from '../../tools/tool.js';
import { buyAndCheck, quote } from './buy.js';
import type { Outcome } from './deliver.js';
import { HttpArguments, httpCallOf } from './http-call.js';
import { describeOffer } from './offers/choose.js';
import { keptResponse, responseView, type SellerResponse, textOf } from './responses.js';
import { listPurchases, PayingArguments } from './tools.js';
import { evidenceOf, outcomeView, withoutPrice } from './views.js';

const Output = z.string().optional().describe('Save the body to this file, byte for byte.');

function headersOf(lines: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = /^([^:]+):(.*)$/s.exec(line) ?? [];
      if (name === undefined) throw invalidArgument('A --header is not a name, a colon and a value.');
      return [name.trim(), value?.trim()];
    }),
  ) as Record<string, string>;
}

/** "0.05USDC" names its asset. With `--asset`, or for USDC, the number alone will do. */
function maximumOf(text: string | undefined, given: string | undefined) {
  const [, maxAmount, unit] = (text !== undefined && /^([^a-z]*?)\s*([a-z].*)?$/is.exec(text.trim())) || [];
  const named = /^tokens?$/i.test(unit ?? '') ? undefined : unit;
  if (given && named && given.toLowerCase() !== named.toLowerCase())
    throw invalidArgument('--max-amount and --asset name different assets.');
  return { maxAmount, asset: given ?? named };
}

/** Checked before paying, since a failure to save the body afterwards would look like a failure to pay. */
function assertWritable(file: string): void {
  try {
    accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
    if (!statSync(file, { throwIfNoEntry: false })?.isDirectory()) return;
  } catch {}
  throw invalidArgument('--output is not a file that can be written.', NOTHING_SIGNED);
}

/** The body goes to the file or, if it is text, to stdout. */
function bodyLines(response: SellerResponse | undefined, output: string | undefined): string[] {
  if (!response) return [];
  const isSaved = output !== undefined && isSuccess(response.status);
  if (isSaved) writeFileSync(output, response.body, { mode: 0o600 });
  const text = isSaved ? undefined : textOf(response);
  return text ? shownLines(text.replaceAll('\r\n', '\n').replace(/\n$/, '')) : [];
}

/** A script must be able to tell "nothing was paid" from "it may have been". */
function exitOf({ request, response }: Outcome): number {
  if (response && isSuccess(response.status) && !response.truncated) return EXIT.done;
  return !request || request.state === 'failed' ? EXIT.failed : EXIT.unknown;
}

export const fetchCommands = [
  defineCommand({
    path: 'fetch',
    summary:
      'Fetch a URL, and pay for it by x402 or MPP if it asks for no more than --max-amount. The body goes to stdout.',
    example: 'waybill fetch https://api.example.com/report --max-amount 0.05USDC --idempotency-key report-17',
    input: z.strictObject({
      url: HttpArguments.shape.url,
      method: HttpArguments.shape.method,
      header: z.array(z.string()).optional().describe('Such as "Accept: application/json".'),
      body: HttpArguments.shape.body,
      maxAmount: z
        .string()
        .max(128)
        .optional()
        .describe('The most to pay, such as 0.05USDC. Without it, nothing is paid.'),
      asset: PayingArguments.shape.asset,
      idempotencyKey: PayingArguments.shape.idempotencyKey.optional(),
      account: AccountAndChain.account,
      chain: PayingArguments.shape.chain,
      memo: PayingArguments.shape.memo,
      output: Output,
      dryRun: flag('Show the price, and sign nothing.'),
      wait: Seconds.optional().describe("Seconds to wait for an operator's approval, and for the chain."),
    }),
    positional: ['url'],
    async run(cli, { url, method, header, body, ...input }) {
      const call = httpCallOf(parseInput(HttpArguments, { url, method, body, headers: headersOf(header) }));
      if (input.output !== undefined) assertWritable(input.output);
      const session = await cli.open('adopt');
      if (input.dryRun) {
        const value = await quote(session, call);
        return {
          value,
          lines: value.status === 402 ? value.offers.map(describeOffer) : [withoutPrice(value.status)],
        };
      }
      const context = { ...session, signal: cli.interrupted };
      const order = { ...input, ...maximumOf(input.maxAmount, input.asset), accountId: input.account, call };
      const outcome = await buyAndCheck(context, order, waitOptionsOf(context, input.wait));
      const shown = await outcomeView(context, outcome, FOR_TERMINAL);
      const { requestId, state, amount, asset, to, response, next } = shown;
      const isPlain =
        !requestId && response && isSuccess(response.status) && !response.binary && !response.truncated;
      if (!cli.terminal.json && !isPlain)
        cli.terminal.err(
          fields([
            ['request', requestId],
            ['state', state],
            ['pays', amount && `${amount} ${asset} to ${to}`],
            ['transaction', shown.transactionId],
            ['status', response?.status ?? shown.sendingFailure],
            ['location', response?.untrustedLocation],
            ['next', next],
          ]),
        );
      return { value: shown, lines: bodyLines(outcome.response, input.output), exit: exitOf(outcome) };
    },
  }),

  defineCommand({
    path: 'purchases list',
    summary: 'List purchases, newest first.',
    example: 'waybill purchases list --undelivered',
    input: z.strictObject({
      undelivered: flag('Only those that are paid and not delivered.'),
      limit: PAGE_ARGUMENTS.limit.describe('How many to show.'),
      cursor: PAGE_ARGUMENTS.cursor,
    }),
    async run(cli, input) {
      const value = await invoke(listPurchases, await cli.open('ignore'), input);
      const rows = value.purchases.map((each) => [
        each.requestId,
        each.state,
        each.delivery?.delivered ? 'yes' : 'no',
        spell({ ...each, asset: each.asset ?? '' }),
        each.url,
      ]);
      const lines =
        rows.length > 0
          ? table([['REQUEST', 'STATE', 'DELIVERED', 'PRICE', 'URL'], ...rows])
          : ['There are none.'];
      return {
        value,
        lines: [...lines, value.nextCursor && `For older ones, add --cursor ${value.nextCursor}.`],
      };
    },
  }),

  defineCommand({
    path: 'purchases show',
    summary: 'Show the evidence of a purchase, to give to its seller, and the response that is kept.',
    example: 'waybill purchases show <request-id> --output report.pdf',
    input: OneRequest.extend({ output: Output }),
    positional: ['requestId'],
    async run(cli, { requestId, output }) {
      const session = await cli.open('read');
      const request = await status(session.engine, requestId, NO_WAIT);
      if (request.flow !== 'purchase')
        throw invalidArgument('That request is not a purchase.', 'See `waybill purchases list`.');
      const [evidence, kept] = [evidenceOf(request), keptResponse(session, request.id)];
      const { delivery } = evidence;
      const lines = fields([
        ['request', evidence.requestId],
        ['state', evidence.state],
        ['url', evidence.url],
        ['pays', `${spell({ ...evidence, asset: evidence.asset ?? '' })} to ${evidence.to}`],
        ['from', evidence.from],
        ['chain', evidence.chain],
        ['token', evidence.asset],
        ['signed', evidence.signedAt],
        ['nonce', evidence.authorizationNonce],
        ['transaction', evidence.transactionId],
        ['block', evidence.blockReference],
        ['delivered', delivery?.delivered ? 'yes' : 'no'],
        ['sent', delivery && counted(delivery.attempts, 'time')],
        ['last reply', delivery?.status ?? delivery?.failure],
        [
          'response',
          kept ? `status ${kept.status}, ${counted(kept.body.length, 'byte')}` : 'none is kept here',
        ],
      ]);
      const body = bodyLines(kept, output)
        .slice(0, 40)
        .map((line) => `| ${excerpt(line, 200)}`);
      const isUnsaved = output !== undefined && !isSuccess(kept?.status);
      return {
        value: { ...evidence, response: kept && responseView(kept) },
        lines: [...lines, ...body],
        exit: isUnsaved ? EXIT.failed : EXIT.done,
      };
    },
  }),
];
