import * as z from 'zod';
import { Chain } from '../../chains/names.js';
import { chainIdOf } from '../../config/tokens.js';
import type { ChainInfo } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { Asset } from '../../core/fields.js';
import { AccountAndChain } from '../../tools/commands/choose.js';
import { defineCommand, Seconds } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { SendFlags, send, WriteFlags } from '../../tools/commands/send.js';
import { assetAndAmount, assetNamed } from '../../tools/commands/units.js';
import { FOR_TERMINAL } from '../../tools/commands/wording.js';
import { DEFAULT_SLIPPAGE_BPS, SlippageBps } from './terms.js';
import { buildSwap } from './tools/build.js';
import { followSwap, trackingView, trackSwap } from './tools/track.js';

/** What is sold for what, whoever signs the swap. */
const TradeFlags = z.object({
  amount: z.string().max(128).describe('What to sell, with its unit, such as 200USDC or 0.5ETH.'),
  asset: Asset.optional().describe('The token to sell. Needed only when the unit does not name it.'),
  for: Asset.describe("What to buy: native or the coin's symbol, or a token's name or address."),
  slippageBps: SlippageBps.default(DEFAULT_SLIPPAGE_BPS).describe(
    'How far below the quote the output may be, in basis points.',
  ),
});

const tradeOn = (info: ChainInfo, input: z.output<typeof TradeFlags>) => ({
  ...assetAndAmount(input.amount, input.asset, info),
  forAsset: assetNamed(input.for, info),
});

/** A plan names its tokens by address. */
function tokenAddress({ id, tokens = [] }: ChainInfo, asset: string): string {
  if (asset === 'native' || /^0x/i.test(asset)) return asset;
  const named = tokens.find(({ name }) => name.toLowerCase() === asset.toLowerCase());
  if (named) return named.address;
  throw new WaybillError('unsupported_asset', {
    message: `${id} has no token of that name.`,
    hint: `Give its address, or one of: ${['native', ...tokens.map(({ name }) => name)].join(', ')}.`,
  });
}

export const swapCommands = [
  defineCommand({
    path: 'swap send',
    summary: 'Simulate a swap from an account, ask, run its steps and wait for its outcome.',
    example: 'waybill swap send --amount 200USDC --for native --idempotency-key top-up-3',
    input: z.strictObject({ ...AccountAndChain, ...TradeFlags.shape, ...WriteFlags, ...SendFlags }),
    run: (cli, input) =>
      send(cli, input, (info) => ({
        type: 'swap',
        ...tradeOn(info, input),
        slippageBps: `${input.slippageBps}`,
      })),
  }),

  defineCommand({
    path: 'swap plan',
    summary: 'Quote a swap, and print the unsigned transactions for another wallet to send.',
    example: 'waybill swap plan --chain eip155:8453 --amount 0.01ETH --for USDC --from <address>',
    input: z.strictObject({
      chain: Chain.describe('Such as base or eip155:8453.'),
      from: z.string().max(64).describe('The wallet that will sign, pay and receive.'),
      ...TradeFlags.shape,
    }),
    async run(cli, input) {
      const session = await cli.open('read');
      const info = session.planner.infoOf(input.chain);
      const { asset, amount, forAsset } = tradeOn(info, input);
      const value = await buildSwap(session, {
        chain_id: chainIdOf(info.id),
        src_token: tokenAddress(info, asset),
        dest_token: tokenAddress(info, forAsset),
        amount,
        user_address: input.from,
        slippage_bps: input.slippageBps,
      });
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
      const tracking = await followSwap(
        { ...(await cli.open('read')), signal },
        { request_id: requestId, transaction_hashes: hash, wait_seconds: wait },
      );
      const view = trackingView(tracking, FOR_TERMINAL);
      const { request_id, state, final, summary, transactions, dest_amount_received, next } = view;
      // Unless it is confirmed or failed, the other wallet may still send it.
      const undecided = signal.aborted ? EXIT.interrupted : EXIT.unknown;
      return {
        value: trackingView(tracking),
        lines: [
          `Plan ${request_id}: ${state}${state === 'confirmed' && !final ? ', not yet final' : ''}`,
          summary,
          ...transactions.map(({ hash: each, status, purpose = '' }) =>
            `  ${each}  ${status}  ${purpose}`.trimEnd(),
          ),
          dest_amount_received !== undefined && `Received ${dest_amount_received}.`,
          next,
        ],
        exit: state === 'confirmed' ? EXIT.done : state === 'failed' ? EXIT.failed : undecided,
      };
    },
  }),
];
