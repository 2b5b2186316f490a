import { assetKey, transfersOf } from '../core/intent.js';
import type { Spend, Spending } from '../policy/spending.js';
import type { Request } from './archive.js';

const spendsOf = ({ intent }: Request): Spend[] =>
  transfersOf(intent).map(({ from, asset, amountBaseUnits }) => ({
    chain: intent.chain,
    address: from,
    asset: assetKey(asset),
    amount: BigInt(amountBaseUnits),
  }));

/** A contract can take more when it is mined than it did in any simulation. */
function excessOf(request: Request): Spend[] {
  const { intent, inclusion } = request;
  const address = intent.lane.signer;
  const excess = new Map<string, bigint>();
  const add = (asset: string, amount: bigint) => excess.set(asset, (excess.get(asset) ?? 0n) + amount);
  for (const { kind, from, to, asset, amountBaseUnits } of inclusion?.moved ?? []) {
    if (kind === 'transfer' && from === address && to !== address)
      add(assetKey(asset), BigInt(amountBaseUnits));
  }
  for (const { asset, amount } of spendsOf(request)) add(asset, -amount);
  return [...excess].flatMap(([asset, amount]) =>
    amount > 0n ? { chain: intent.chain, address, asset, amount } : [],
  );
}

export function countSigned(spending: Spending, request: Request, atMs: number): void {
  for (const spend of spendsOf(request)) {
    spending.prune(spend, atMs);
    spending.signed(spend);
  }
}

/**
 * For a request that `countSigned` has counted. In a `guarded` home, one with an operator, it counts however it
 * ended: whoever can edit an RPC URL could stage a bad ending, and still send the bytes to the real chain.
 */
export function countSettled(spending: Spending, request: Request, guarded: boolean): void {
  const { state, inclusion, revalidation, updatedAt } = request;
  // A node that backdates the block cannot start the day before the signature.
  const paidAt = Math.max(
    (inclusion?.block.timestamp ?? 0) * 1000,
    Date.parse(revalidation?.at ?? updatedAt),
  );
  for (const spend of spendsOf(request)) {
    if (state === 'confirmed' || (guarded && inclusion)) spending.paid(spend, paidAt);
    else spending.released(spend);
  }
  for (const spend of excessOf(request)) {
    spending.signed(spend);
    spending.paid(spend, paidAt);
  }
}
