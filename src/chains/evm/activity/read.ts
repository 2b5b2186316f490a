import { firstHeight } from '../../bisect.js';
import { orUndefined } from '../../rpc/faults.js';
import { blockAt } from '../authorizations.js';
import { findReceipt, logsOf } from '../logs.js';
import { NATIVE } from '../native.js';
import { type Node, readHeader } from '../node.js';
import { Transaction } from '../schemas.js';
import { coinReader, markAt, type Watched } from './coin.js';
import type { Entry } from './span.js';
import { entriesOfLogs, entriesOfValue, withLogged } from './transfers.js';

/** The height of the last block before a time, or 0. A block that the node has pruned is taken to be before it. */
export async function heightBefore(node: Node, timeMs: number): Promise<number> {
  const { endpoint, head } = node;
  if (head.timestamp * 1000 < timeMs) return head.number;
  const isLater = async (height: number) =>
    ((await orUndefined(readHeader(endpoint, height)))?.timestamp ?? -1) * 1000 >= timeMs;
  return timeMs > 0 ? Math.max((await firstHeight(0, head.number, isLater)) - 1, 0) : 0;
}

export interface Looked {
  status: 'unknown' | 'pending' | 'failed' | 'mined';
  entries: Entry[];
  /** It ran code, which may have sent coin, and the node has no state by which to tell. */
  isUnsure?: boolean;
}

/**
 * What one transaction moved to and from an address. Coin that a contract sends leaves no trace of its transaction, so
 * any that the block brought is given too, with no hash.
 */
export async function readTransaction(node: Node, watched: Watched, hash: string): Promise<Looked> {
  const { address } = watched;
  const [receipt, transaction] = await Promise.all([
    findReceipt(node, hash),
    orUndefined(node.endpoint.read(Transaction.nullable(), 'eth_getTransactionByHash', hash)),
  ]);
  const block =
    receipt?.transactionHash === hash && (await blockAt(node, receipt.blockNumber, receipt.blockHash));
  if (!block || transaction?.hash !== hash)
    return { status: transaction ? 'pending' : 'unknown', entries: [] };
  if (receipt.status !== 1n) return { status: 'failed', entries: [] };
  const logged = entriesOfLogs(node, address, (await logsOf(node, receipt)) ?? [], { block, hash });
  const fee: Entry[] =
    transaction.from === address.toLowerCase()
      ? [{ kind: 'fee', block, hash, asset: NATIVE, change: 0n }]
      : [];
  const entries = [...withLogged(logged, entriesOfValue(address, transaction, block)), ...fee];
  if (entries.length > 0) return { status: 'mined', entries };
  for await (const coin of coinReader(node, watched)(
    await markAt(node, watched, block.number - 1),
    block.number,
  ))
    return {
      status: 'mined',
      entries: coin.entries.filter((entry) => !entry.hash),
      isUnsure: coin.gaps.length > 0,
    };
  return { status: 'mined', entries };
}
