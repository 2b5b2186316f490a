import type { Asset } from '../../../chains/evm/tokens.js';
import type { Inflow, Outflow } from '../../../core/intent.js';
import type { RouteRequest } from '../terms.js';

/** An order whose tokens and decimals have been read from the chain. */
export interface Trade {
  user: string;
  src: Asset;
  dest: Asset;
  amount: bigint;
  slippageBps: number;
}

/** The most that may leave and the least that must arrive. */
export interface Bounds {
  sold: Outflow;
  bought: Inflow;
}

export const routeRequest = (
  chainId: number,
  { user, src, dest, amount, slippageBps }: Trade,
): RouteRequest => ({
  chainId,
  srcToken: src.asset,
  srcDecimals: src.decimals,
  destToken: dest.asset,
  destDecimals: dest.decimals,
  amount,
  user,
  slippageBps,
});

export function boundsFor({ user, src, dest, amount }: Trade, router: string, minimum: bigint): Bounds {
  const amountBaseUnits = `${amount}`;
  return {
    sold: { kind: 'transfer', from: user, to: router, ...src, amountBaseUnits, certainty: 'exact' },
    bought: { to: user, ...dest, amountBaseUnits: `${minimum}`, certainty: 'minimum' },
  };
}
