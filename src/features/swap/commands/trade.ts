import * as z from 'zod';
import type { ChainInfo } from '../../../core/driver.js';
import { Asset } from '../../../core/fields.js';
import { assetAndAmount, assetNamed } from '../../../tools/commands/units.js';
import { DEFAULT_SLIPPAGE_BPS, MAX_SLIPPAGE_BPS } from '../terms.js';

/** What is sold for what, whoever signs the swap. */
export const Trade = z.object({
  amount: z.string().max(128).describe('What to sell, with its unit, such as 200USDC or 0.5ETH.'),
  asset: Asset.optional().describe('The token to sell. Needed only when the unit does not name it.'),
  for: Asset.describe("What to buy: native or the coin's symbol, or a token's name or address."),
  slippageBps: z
    .int()
    .min(0)
    .max(MAX_SLIPPAGE_BPS)
    .default(DEFAULT_SLIPPAGE_BPS)
    .describe('How far below the quote the output may be, in basis points.'),
});

export const tradeOn = (info: ChainInfo, input: z.output<typeof Trade>) => ({
  ...assetAndAmount(input.amount, input.asset, info),
  forAsset: assetNamed(input.for, info),
});
