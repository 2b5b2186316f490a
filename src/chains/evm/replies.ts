import type { Reply } from '../../core/outcomes.js';
import type { RpcError } from '../rpc/endpoint.js';

// The words of geth, reth, Erigon, Besu, Nethermind and anvil. The first match counts, since one
// client's "replacement transaction underpriced" contains another meaning's word.
const MEANINGS: [Reply['kind'], RegExp][] = [
  ['known', /already ?known|existing txn with same hash|\bknown transaction|already imported/i],
  ['nonce_used', /nonce too low|oldnonce/i],
  ['rival', /replacement transaction underpriced|could not replace existing|replacementnotallowed/i],
  ['underpriced', /underpriced|gas price below|fee ?too ?low|less than block base fee/i],
  ['unfunded', /insufficient ?funds|exceeds account balance/i],
  [
    'refused',
    /pool is full|nonce too high|too distant|gapped-nonce|in-flight transaction limit|invalid sender|(invalid|wrong) chain ?id|intrinsic ?gas|gas limit too high|exceeds the configured cap/i,
  ],
];

export function interpret(error: RpcError): Reply {
  const [kind = 'unknown'] = MEANINGS.find(([, pattern]) => error.says(pattern)) ?? [];
  return { kind, text: error.message };
}
