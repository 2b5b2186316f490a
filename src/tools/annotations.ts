// What MCP clients are told of a tool's effects. The operator's own node and services count as the home.

export const READS_HOME = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
export const READS_WORLD = { ...READS_HOME, openWorldHint: true };

/** Each call with no idempotency key is a new write. */
export const WRITES = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};
export const WRITES_ONCE = { ...WRITES, idempotentHint: true };

/** It adds something, and spends nothing. */
export const MAKES = { ...WRITES, destructiveHint: false };
export const MAKES_ONCE = { ...MAKES, idempotentHint: true };
export const MAKES_AT_HOME = { ...MAKES, openWorldHint: false };
