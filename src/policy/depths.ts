import { isDevelopment, namespaceOf } from '../core/chain-id.js';
import type { Depths } from '../core/driver.js';
import type { Policy } from './policy.js';

// HyperEVM's consensus makes each block final, as gno.land's does, and its nodes have no tag to say so.
const FINAL_AT_ONCE = new Set(['eip155:999', 'eip155:998']);

export function depthsOf(policy: Policy, chain: string): Depths {
  const byDefault =
    isDevelopment(chain) || FINAL_AT_ONCE.has(chain) || namespaceOf(chain) === 'gno' ? 1 : undefined;
  const { confirmations = 1, finalDepth = byDefault } = policy.depths[chain] ?? {};
  return { confirmations, finalDepth };
}
