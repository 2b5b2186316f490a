import { namespaceOf } from '../core/chain-id.js';

// Replay and `journal verify` judge stored lines by these, and never by the tables that new requests use.
// An edit here would change the verdict on journals that are already written.

const FORMAT_1_SWAP_CHAINS = [1, 56, 8453, 42161, 1337, 31337].map((id) => `eip155:${id}`);

/** The swap router that policy trusted. Later formats name it in each `Signed` that relies on it. */
export const format1Router = (chain: string): string | undefined =>
  FORMAT_1_SWAP_CHAINS.includes(chain) ? '0x6A000F20005980200259B80c5102003040001068' : undefined;

/** Whether a `LaneReset` does without an operator. */
export const resetsUnasked = (chain: string): boolean =>
  ['eip155:31337', 'eip155:1337', 'gno:dev'].includes(chain);

/** What a stated `final_depth` is compared with, to tell whether a `PolicyApplied` is looser. */
export function assumedFinalDepth(chain: string): number | undefined {
  if (resetsUnasked(chain) || ['eip155:998', 'eip155:999'].includes(chain) || namespaceOf(chain) === 'gno')
    return 1;
  return chain === 'eip155:40204' ? 100 : undefined;
}
