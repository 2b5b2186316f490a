import type { Agent } from 'node:http';
import type { LookupFunction } from 'node:net';
import { httpClientFor } from '../../core/http-client.js';
import { LIMITS } from '../../core/limits.js';

export interface HttpReply {
  status: number;
  retryAfter: string | undefined;
  body: string;
}

/** The way to one node. A rejection carries a `code`, which is all that is ever shown of it. */
export interface Transport {
  post(body: string, timeoutMs: number): Promise<HttpReply>;
  close(): void;
}

// Below the five seconds after which many servers drop an idle connection under a request.
const IDLE_SOCKET_MS = 4000;

const failure = (code: string) => Object.assign(new Error(code), { code });

/** Follows no redirect and repeats nothing by itself: what is sent again is the engine's decision. */
export function httpTransport(url: URL, lookup?: LookupFunction): Transport {
  let agent: Agent | undefined;
  let closed = false;
  return {
    post: (body, timeoutMs) =>
      new Promise((resolve, reject) => {
        if (closed) return reject(failure('ECLOSED'));
        const client = httpClientFor(url);
        agent ??= new client.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS, lookup });
        const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
        const request = client.request(url, { method: 'POST', agent, headers }, (response) => {
          const chunks: Buffer[] = [];
          let size = 0;
          response.on('data', (chunk: Buffer) => {
            size += chunk.length;
            if (size > LIMITS.rpcReplyBytes) request.destroy(failure('EMSGSIZE'));
            else chunks.push(chunk);
          });
          response.on('error', reject);
          response.on('end', () => {
            const retryAfter = response.headers['retry-after'];
            resolve({ status: response.statusCode ?? 0, retryAfter, body: Buffer.concat(chunks).toString() });
          });
        });
        const deadline = setTimeout(() => request.destroy(failure('ETIMEDOUT')), timeoutMs);
        request.on('close', () => clearTimeout(deadline));
        request.on('error', reject);
        request.end(body);
      }),
    close() {
      closed = true;
      agent?.destroy();
    },
  };
}
