import { isDevelopment, namespaceOf } from '../core/chain-id.js';
import type { Depths } from '../core/driver.js';
import { CITRATE } from '../core/node-reader.js';
import type { Policy } from './policy.js';

// HyperEVM's consensus makes each block final, as gno.land's does, and its nodes have no tag to say so.
const FINAL_AT_ONCE = new Set(['eip155:999', 'eip155:998']);

// Citrate's `finalized` tag stays at the first block, so by it nothing would ever settle. Its own tools count to 100.
const BY_CONVENTION: Record<string, number> = { [CITRATE]: 100 };

export function depthsOf(policy: Policy, chain: string): Depths {
  const byDefault =
    isDevelopment(chain) || FINAL_AT_ONCE.has(chain) || namespaceOf(chain) === 'gno'
      ? 1
      : BY_CONVENTION[chain];
  const { confirmations = 1, finalDepth = byDefault } = policy.depths[chain] ?? {};
  return { confirmations, finalDepth };
}
