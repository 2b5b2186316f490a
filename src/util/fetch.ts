import { HttpClient, type HttpRequest, type HttpResponse, Unreachable } from './http-client.js';
import { assertMayReach, lookupFor, type Resolver, type Trust } from './url-policy.js';

interface FetchOptions {
  trust: Trust;
  /** Default: POST if there is `json`, or else GET. */
  method?: 'GET' | 'POST';
  json?: unknown;
  /** They may hold a credential, so they do not follow a redirect. */
  headers?: Record<string, string>;
  /** For the whole exchange, redirects included. */
  timeoutMs: number;
  maxBytes: number;
  signal?: AbortSignal;
  resolver?: Resolver;
}

export interface Fetched extends HttpResponse {
  /** Where the redirects ended. */
  url: URL;
}

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

async function exchange(
  url: URL,
  method: HttpRequest['method'],
  { trust, resolver, json, ...options }: FetchOptions,
  deadline: number,
): Promise<Fetched> {
  // A new connection each time, so that a failure to connect proves that nothing was sent.
  const client = new HttpClient(url, lookupFor(url, trust, resolver));
  const body = json === undefined ? undefined : JSON.stringify(json);
  const timeoutMs = Math.max(deadline - performance.now(), 0);
  const response = await client.send({ ...options, method, body, timeoutMs }).finally(() => client.close());
  return { ...response, url };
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
    reply = await exchange(next, method, { ...options, headers: undefined, trust: 'outside' }, deadline);
  }
}

export function below(base: string | URL, path: string): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${path}`;
  return url;
}
