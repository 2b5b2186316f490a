import { namespaceOf, type StoredTraits } from '../core/chain.js';

// Replay and `journal verify` judge stored lines by these, and never by the tables that new requests use.
// An edit here would change the verdict on journals that are already written.

const FORMAT_1_SWAP_CHAINS = [1, 56, 8453, 42161, 1337, 31337].map((id) => `eip155:${id}`);

const RESET_UNASKED = ['eip155:31337', 'eip155:1337', 'gno:dev'];
const FINAL_AT_ONCE = [...RESET_UNASKED, 'eip155:998', 'eip155:999'];

function finalDepthOf(chain: string): number | undefined {
  if (FINAL_AT_ONCE.includes(chain) || namespaceOf(chain) === 'gno') return 1;
  return chain === 'eip155:40204' ? 100 : undefined;
}

export const storedTraitsOf = (chain: string): StoredTraits => ({
  resetsUnasked: RESET_UNASKED.includes(chain),
  finalDepth: finalDepthOf(chain),
  format1Router: FORMAT_1_SWAP_CHAINS.includes(chain)
    ? '0x6A000F20005980200259B80c5102003040001068'
    : undefined,
  format1CoinLog: /^0xf{39}e$/i,
});
