import * as z from 'zod';
import { buildSwap, LooseOrder } from '../../operations/swap/build.js';
import { followSwap, trackSwap } from '../../operations/swap/track.js';
import { defineCommand, Seconds } from '../command.js';
import { EXIT } from '../exit.js';
import { forPeople } from '../phrasing.js';

export const swapPlanCommands = [
  defineCommand({
    path: 'swap plan',
    summary: 'Quote a swap, and print the unsigned transactions for another wallet to send.',
    example:
      'waybill swap plan --chain-id 8453 --src-token native --dest-token <address> --amount 0.01 --user-address <address>',
    input: LooseOrder.omit({ src_symbol: true, dest_symbol: true }),
    async run(cli, input) {
      const value = await buildSwap(await cli.open('read'), input);
      const { request_id, chain, quote, transactions, warnings } = value;
      return {
        value,
        lines: [
          `Plan ${request_id} on ${chain.name}, to be sent before ${quote.expires_at}`,
          `Sells ${quote.src_amount} of ${quote.src_token.address}`,
          `Buys about ${quote.dest_amount_estimate}, and at least ${quote.dest_amount_minimum}, of ${quote.dest_token.address}`,
          ...warnings.map((warning) => `Warning: ${warning}`),
          ...transactions.flatMap(({ purpose, to, value: wei, data }, index) => [
            '',
            `${index + 1}. ${purpose}`,
            `   to     ${to}`,
            `   value  ${wei}`,
            `   data   ${data}`,
          ]),
          '',
          `Send them in order, then run: waybill swap track ${request_id} --hash <hash>`,
        ],
      };
    },
  }),

  defineCommand({
    path: 'swap track',
    summary: "Check that a wallet's transactions are a plan's, and follow them to their receipts.",
    example: 'waybill swap track <request-id> --hash <hash> --hash <hash> --wait 120',
    input: z.strictObject({
      requestId: trackSwap.input.shape.request_id.describe('From `waybill swap plan`.'),
      hash: trackSwap.input.shape.transaction_hashes
        .unwrap()
        .optional()
        .describe('Of a transaction that the wallet sent.'),
      wait: Seconds.optional().describe('Seconds to wait for the outcome.'),
    }),
    positional: ['requestId'],
    async run(cli, { requestId, hash = [], wait }) {
      const signal = cli.interrupted;
      const value = await followSwap(
        { ...(await cli.open('read')), signal },
        { request_id: requestId, transaction_hashes: hash, wait_seconds: wait },
      );
      const { request_id, state, final, summary, transactions, dest_amount_received, next } = value;
      // Whatever else its state, the other wallet may yet send it.
      const undecided = signal.aborted ? EXIT.interrupted : EXIT.unknown;
      return {
        value,
        lines: [
          `Plan ${request_id}: ${state}${state === 'confirmed' && !final ? ', not yet final' : ''}`,
          summary,
          ...transactions.map(({ hash: each, status, purpose = '' }) =>
            `  ${each}  ${status}  ${purpose}`.trimEnd(),
          ),
          dest_amount_received !== undefined && `Received ${dest_amount_received}.`,
          forPeople(next),
        ],
        exit: state === 'confirmed' ? EXIT.done : state === 'failed' ? EXIT.failed : undecided,
      };
    },
  }),
];
