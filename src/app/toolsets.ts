import type { Tool } from '../tools/tool.js';

export const TOOLSETS = ['wallet', 'requests', 'gno', 'swap', 'node'] as const;
export const DEFAULT_TOOLSETS = ['wallet', 'requests'] as const;

/** What these toolsets serve. The default ones are served without loading the others. */
export async function loadToolsets(toolsets: readonly string[]) {
  if (!toolsets.every((name) => DEFAULT_TOOLSETS.some((each) => each === name)))
    return (await import('../operations/catalogue.js')).catalogueOf(toolsets);
  const all = Object.values<Tool>((await import('../features/wallet/tools/index.js')).WALLET_TOOLS);
  return { tools: all.filter(({ toolset }) => toolsets.includes(toolset)), resources: [] };
}
