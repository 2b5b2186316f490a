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

export const SERVING_ERROR_CODES = {
  port_unavailable: ['failed', 'The port is taken, or this user may not listen on it.'],
  server_unreachable: ['failed', 'The relay found no server. Nothing was sent.'],
  server_unproven: [
    'failed',
    'What listens on the port did not prove that it knows the token. Nothing was sent.',
  ],
} as const;
