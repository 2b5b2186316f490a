import * as z from 'zod';
import type { Block } from '../../core/intent.js';
import { NodeFault, orUndefined } from '../rpc/faults.js';
import type { Node } from './node.js';
import { Hash, Log, quantity, Receipt } from './schemas.js';

const BlockLogs = z.array(Log.extend({ transactionHash: Hash }));

/** Some nodes leave the logs out of a receipt, so none there is checked against its block. Undefined if the node cannot say. */
export async function logsOf({ endpoint }: Node, receipt: Receipt): Promise<Log[] | undefined> {
  if (receipt.logs?.length) return receipt.logs;
  try {
    const logs = await endpoint.read(BlockLogs, 'eth_getLogs', { blockHash: receipt.blockHash });
    return logs.filter(({ transactionHash }) => transactionHash === receipt.transactionHash);
  } catch (fault) {
    if (fault instanceof NodeFault) return undefined;
    throw fault;
  }
}

const ReceiptOrNull = Receipt.nullable();
const Receipts = z.array(z.looseObject({ transactionHash: Hash })).nullable();

/** A node that has pruned its index of transactions still has the receipts of a block, if it is told which. */
export async function findReceipt(node: Node, hash: string, block?: Block): Promise<Receipt | undefined> {
  const { endpoint } = node;
  // An error here is geth still indexing, and proves as little as null does.
  const indexed = await orUndefined(endpoint.read(ReceiptOrNull, 'eth_getTransactionReceipt', hash));
  if (indexed || !block) return indexed ?? undefined;
  const all = await orUndefined(endpoint.read(Receipts, 'eth_getBlockReceipts', quantity(block.number)));
  return Receipt.safeParse(all?.find(({ transactionHash }) => transactionHash === hash)).data;
}

/** Throws if the node answers for an unknown hash with an error, so that its silence about a receipt means nothing. */
export async function assertServesReceipts({ endpoint }: Node): Promise<true> {
  await endpoint.read(ReceiptOrNull, 'eth_getTransactionReceipt', `0x${'0'.repeat(64)}`);
  return true;
}
