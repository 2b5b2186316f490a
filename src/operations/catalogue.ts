import { OPERATIONS } from './default-tools.js';
import { GNO_OPERATIONS } from './gno/catalogue.js';
import { NODE_OPERATIONS, NODE_RESOURCES } from './node/catalogue.js';
import type { Operation } from './operation.js';
import { buildSwapTransaction } from './swap/build.js';
import { trackSwap } from './swap/track.js';

export const SWAP_OPERATIONS = { buildSwapTransaction, trackSwap };

export const ALL_OPERATIONS: readonly Operation[] = [
  ...Object.values<Operation>(OPERATIONS),
  ...GNO_OPERATIONS,
  ...Object.values<Operation>(SWAP_OPERATIONS),
  ...NODE_OPERATIONS,
];

/** What these toolsets serve. Of two tools with one name, the later stands in for both. */
export function catalogueOf(toolsets: readonly string[]) {
  const chosen = ALL_OPERATIONS.filter(({ toolset }) => toolsets.includes(toolset));
  return {
    operations: [...new Map(chosen.map((operation) => [operation.name, operation])).values()],
    resources: NODE_RESOURCES.filter(({ toolset }) => toolsets.includes(toolset)),
  };
}
