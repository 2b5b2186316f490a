import type { Resource } from '../../../tools/resource.js';
import type { Tool } from '../../../tools/tool.js';
import { CORE_TOOLS } from './core.js';
import { faucetRequest } from './faucet.js';
import { memoryResource, memorySearch } from './memory.js';
import { pinAdd, pinsList } from './pins.js';

export const SERVICE_TOOLS: readonly Tool[] = [memorySearch, pinsList, pinAdd, faucetRequest, ...CORE_TOOLS];

export const SERVICE_RESOURCES: readonly Resource[] = [memoryResource];
