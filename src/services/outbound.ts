import type { IncomingHttpHeaders } from 'node:http';
import { hasCode, systemCode } from '../core/errors.js';
import { httpClientFor } from '../core/http-client.js';
import { scrub } from '../core/text.js';
import { assertMayReach, lookupFor, type Resolver, type Trust } from './outbound-policy.js';

export interface FetchOptions {
  trust: Trust;
  /** Default: POST if there is `json`, or else GET. */
  method?: 'GET' | 'POST';
  json?: unknown;
  /** They may hold a credential, so they are for a POST, which follows no redirect. */
  headers?: Record<string, string>;
  /** For the whole exchange, redirects included. */
  timeoutMs: number;
  maxBytes: number;
  signal?: AbortSignal;
  resolver?: Resolver;
}

export interface Fetched {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
  truncated: boolean;
  /** Where the redirects ended. */
  url: URL;
}

/** The message names no part of the URL, which may hold a credential. */
export class Unreachable extends Error {
  override readonly name = 'Unreachable';

  constructor(
    message: string,
    /** Whether the request may have left. */
    readonly sent: boolean,
    readonly timedOut = false,
  ) {
    super(message);
  }
}

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

function exchange(url: URL, method: string, options: FetchOptions, deadline: number): Promise<Fetched> {
  const { json, maxBytes, signal, timeoutMs } = options;
  const lookup = lookupFor(url, options.trust, options.resolver);
  const secure = url.protocol === 'https:';
  const body = json === undefined ? undefined : JSON.stringify(json);
  const headers = {
    'user-agent': 'waybill',
    ...(body && { 'content-type': 'application/json' }),
    ...options.headers,
  };
  return new Promise((resolve, reject) => {
    let sent = false;
    const fail = (error: unknown) =>
      reject(
        hasCode(error, 'url_forbidden')
          ? error
          : new Unreachable(`the connection failed (${scrub(systemCode(error) ?? 'no code')})`, sent),
      );
    // A connection of its own: only then is it certain that nothing left before it opened.
    const request = httpClientFor(url).request(url, { method, headers, lookup, signal, agent: false });
    const timer = setTimeout(() => {
      reject(new Unreachable(`there was no answer within ${timeoutMs / 1000} s`, sent, true));
      request.destroy();
    }, deadline - performance.now());
    request.on('close', () => clearTimeout(timer)).on('error', fail);
    request.on('socket', (socket) =>
      socket.once(secure ? 'secureConnect' : 'connect', () => {
        sent = true;
      }),
    );
    // Node would otherwise close the request with neither a response nor an error.
    request.on('upgrade', (_response, socket) => {
      socket.destroy();
      fail(undefined);
    });
    request.on('response', (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const finish = () => {
        const text = Buffer.concat(chunks, Math.min(size, maxBytes)).toString();
        const status = response.statusCode ?? 0;
        resolve({ status, headers: response.headers, body: text, truncated: size > maxBytes, url });
        request.destroy();
      };
      response.on('error', fail).on('end', finish);
      response.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > maxBytes) finish();
      });
    });
    request.end(body);
  });
}

/** Rejects with `url_forbidden` or `Unreachable`. A POST follows no redirect, since it may already have acted. */
export async function fetchBounded(first: URL, options: FetchOptions): Promise<Fetched> {
  const method = options.method ?? (options.json === undefined ? 'GET' : 'POST');
  const deadline = performance.now() + options.timeoutMs;
  let reply = await exchange(first, method, options, deadline);
  for (let hops = 0; ; hops++) {
    const { status, headers, url } = reply;
    if (method === 'POST' || !REDIRECTS.has(status) || headers.location === undefined) return reply;
    if (hops === MAX_REDIRECTS) throw new Unreachable(`it redirected more than ${MAX_REDIRECTS} times`, true);
    if (!URL.canParse(headers.location, url.href)) throw new Unreachable('it redirected to no URL', true);
    const next = new URL(headers.location, url);
    assertMayReach(next, url);
    reply = await exchange(next, method, { ...options, trust: 'outside' }, deadline);
  }
}
