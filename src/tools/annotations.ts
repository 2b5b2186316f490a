// MCP tool annotations. A call to the operator's own node or services does not count as open-world.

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
