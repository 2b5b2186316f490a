import { firstHeight } from '../../bisect.js';
import { NodeFault, orUndefined } from '../../rpc/faults.js';
import { blockAt } from '../authorizations.js';
import { findReceipt, logsOf } from '../logs.js';
import { NATIVE } from '../native.js';
import { type Node, readHeader } from '../node.js';
import { Transaction } from '../schemas.js';
import { coinIn, markAt, type Watched } from './coin.js';
import type { Activity, Entry, Mark, Span } from './span.js';
import { entriesOfLogs, entriesOfValue, loggedTransfers, withLogged } from './transfers.js';

/** What moved between a mark and a height on either side of it. The span falls short of that height if the search did. */
export async function readFrom(
  node: Node,
  watched: Watched,
  mark: Mark,
  height: number,
  isLate: () => boolean,
): Promise<Span & Activity> {
  const { number } = mark.block;
  if (height === number) return { from: mark, to: mark, entries: [], gaps: [] };
  const isForward = height > number;
  const [first, last] = isForward ? [number + 1, height] : [number, height + 1];
  const { entries: logged, reached } = await loggedTransfers(node, watched.address, first, last, isLate);
  const other = await markAt(node, watched, isForward ? reached : reached - 1);
  const span = isForward ? { from: mark, to: other } : { from: other, to: mark };
  const coin = await coinIn(
    node,
    watched,
    span,
    logged.filter(({ asset }) => asset === NATIVE),
  );
  // All was read by height, so it is of one chain only if the node still has the blocks that it had at the start.
  const kept = await Promise.all(
    [mark.block, node.head].map((block) => blockAt(node, block.number, block.hash)),
  );
  if (kept.includes(undefined)) throw new NodeFault('its chain changed while it was read');
  return {
    ...span,
    entries: [...logged.filter(({ asset }) => asset !== NATIVE), ...coin.entries],
    gaps: coin.gaps,
  };
}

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
}

/** What one transaction moved to and from an address. Coin that a contract sent within it shows only if the chain logs that. */
export async function readTransaction(node: Node, address: string, hash: string): Promise<Looked> {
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
  return { status: 'mined', entries: withLogged(logged, entriesOfValue(address, transaction, block)) };
}
