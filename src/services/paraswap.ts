import * as z from 'zod';
import { max, min } from '../core/amounts.js';
import type { Clock } from '../core/clock.js';
import { WaybillError } from '../core/errors.js';
import { BaseUnits } from '../core/intent.js';
import {
  DUST,
  isSameAddress,
  lessFee,
  MAX_SWAP_FEE_BPS,
  type Route,
  type RouteRequest,
  type SwapCall,
  type SwapService,
  type SwapTerms,
  tokenOfAsset,
  trueMinimum,
  unsafeSwap,
  WHOLE_BPS,
} from '../core/swap.js';
import { routerOf } from '../core/swap-routers.js';
import type { fetchBounded } from './outbound.js';
import { ParaswapApi, type ParaswapConfig, priceImpact } from './paraswap-api.js';

const VERSION = '6.2';
const METHOD = 'swapExactAmountIn';
const PARTNER = 'waybill';

// Any more, and a quote would be near its 30 seconds by the time that its turn came to be built.
const MOST_AT_ONCE = 12;
const MAX_CALLDATA_CHARS = 128 * 1024;

/** Loose, because the route goes back whole: the service has signed it, unknown fields included. */
const PriceRoute = z.looseObject({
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

const Built = z.object({
  to: z.string(),
  value: BaseUnits,
  data: z
    .string()
    .max(MAX_CALLDATA_CHARS)
    .regex(/^0x[0-9a-fA-F]*$/),
  chainId: z.number().optional(),
});

const lessSlippage = (amount: bigint, bps: number) => (amount * (WHOLE_BPS - BigInt(bps))) / WHOLE_BPS;

const firstFalse = (checks: Record<string, boolean>) => Object.keys(checks).find((field) => !checks[field]);

function priceMoved(): WaybillError {
  return new WaybillError('swap_price_moved', {
    message: 'The price has moved, and no longer gives the approved minimum.',
    hint: 'Simulate the swap again to see the new price.',
  });
}

function checkQuote(quote: PriceRoute, request: RouteRequest, router: string): void {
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
function boundFor(quote: PriceRoute, { slippageBps, atLeast }: RouteRequest) {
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
  if (trueMinimum(quoted, feeBps) < atLeast) throw priceMoved();
  const kept = WHOLE_BPS - BigInt(feeBps);
  return { destAmount: `${min(quoted, ((atLeast + DUST) * WHOLE_BPS + kept - 1n) / kept)}` };
}

function checkTerms(terms: SwapTerms, request: RouteRequest, quoted: bigint): void {
  const refusal = (field: string, problem: string) => unsafeSwap('swap_calldata_mismatch', field, problem);
  const field = firstFalse({
    srcToken: isSameAddress(tokenOfAsset(terms.srcToken), request.srcToken),
    destToken: isSameAddress(tokenOfAsset(terms.destToken), request.destToken),
    fromAmount: terms.fromAmount === request.amount,
  });
  if (field) throw refusal(field, `its calldata has another ${field} than was asked for`);
  if (terms.toAmount < lessSlippage(max(quoted, terms.quotedAmount), request.slippageBps))
    throw refusal('toAmount', 'its minimum allows more slippage than was asked for');
  if (terms.quotedAmount < lessFee(quoted, terms.feeBps))
    throw refusal('quotedAmount', 'it lets the router keep part of what was quoted');
  if (terms.minimum < (request.atLeast ?? 0n))
    throw refusal('toAmount', 'its minimum is below the approved one');
}

/** Routes from Paraswap's market API, of whose answers nothing is taken on trust but the price. */
export function paraswap(
  config: ParaswapConfig,
  clock: Clock,
  readSwap: (call: SwapCall, sender: string) => SwapTerms,
  fetch?: typeof fetchBounded,
): SwapService {
  const api = new ParaswapApi(config, clock, fetch);
  let inProgress = 0;

  async function build(request: RouteRequest, router: string): Promise<Route> {
    const { chainId, srcToken, srcDecimals, destToken, destDecimals, amount, user } = request;
    const common = { srcToken, srcDecimals, destToken, destDecimals, userAddress: user, partner: PARTNER };
    const { priceRoute } = await api.ask(z.object({ priceRoute: PriceRoute }), 'prices', {
      ...common,
      amount,
      side: 'SELL',
      // The parameter was renamed, and a service that misses it quotes for Ethereum.
      network: chainId,
      chainId,
      version: VERSION,
      includeContractMethods: METHOD,
      excludeRFQ: true,
    });
    checkQuote(priceRoute, request, router);
    // The service's own checks would refuse any swap whose approval is not mined yet.
    const built = await api.ask(
      Built,
      `transactions/${chainId}`,
      { ignoreChecks: true },
      { ...common, srcAmount: `${amount}`, priceRoute, ...boundFor(priceRoute, request) },
    );
    if (!isSameAddress(built.to, router))
      throw unsafeSwap('swap_router_mismatch', 'to', `its transaction does not go to ${router}`);
    if ((built.chainId ?? chainId) !== chainId)
      throw unsafeSwap('swap_quote_mismatch', 'chainId', 'its transaction is for another chain');
    const call = { to: router, data: built.data.toLowerCase(), value: built.value };
    const terms = readSwap(call, user);
    checkTerms(terms, request, BigInt(priceRoute.destAmount));
    return { router, call, estimate: terms.estimate, minimum: terms.minimum, feeBps: terms.feeBps };
  }

  return {
    async route(request) {
      const router = routerOf(`eip155:${request.chainId}`);
      if (!router) {
        throw new WaybillError('unsupported_chain', {
          message: `Waybill knows no swap router on chain ${request.chainId}.`,
          hint: 'docs/swaps.md lists the chains that have one.',
        });
      }
      if (inProgress >= MOST_AT_ONCE) {
        throw new WaybillError('too_many_requests', {
          message: `${MOST_AT_ONCE} swaps are already waiting for the service's rate limit.`,
          hint: 'Nothing was done. Repeat the call when some have been answered.',
        });
      }
      inProgress++;
      try {
        const tokens = {
          srcToken: tokenOfAsset(request.srcToken),
          destToken: tokenOfAsset(request.destToken),
        };
        return await build({ ...request, ...tokens }, router);
      } finally {
        inProgress--;
      }
    },
  };
}
