import { ALL_ERROR_CODES, REGISTRY } from '../../src/app/product.js';
import { loadToolsets, TOOLSETS } from '../../src/app/toolsets.js';
import { methods } from '../../src/features/wallet/tools/index.js';

export const ALL_TOOLSETS = await loadToolsets(TOOLSETS);

export const ALL_TOOLS = ALL_TOOLSETS.flatMap(({ tools }, index) =>
  tools.map((tool) => ({ ...tool, toolset: TOOLSETS[index] })),
);

/** By their names in the library. */
export const WALLET_TOOLS = methods(REGISTRY);

export const isErrorCode = (code) => Object.hasOwn(ALL_ERROR_CODES, code);
