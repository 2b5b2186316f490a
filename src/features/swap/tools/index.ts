import type { Tool } from '../../../tools/tool.js';
import { onlyFor, type Toolset } from '../../../tools/toolset.js';
import { buildSwapTransaction } from './build.js';
import { trackSwap } from './track.js';

const GUIDE = [
  'To swap with a wallet that is not here: build_swap_transaction, have that wallet send the transactions in order, then give their hashes to track_swap. A token is its address: symbols are unverified labels.',
];

export const methods = { buildSwapTransaction, trackSwap };

export const swapToolset: Toolset = {
  tools: onlyFor('eip155', Object.values<Tool>(methods)),
  guide: () => GUIDE,
  mayBeEphemeral: true,
};
