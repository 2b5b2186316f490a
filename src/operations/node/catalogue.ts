import type { Operation } from '../operation.js';
import type { Resource } from '../resource.js';
import { SERVICE_OPERATIONS, SERVICE_RESOURCES } from './services/catalogue.js';

/** In the order in which they are listed. */
export const NODE_OPERATIONS: readonly Operation[] = [...SERVICE_OPERATIONS];

export const NODE_RESOURCES: readonly Resource[] = [...SERVICE_RESOURCES];
