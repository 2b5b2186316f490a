import type { Operation } from '../operation.js';
import type { Resource } from '../resource.js';

/** In the order in which they are listed. */
export const NODE_OPERATIONS: readonly Operation[] = [];

export const NODE_RESOURCES: readonly Resource[] = [];
