import type { Toolset } from '../tools/toolset.js';
import { FEATURES, REGISTRY } from './product.js';

const LOADERS = FEATURES.flatMap(({ toolsets = {} }) => Object.entries(toolsets));

export const TOOLSETS = LOADERS.map(([name]) => name);
export const DEFAULT_TOOLSETS = ['payments', 'wallet', 'requests'];

/** In the order of the features, whatever the order of `names`. */
export const loadToolsets = (names: readonly string[]): Promise<Toolset[]> =>
  Promise.all(LOADERS.filter(([name]) => names.includes(name)).map(([, load]) => load(REGISTRY)));

/** If two tools have the same name, the later one replaces the earlier. */
export const servedBy = (toolsets: readonly Toolset[]) => ({
  toolsets,
  tools: [...new Map(toolsets.flatMap(({ tools }) => tools).map((tool) => [tool.name, tool])).values()],
  resources: toolsets.flatMap(({ resources = [] }) => resources),
});
