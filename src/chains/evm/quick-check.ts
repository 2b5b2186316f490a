import type { Questions, QuickCheck } from '../../core/driver.js';
import type { Endpoint } from '../rpc/endpoint.js';
import { orUndefined } from '../rpc/faults.js';
import { readHeader } from './node.js';
import { SmallQuantity } from './schemas.js';

export async function quickCheck(endpoint: Endpoint, asked: Questions): Promise<QuickCheck> {
  const { minedBy, hashAt } = asked;
  const [height, mined, there, final] = await Promise.all([
    asked.height ? endpoint.read(SmallQuantity, 'eth_blockNumber') : undefined,
    minedBy ? endpoint.read(SmallQuantity, 'eth_getTransactionCount', minedBy, 'latest') : undefined,
    hashAt === undefined ? undefined : readHeader(endpoint, hashAt),
    asked.finalHeight ? orUndefined(readHeader(endpoint, 'finalized')) : undefined,
  ]);
  return { height, mined, hash: there?.hash, finalHeight: final?.number };
}
