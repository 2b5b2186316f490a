import { isDevelopment, namespaceOf } from '../core/chain-id.js';
import type { Depths } from '../core/driver.js';
import { CITRATE } from '../features/node/reader/types.js';
import type { Policy } from './policy.js';

// HyperEVM's consensus makes each block final, as gno.land's does, and its nodes have no tag to say so.
const FINAL_AT_ONCE = new Set(['eip155:999', 'eip155:998']);

// Citrate's `finalized` tag stays at the first block, so by it nothing would ever settle. Its own tools count to 100.
const BY_CONVENTION: Record<string, number> = { [CITRATE]: 100 };

const defaultFinalDepth = (chain: string): number | undefined =>
  isDevelopment(chain) || FINAL_AT_ONCE.has(chain) || namespaceOf(chain) === 'gno' ? 1 : BY_CONVENTION[chain];

export function depthsOf(
  policy: Pick<Policy, 'depths'>,
  chain: string,
  byDefault = defaultFinalDepth,
): Depths {
  const { confirmations = 1, finalDepth = byDefault(chain) } = policy.depths[chain] ?? {};
  return { confirmations, finalDepth };
}
