import { GNO_TOOLS } from '../features/gno/tools/index.js';
import { NODE_RESOURCES, NODE_TOOLS } from '../features/node/tools/index.js';
import { buildSwapTransaction } from '../features/swap/tools/build.js';
import { trackSwap } from '../features/swap/tools/track.js';
import { WALLET_TOOLS } from '../features/wallet/tools/index.js';
import type { Tool } from '../tools/tool.js';

export const SWAP_TOOLS = { buildSwapTransaction, trackSwap };

export const ALL_TOOLS: readonly Tool[] = [
  ...Object.values<Tool>(WALLET_TOOLS),
  ...GNO_TOOLS,
  ...Object.values<Tool>(SWAP_TOOLS),
  ...NODE_TOOLS,
];

/** What these toolsets serve. Of two tools with one name, the later stands in for both. */
export function catalogueOf(toolsets: readonly string[]) {
  const chosen = ALL_TOOLS.filter(({ toolset }) => toolsets.includes(toolset));
  return {
    tools: [...new Map(chosen.map((tool) => [tool.name, tool])).values()],
    resources: NODE_RESOURCES.filter(({ toolset }) => toolsets.includes(toolset)),
  };
}
