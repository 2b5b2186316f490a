export const DEFAULT_PORT = 47204;

export const mcpUrl = (port: number): string => `http://127.0.0.1:${port}/mcp`;

/** The bounds of `waybill serve` and its relay. A body is bounded as any message is. */
export const HTTP_LIMITS = {
  headerBytes: 16 * 1024,
  requestMs: 15_000,
  connections: 256,
  sessions: 64,
  sessionsPerToken: 8,
  inProgressPerToken: 64,
  requestsPerMinute: 600,
  relayMs: 120_000,
};

export type HttpLimits = typeof HTTP_LIMITS;
