import type { Reply } from '../../core/outcomes.js';
import type { RpcError } from '../rpc/faults.js';

// The words of geth, reth, Erigon, Besu, Nethermind and anvil. The first match counts, since one
// client's "replacement transaction underpriced" contains another meaning's word.
const MEANINGS: [Reply['kind'], RegExp][] = [
  ['known', /already ?known|existing txn with same hash|\bknown transaction|already imported/i],
  ['nonce_used', /nonce too low|oldnonce/i],
  ['rival', /replacement transaction underpriced|could not replace existing|replacementnotallowed/i],
  ['unfunded', /insufficient ?(funds|balance)|exceeds account balance/i],
  [
    'underpriced',
    /underpriced|(fee|tip|price).{0,40}(too ?low|below|less than|lower than|minimum)|minimum.{0,20}(fee|tip|price)/i,
  ],
];

/** Words that mean nothing here are a refusal all the same. */
export function interpret(error: RpcError): Reply {
  const [kind = 'refused'] = MEANINGS.find(([, pattern]) => error.says(pattern)) ?? [];
  return { kind, text: error.message };
}
