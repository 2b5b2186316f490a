import type { CallData } from '../../../chains/evm/call.js';
import { type Effects, effects } from '../../../chains/evm/effects.js';
import { later } from '../../../chains/evm/execution.js';
import { NATIVE } from '../../../chains/evm/native.js';
import { type Node, readCode } from '../../../chains/evm/node.js';
import { readAccount } from '../../../chains/evm/preflight.js';
import { formatFlow, formatSum, holdsTooLittle, readBalance } from '../../../chains/evm/tokens.js';
import { totalOf } from '../../../core/amounts.js';
import type { Reading, SimulationOptions } from '../../../core/driver.js';
import { WaybillError } from '../../../core/errors.js';
import type { Inflow, Outflow } from '../../../core/intent.js';
import { NOTHING_SIGNED } from '../../../core/next-step.js';
import type { Bounds } from './trade.js';

const total = (flows: readonly (Outflow | Inflow)[], asset: string) =>
  totalOf(flows.filter((flow) => flow.asset === asset));

/** The route inside the calldata is opaque, so only a dry run shows that it takes nothing more. */
export function breachOf({ outflows, inflows }: Effects, { sold, bought }: Bounds): string | undefined {
  const stray = outflows.find(({ kind, asset }) => kind !== 'transfer' || asset !== sold.asset);
  if (stray) return `it also makes a ${stray.kind} of ${formatFlow(stray)} to ${stray.to}`;
  const [taken, given] = [total(outflows, sold.asset), total(inflows, bought.asset)];
  if (taken > BigInt(sold.amountBaseUnits)) return `it takes ${formatSum(sold, taken)}`;
  if (given < BigInt(bought.amountBaseUnits))
    return `${formatSum(bought, given)} would arrive, which is less than its minimum`;
  return undefined;
}

/** Runs what is left of a swap at the node's head, and throws unless it stays within its bounds. */
export async function dryRunSwap(
  node: Node,
  calls: readonly CallData[],
  bounds: Bounds,
  { listedAssets = [] }: SimulationOptions,
): Promise<{ reading: Reading; found: Effects }> {
  const { sold, bought } = bounds;
  const running = later(
    effects(node, sold.from, calls, { tokens: [...listedAssets, sold.asset, bought.asset] }),
  );
  const [code, held, account] = await Promise.all([
    readCode(node, sold.to),
    sold.asset === NATIVE ? undefined : readBalance(node, sold.asset, sold.from),
    readAccount(node, sold.from, sold.asset === NATIVE ? sold.amountBaseUnits : '0'),
  ]);
  // A call to an address with no code succeeds, and would keep the coin that it is sent.
  if (code === '0x') {
    throw new WaybillError('unsupported_chain', {
      message: `The swap router ${sold.to} has no code on ${node.network.id}.`,
      hint: [NOTHING_SIGNED, 'Check that the node is on the right chain.'],
    });
  }
  if (held !== undefined && held < BigInt(sold.amountBaseUnits))
    throw holdsTooLittle(sold.from, formatSum(sold, held));
  const found = await running;
  const breach = found.gasUsed && breachOf(found, bounds);
  if (breach) {
    throw new WaybillError('simulation_failed', {
      message: `The swap does not do what its route says: ${breach}.`,
      hint: 'A token that taxes its transfers does this. Check both tokens before asking again.',
    });
  }
  const balances = { ...account.balances, ...(held !== undefined && { [sold.asset]: held }) };
  return { reading: { ...account, balances }, found };
}
