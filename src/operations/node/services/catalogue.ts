import type { Operation } from '../../operation.js';
import type { Resource } from '../../resource.js';
import { CORE_OPERATIONS } from './core.js';
import { faucetRequest } from './faucet.js';
import { memoryResource, memorySearch } from './memory.js';
import { pinAdd, pinsList } from './pins.js';

export const SERVICE_OPERATIONS: readonly Operation[] = [
  memorySearch,
  pinsList,
  pinAdd,
  faucetRequest,
  ...CORE_OPERATIONS,
];

export const SERVICE_RESOURCES: readonly Resource[] = [memoryResource];
