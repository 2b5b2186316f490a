import * as z from 'zod';
import { max, min } from '../../../core/amounts.js';
import { WaybillError } from '../../../core/errors.js';
import { BaseUnits } from '../../../core/intent.js';
import {
  calldataMismatch,
  DUST,
  isSameAddress,
  lessFee,
  MAX_SWAP_FEE_BPS,
  type RouteRequest,
  type SwapTerms,
  tokenOfAsset,
  trueMinimum,
  unsafeSwap,
  WHOLE_BPS,
} from '../terms.js';
import { priceImpact } from './api.js';

export const VERSION = '6.2';
export const METHOD = 'swapExactAmountIn';
/** Loose, because the route goes back whole: the service has signed it, unknown fields included. */
export const PriceRoute = z.looseObject({
  network: z.number(),
  srcToken: z.string(),
  srcDecimals: z.number(),
  srcAmount: z.string(),
  destToken: z.string(),
  destDecimals: z.number(),
  destAmount: BaseUnits,
  side: z.string(),
  version: z.string().optional(),
  contractAddress: z.string(),
  tokenTransferProxy: z.string(),
  contractMethod: z.string(),
  /** In percent. */
  partnerFee: z.number().min(0).optional(),
  maxImpactReached: z.boolean().optional(),
});
type PriceRoute = z.infer<typeof PriceRoute>;
const lessSlippage = (amount: bigint, bps: number) => (amount * (WHOLE_BPS - BigInt(bps))) / WHOLE_BPS;

const firstFalse = (checks: Record<string, boolean>) => Object.keys(checks).find((field) => !checks[field]);

export function checkQuote(quote: PriceRoute, request: RouteRequest, router: string): void {
  const field = firstFalse({
    network: quote.network === request.chainId,
    version: quote.version === VERSION,
    side: quote.side === 'SELL',
    contractMethod: quote.contractMethod === METHOD,
    srcToken: isSameAddress(quote.srcToken, request.srcToken),
    destToken: isSameAddress(quote.destToken, request.destToken),
    srcDecimals: quote.srcDecimals === request.srcDecimals,
    destDecimals: quote.destDecimals === request.destDecimals,
    srcAmount: quote.srcAmount === `${request.amount}`,
  });
  if (field)
    throw unsafeSwap('swap_quote_mismatch', field, `its quote has another ${field} than was asked for`);
  for (const [name, role] of [
    ['contractAddress', 'router'],
    ['tokenTransferProxy', 'spender'],
  ] as const) {
    if (!isSameAddress(quote[name], router))
      throw unsafeSwap('swap_router_mismatch', name, `it names another ${role} than ${router}`);
  }
  if (quote.maxImpactReached) throw priceImpact();
}

/** The service takes a slippage or a minimum, never both. The minimum is used where the slippage would allow too little. */
export function slippageOrMinimum(quote: PriceRoute, { slippageBps, atLeast }: RouteRequest) {
  const quoted = BigInt(quote.destAmount);
  const feeBps = Math.min(Math.round((quote.partnerFee ?? Infinity) * 100), MAX_SWAP_FEE_BPS);
  const least = trueMinimum(lessSlippage(quoted, slippageBps), feeBps);
  if (least >= (atLeast ?? 1n)) return { slippage: slippageBps };
  if (atLeast === undefined) {
    throw new WaybillError('invalid_amount', {
      message: 'At this amount and slippage the swap could succeed and pay nothing.',
      hint: 'Swap more, or allow less slippage.',
    });
  }
  if (trueMinimum(quoted, feeBps) < atLeast) {
    throw new WaybillError('swap_price_moved', {
      message: 'The price has moved, and no longer gives the approved minimum.',
      hint: 'Simulate the swap again to see the new price.',
    });
  }
  const kept = WHOLE_BPS - BigInt(feeBps);
  return { destAmount: `${min(quoted, ((atLeast + DUST) * WHOLE_BPS + kept - 1n) / kept)}` };
}

export function checkTerms(terms: SwapTerms, request: RouteRequest, quoted: bigint): void {
  const field = firstFalse({
    srcToken: isSameAddress(tokenOfAsset(terms.srcToken), request.srcToken),
    destToken: isSameAddress(tokenOfAsset(terms.destToken), request.destToken),
    fromAmount: terms.fromAmount === request.amount,
  });
  if (field) throw calldataMismatch(field, `its calldata has another ${field} than was asked for`);
  if (terms.toAmount < lessSlippage(max(quoted, terms.quotedAmount), request.slippageBps))
    throw calldataMismatch('toAmount', 'its minimum allows more slippage than was asked for');
  if (terms.quotedAmount < lessFee(quoted, terms.feeBps))
    throw calldataMismatch('quotedAmount', 'it lets the router keep part of what was quoted');
  if (terms.minimum < (request.atLeast ?? 0n))
    throw calldataMismatch('toAmount', 'its minimum is below the approved one');
}
