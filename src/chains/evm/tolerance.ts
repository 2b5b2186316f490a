import { pad, toHex } from 'viem/utils';
import { max, totalOf } from '../../core/amounts.js';
import { DEFAULT_TOLERANCE_BPS, type Inflow, type Operation, type Outflow } from '../../core/intent.js';
import type { CallData } from './call.js';
import { roundingOf } from './flows.js';
import type { DryRun } from './kinds.js';
import { NATIVE } from './native.js';

// Interest accrues with every block, so what is signed never moves quite what was simulated.

const slackOf = (flow: Inflow | Outflow, bps: bigint) =>
  bps === 0n ? 0n : max((BigInt(flow.amountBaseUnits) * bps) / 10_000n, roundingOf(flow));

/** The flows of a dry run, with the least that may arrive and the most that may leave. */
export function withTolerance(found: DryRun, operation: Operation, { data }: CallData) {
  const bps = BigInt(operation.toleranceBps ?? DEFAULT_TOLERANCE_BPS);
  const transfers = found.outflows.filter(({ kind, asset }) => kind === 'transfer' && asset !== NATIVE);
  const isInCalldata = (amount: bigint) => data.includes(pad(toHex(amount)).slice(2));
  const tolerances: Outflow[] = [];
  for (const flow of transfers) {
    const sent = totalOf(transfers.filter(({ asset }) => asset === flow.asset));
    // An amount that the caller did not give is one that the contract works out, such as the price of some shares.
    const isWorkedOut = found.runsCode && !isInCalldata(sent) && !isInCalldata(BigInt(flow.amountBaseUnits));
    const amount = max(
      isWorkedOut ? slackOf(flow, bps) : 0n,
      found.rounded?.includes(flow.asset) ? roundingOf(flow) : 0n,
    );
    if (amount > 0n)
      tolerances.push({ ...flow, kind: 'tolerance', amountBaseUnits: `${amount}`, certainty: 'maximum' });
  }
  const inflows = found.inflows.map((flow) => ({
    ...flow,
    leastBaseUnits: `${max(BigInt(flow.amountBaseUnits) - slackOf(flow, bps), 0n)}`,
  }));
  return { transfers: [...found.outflows, ...tolerances], ...(inflows.length > 0 && { inflows }) };
}
