import * as z from 'zod';
import type { Clock } from '../../../core/clock.js';
import { WaybillError } from '../../../core/errors.js';
import { BaseUnits } from '../../../core/intent.js';
import type { fetchBounded } from '../../../util/fetch.js';
import { readSwap } from '../evm/calldata.js';
import { routerOf } from '../routers.js';
import {
  isSameAddress,
  type RouteRequest,
  type SwapRoute,
  type SwapService,
  tokenOfAsset,
  unsafeSwap,
} from '../terms.js';
import { type ParaswapConfig, paraswapApi } from './api.js';
import { checkQuote, checkTerms, METHOD, PriceRoute, slippageOrMinimum, VERSION } from './checks.js';

const PARTNER = 'waybill';

// With more waiting on the rate limit, a quote would be nearly 30 seconds old before it was built.
const MAX_IN_PROGRESS = 12;
const MAX_CALLDATA_CHARS = 128 * 1024;

const Built = z.object({
  to: z.string(),
  value: BaseUnits,
  data: z
    .string()
    .max(MAX_CALLDATA_CHARS)
    .regex(/^0x[0-9a-fA-F]*$/),
  chainId: z.number().optional(),
});

/** Routes from Paraswap's market API. Everything in its answers is checked, except the price. */
export function paraswap(config: ParaswapConfig, clock: Clock, fetch?: typeof fetchBounded): SwapService {
  const ask = paraswapApi(config, clock, fetch);
  let inProgress = 0;

  async function build(request: RouteRequest, router: string): Promise<SwapRoute> {
    const { chainId, srcToken, srcDecimals, destToken, destDecimals, amount, user } = request;
    const common = { srcToken, srcDecimals, destToken, destDecimals, userAddress: user, partner: PARTNER };
    const { priceRoute } = await ask(z.object({ priceRoute: PriceRoute }), 'prices', {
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
    const built = await ask(
      Built,
      `transactions/${chainId}`,
      { ignoreChecks: true },
      { ...common, srcAmount: `${amount}`, priceRoute, ...slippageOrMinimum(priceRoute, request) },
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
      if (inProgress >= MAX_IN_PROGRESS) {
        throw new WaybillError('too_many_requests', {
          message: `${MAX_IN_PROGRESS} swaps are already waiting for the service's rate limit.`,
          hint: 'Nothing was done. Repeat the call when some have been answered.',
        });
      }
      inProgress++;
      try {
        const [srcToken, destToken] = [tokenOfAsset(request.srcToken), tokenOfAsset(request.destToken)];
        return await build({ ...request, srcToken, destToken }, router);
      } finally {
        inProgress--;
      }
    },
  };
}
