import { type ChainTraits, namespaceOf } from '../core/chain.js';

const DEVELOPMENT = new Set(['eip155:31337', 'eip155:1337', 'gno:dev']);

export const isDevelopment = (chain: string): boolean => DEVELOPMENT.has(chain);

// HyperEVM's consensus makes each block final, as gno.land's does, and its nodes have no tag to say so.
const FINAL_AT_ONCE = new Set(['eip155:999', 'eip155:998']);

// Citrate's `finalized` tag stays at the first block, so by it nothing would ever settle. Its own tools count to 100.
const BY_CONVENTION: Record<string, number> = { 'eip155:40204': 100 };

const defaultFinalDepth = (chain: string): number | undefined =>
  isDevelopment(chain) || FINAL_AT_ONCE.has(chain) || namespaceOf(chain) === 'gno' ? 1 : BY_CONVENTION[chain];

// In whole coins: some hundreds of payments a day at ordinary prices.
const MODEST_FEES: Record<string, string> = {
  'eip155:1': '0.05',
  'eip155:10': '0.01',
  'eip155:56': '0.05',
  'eip155:137': '20',
  'eip155:8453': '0.01',
  'eip155:42161': '0.01',
};

function modestFees(chain: string): string {
  if (namespaceOf(chain) === 'gno') return '20';
  return isDevelopment(chain) ? '1' : (MODEST_FEES[chain] ?? '0.2');
}

export const traitsOf = (chain: string): ChainTraits => ({
  isDevelopment: isDevelopment(chain),
  finalDepth: defaultFinalDepth(chain),
  feesPerDay: modestFees(chain),
});
