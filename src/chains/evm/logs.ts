import * as z from 'zod';
import { NodeFault } from '../rpc/endpoint.js';
import type { Node } from './node.js';
import { Hash, Log, type Receipt } from './schemas.js';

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
