import * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import type { PlanDraft } from '../../core/plan.js';

/** What Paraswap calls the native coin, in the one spelling that it takes. */
const COIN_PLACEHOLDER = '0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE';

/** The highest fee that a route may take. Paraswap's own is 1 basis point. */
export const MAX_SWAP_FEE_BPS = 10;
export const WHOLE_BPS = 10_000n;

/** For a swap from an account, which is signed moments after its quote. */
export const DEFAULT_SLIPPAGE_BPS = 50;
export const SlippageBps = z.int().min(0).max(5000);

/** The router keeps one unit of every output. */
export const DUST = 1n;

export const isSameAddress = (one: string, other: string): boolean =>
  one.toLowerCase() === other.toLowerCase();

/** `native` in place of the placeholder. */
export const assetOfToken = (token: string): string =>
  isSameAddress(token, COIN_PLACEHOLDER) ? 'native' : token;
export const tokenOfAsset = (asset: string): string =>
  assetOfToken(asset) === 'native' ? COIN_PLACEHOLDER : asset;

export const lessFee = (amount: bigint, feeBps: number): bigint =>
  amount - (amount * BigInt(feeBps)) / WHOLE_BPS;

/** The router checks its minimum before it takes the fee, so less than that minimum can arrive. */
export const trueMinimum = (toAmount: bigint, feeBps: number): bigint => lessFee(toAmount, feeBps) - DUST;

export interface SwapCall {
  to: string;
  data: string;
  /** In base units, as a decimal string. */
  value: string;
}

/** What a call to the router will do. A token is `native` or an address, and amounts are in base units. */
export interface SwapTerms {
  srcToken: string;
  destToken: string;
  fromAmount: bigint;
  /** The least that arrives if the swap succeeds. */
  minimum: bigint;
  /** What arrives at the quoted price. */
  estimate: bigint;
  feeBps: number;
  /** The router's own figures for those two, which are before the fee. */
  toAmount: bigint;
  quotedAmount: bigint;
}

export interface RouteRequest {
  chainId: number;
  /** `native` or an address. */
  srcToken: string;
  srcDecimals: number;
  destToken: string;
  destDecimals: number;
  amount: bigint;
  user: string;
  slippageBps: number;
  /** The route's true minimum may be no lower. If the price cannot give that, the error is `swap_price_moved`. */
  atLeast?: bigint;
}

export interface SwapRoute extends Pick<SwapTerms, 'minimum' | 'estimate' | 'feeBps'> {
  router: string;
  call: SwapCall;
}

export interface SwapService {
  /** A fresh route, already checked against the request. */
  route(request: RouteRequest): Promise<SwapRoute>;
}

/** `field` is the part of the service's answer that is at fault. */
export function unsafeSwap(
  code: 'swap_router_mismatch' | 'swap_quote_mismatch' | 'swap_calldata_mismatch',
  field: string,
  problem: string,
): WaybillError {
  return new WaybillError(code, {
    message: `The swap service's answer was refused: ${problem}.`,
    hint: 'Nothing was built from it. Ask once more, and if it is refused again have the operator check the service.',
    field,
  });
}

export const calldataMismatch = (field: string, problem: string): WaybillError =>
  unsafeSwap('swap_calldata_mismatch', field, problem);

/** A swap as its caller gave it. Any decimals are checked against the chain. */
export interface SwapOrder {
  chainId: number;
  srcToken: string;
  srcDecimals?: number;
  destToken: string;
  destDecimals?: number;
  amount: string;
  user: string;
  slippageBps: number;
}

export interface SwapPlan {
  draft: PlanDraft;
  chainName: string;
  router: string;
  /** For the native coin, `address` is the service's placeholder. */
  src: { address: string; decimals: number };
  dest: { address: string; decimals: number };
  amount: bigint;
  estimate: bigint;
  minimum: bigint;
  feeBps: number;
  /** The router's allowance before the plan. The native coin needs none. */
  allowance?: bigint;
}
