import type { Agent, IncomingHttpHeaders, RequestOptions } from 'node:http';
import * as http from 'node:http';
import * as https from 'node:https';
import type { LookupFunction } from 'node:net';
import { promisify } from 'node:util';
import { getProxyForUrl } from 'proxy-from-env';
import { systemCode, WaybillError } from '../core/errors.js';
import { scrub } from '../core/text.js';
import { VERSION } from '../core/version.js';
import { hostOf, namesLoopback } from './addresses.js';

// Below the five seconds after which many servers drop an idle connection under a request.
const IDLE_SOCKET_MS = 4000;
// A seller's offer comes in a header, and may hold schemas.
const MAX_HEADER_BYTES = 64 * 1024;

export interface HttpRequest {
  method: string;
  /** JSON, unless `headers` say otherwise. */
  body?: string | Buffer;
  headers?: Record<string, string>;
  timeoutMs: number;
  maxBytes: number;
  signal?: AbortSignal;
}

export interface RawResponse extends HttpResponse {
  bytes: Buffer;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
  truncated: boolean;
}

/** Neither its message nor its code names any part of the URL, which may hold a credential. */
export class Unreachable extends Error {
  override readonly name = 'Unreachable';

  constructor(
    message: string,
    /** Whether the request may have left. */
    readonly sent: boolean,
    readonly code?: string,
  ) {
    super(message);
  }
}

const failed = (code: string | undefined, sent: boolean) =>
  new Unreachable(`the connection failed (${scrub(code ?? 'no code')})`, sent, code);

const asFailure = (error: unknown, sent: boolean) =>
  error instanceof WaybillError || error instanceof Unreachable ? error : failed(systemCode(error), sent);

const moduleFor = ({ protocol }: URL) => (protocol === 'https:' ? https : http);

function proxyFor(url: URL): URL | undefined {
  const isLocal = namesLoopback(url) || /^(0\.0\.0\.0|\[::\]|.+\.localhost)$/.test(url.hostname);
  const named = isLocal ? '' : getProxyForUrl(url.href);
  if (!named) return undefined;
  if (/^https?:/i.test(named) && URL.canParse(named)) return new URL(named);
  throw failed('the proxy variable is not an http or https URL', false);
}

/** How long a `Retry-After` header asks for, given in seconds or as a date. */
export function retryAfterMs(header: string | undefined = '', nowMs: number): number {
  return Math.max((/^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - nowMs) || 0, 0);
}

/**
 * A client for one URL, through the proxy that the environment names for it. It follows no redirect and retries
 * nothing. `lookup` decides which addresses the URL may lead to.
 */
export class HttpClient {
  #agent: Promise<{ agent: Agent; isProxied: boolean }> | undefined;
  #closed = false;

  constructor(
    private readonly url: URL,
    private readonly lookup?: LookupFunction,
  ) {}

  /** Rejects with `Unreachable`, or with what `lookup` refused. `url` may be another of the same origin. */
  async send(request: HttpRequest, url = this.url): Promise<RawResponse> {
    const route = await this.#route().catch((error: unknown) => Promise.reject(asFailure(error, false)));
    if (this.#closed) throw failed('ECLOSED', false);
    return exchange(url, route, request);
  }

  close(): void {
    this.#closed = true;
    this.#agent?.then(
      ({ agent }) => agent.destroy(),
      () => undefined,
    );
  }

  async #route(): Promise<RequestOptions> {
    this.#agent ??= this.#newAgent();
    const { agent, isProxied } = await this.#agent;
    if (!isProxied || !this.lookup) return { agent };
    // A proxy would resolve the name again, so it is given the address that was checked.
    return { agent, hostname: `${await promisify(this.lookup)(hostOf(this.url), {})}` };
  }

  async #newAgent() {
    const { url, lookup } = this;
    const options = { keepAlive: true, timeout: IDLE_SOCKET_MS };
    const proxy = proxyFor(url);
    if (!proxy) return { agent: new (moduleFor(url).Agent)({ ...options, lookup }), isProxied: false };
    const agent =
      url.protocol === 'http:' && !lookup
        ? new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options)
        : new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
    return { agent, isProxied: true };
  }
}

function exchange(url: URL, route: RequestOptions, asked: HttpRequest): Promise<RawResponse> {
  const { method, body, maxBytes, signal, timeoutMs } = asked;
  const headers = {
    host: url.host,
    'user-agent': `waybill/${VERSION}`,
    ...(body && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) }),
    ...asked.headers,
  };
  return new Promise((resolve, reject) => {
    let sent = false;
    const fail = (error: unknown) => {
      clearTimeout(timer);
      reject(asFailure(error, sent));
      request.destroy();
    };
    const request = moduleFor(url).request(url, {
      ...route,
      method,
      headers,
      signal,
      maxHeaderSize: MAX_HEADER_BYTES,
    });
    const timer = setTimeout(() => {
      const seconds = Number((timeoutMs / 1000).toFixed(1));
      fail(new Unreachable(`there was no answer within ${seconds} s`, sent, 'ETIMEDOUT'));
    }, timeoutMs);
    request.on('error', fail).on('socket', (socket) => {
      if (!socket.connecting) sent = true;
      else socket.once(url.protocol === 'https:' ? 'secureConnect' : 'connect', () => (sent = true));
    });
    // Node would otherwise close the request with neither a response nor an error.
    request.on('upgrade', (_response, socket) => {
      socket.destroy();
      fail(undefined);
    });
    request.on('response', (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const finish = () => {
        clearTimeout(timer);
        const bytes = Buffer.concat(chunks, Math.min(size, maxBytes));
        const { statusCode: status = 0, headers } = response;
        resolve({ status, headers, bytes, body: bytes.toString(), truncated: size > maxBytes });
      };
      response.on('error', fail).on('end', finish);
      response.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size <= maxBytes) return;
        finish();
        request.destroy();
      });
    });
    request.end(body);
  });
}
