import type { LookupFunction } from 'node:net';
import { LIMITS } from '../../core/limits.js';
import { HttpClient, Unreachable } from '../../util/http-client.js';

/** Posts to one node. A rejection carries a `code`, which is all that is ever shown of it. */
export interface Transport {
  post(
    body: string,
    timeoutMs: number,
  ): Promise<{ status: number; retryAfter: string | undefined; body: string }>;
  close(): void;
}

export type Connect = (url: URL, options?: { headers?: Record<string, string> }) => Transport;

export function httpTransport(
  url: URL,
  { headers, lookup }: { headers?: Record<string, string>; lookup?: LookupFunction } = {},
): Transport {
  const client = new HttpClient(url, lookup);
  return {
    async post(body, timeoutMs) {
      const maxBytes = LIMITS.rpcReplyBytes;
      const response = await client.send({ method: 'POST', body, headers, timeoutMs, maxBytes });
      if (response.truncated) throw new Unreachable('its answer is too long', true, 'EMSGSIZE');
      return { status: response.status, retryAfter: response.headers['retry-after'], body: response.body };
    },
    close: () => client.close(),
  };
}
