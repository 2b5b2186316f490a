import * as z from 'zod';
import { DEFAULT_SLIPPAGE_BPS, MAX_SLIPPAGE_BPS } from '../../core/swap.js';
import { Asset } from '../../operations/fields.js';
import { AccountAndChain } from '../choose.js';
import { defineCommand } from '../command.js';
import { SendFlags, send, WriteFlags } from '../send.js';
import { assetAndAmount } from '../units.js';

export const swapSend = defineCommand({
  path: 'swap send',
  summary: 'Simulate a swap from an account, ask, run its steps and wait for its outcome.',
  example: 'waybill swap send --amount 200USDC --for native --idempotency-key top-up-3',
  input: z.strictObject({
    ...AccountAndChain,
    amount: z.string().max(128).describe('What to sell, with its unit, such as 200USDC or 0.5ETH.'),
    asset: Asset.optional().describe('The token to sell. Needed only when the unit does not name it.'),
    for: Asset.describe("What to buy: native, or a token's name or address."),
    slippageBps: z.coerce
      .number()
      .int()
      .min(0)
      .max(MAX_SLIPPAGE_BPS)
      .default(DEFAULT_SLIPPAGE_BPS)
      .describe('How far below the quote the output may be, in basis points.'),
    ...WriteFlags,
    ...SendFlags,
  }),
  run: (cli, input) =>
    send(cli, input, (info) => ({
      type: 'swap',
      ...assetAndAmount(input.amount, input.asset, info),
      forAsset: input.for.toLowerCase() === info.native.symbol.toLowerCase() ? 'native' : input.for,
      slippageBps: `${input.slippageBps}`,
    })),
});
