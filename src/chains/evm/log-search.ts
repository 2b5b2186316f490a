import type { Hex } from 'viem';
import { z } from 'zod';
import { orUndefined } from '../rpc/faults.js';
import type { Node } from './node.js';
import { Hash, Log, quantity, SmallQuantity } from './schemas.js';

// Providers bound the blocks of one search, each differently, so a refusal is followed by a narrower one.
const WINDOWS = [10_000, 2000, 500, 50, 10];
const MOST_CALLS = 50;

const Found = z.array(Log.extend({ transactionHash: Hash, blockNumber: SmallQuantity, blockHash: Hash }));
export type FoundLog = z.infer<typeof Found>[number];

export interface LogFilter {
  address: string | string[];
  topics: (Hex | Hex[] | null)[];
}

/**
 * Gives the logs from one block to another, forwards or backwards, a window at a time. `reached` is the last block
 * that has been searched, and falls short of `to` if the node refuses or the search takes too many calls.
 */
export async function* searchLogs(
  { endpoint }: Node,
  filter: LogFilter,
  from: number,
  to: number,
): AsyncGenerator<{ logs: FoundLog[]; reached: number }> {
  const step = to < from ? -1 : 1;
  let [next, windows] = [from, WINDOWS];
  for (let calls = 0; calls < MOST_CALLS && windows[0] && (to - next) * step >= 0; calls++) {
    const size = Math.min(windows[0], (to - next) * step + 1);
    const reached = next + (size - 1) * step;
    const range = {
      fromBlock: quantity(Math.min(next, reached)),
      toBlock: quantity(Math.max(next, reached)),
    };
    const logs = await orUndefined(endpoint.read(Found, 'eth_getLogs', { ...filter, ...range }));
    if (logs) {
      yield { logs, reached };
      next = reached + step;
    } else windows = windows.filter((narrower) => narrower < size);
  }
}
