import type { Operation } from './operation.js';

export const TOOLSETS = ['wallet', 'requests', 'gno', 'swap', 'node'] as const;
export const DEFAULT_TOOLSETS = ['wallet', 'requests'] as const;

/** What these toolsets serve. The default ones are served without loading the others. */
export async function loadToolsets(toolsets: readonly string[]) {
  if (!toolsets.every((name) => DEFAULT_TOOLSETS.some((each) => each === name)))
    return (await import('./catalogue.js')).catalogueOf(toolsets);
  const all = Object.values<Operation>((await import('./default-tools.js')).OPERATIONS);
  return { operations: all.filter(({ toolset }) => toolsets.includes(toolset)), resources: [] };
}
