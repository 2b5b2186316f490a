import type { Asset } from '../../../chains/evm/tokens.js';
import type { Inflow, Outflow } from '../../../core/intent.js';
import type { RouteRequest } from '../terms.js';

/** An order whose tokens the chain has vouched for. */
export interface Trade {
  user: string;
  src: Asset;
  dest: Asset;
  amount: bigint;
  slippageBps: number;
}

/** The most that may leave and the least that must arrive. */
export interface Bargain {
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

export const bargainFor = ({ user, src, dest, amount }: Trade, router: string, minimum: bigint): Bargain => ({
  sold: {
    kind: 'transfer',
    from: user,
    to: router,
    ...src,
    amountBaseUnits: `${amount}`,
    certainty: 'exact',
  },
  bought: { to: user, ...dest, amountBaseUnits: `${minimum}`, certainty: 'minimum' },
});
