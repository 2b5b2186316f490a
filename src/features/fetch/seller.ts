import { brotliDecompressSync, gunzipSync, inflateSync } from 'node:zlib';
import { WaybillError } from '../../core/errors.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { type RawResponse, Unreachable } from '../../util/http-client.js';
import type { HttpCall } from './http-call.js';
import { secretsIn, shownLocation } from './secrets.js';
import type { Web } from './web.js';

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

const DECODERS = new Map([
  ['gzip', gunzipSync],
  ['deflate', inflateSync],
  ['br', brotliDecompressSync],
]);

/** Some servers compress unasked. A body that is damaged, or would pass the limit, stays as it came. */
function decompressed(response: RawResponse, maxOutputLength: number): RawResponse {
  const { 'content-encoding': encoding = '', ...headers } = response.headers;
  try {
    const bytes = DECODERS.get(encoding.toLowerCase())?.(response.bytes, { maxOutputLength });
    return bytes ? { ...response, headers, bytes, body: bytes.toString() } : response;
  } catch {
    return response;
  }
}

/** One HTTP request that may be sent several times. */
export class Seller {
  constructor(
    private readonly web: Web,
    readonly call: HttpCall,
  ) {}

  async send(
    more: Record<string, string> = {},
    signal?: AbortSignal,
    timeoutMs = this.web.timeoutMs,
  ): Promise<RawResponse> {
    const { url, method, headers, body } = this.call;
    const response = await this.web.send(url, {
      method,
      body,
      headers: { ...headers, ...more, 'accept-encoding': 'identity' },
      timeoutMs,
      maxBytes: this.web.maxBytes,
      signal,
    });
    return decompressed(response, this.web.maxBytes);
  }

  /** Sends it with no payment. A GET follows redirects, unless they lead to a price. */
  async ask(signal?: AbortSignal): Promise<RawResponse> {
    const deadline = performance.now() + this.web.timeoutMs;
    let [call, response] = [this.call, await this.send({}, signal).catch(unreachable)];
    for (let hops = 0; hops < MAX_REDIRECTS && REDIRECTS.includes(response.status); hops++) {
      const url = response.headers.location && URL.parse(response.headers.location, call.url.href);
      if (!url || (call.method !== 'GET' && call.method !== 'HEAD')) break;
      // The caller's headers were meant for its own origin.
      call = { ...call, url, headers: url.origin === call.url.origin ? call.headers : {} };
      response = await new Seller(this.web, call)
        .send({}, signal, Math.max(deadline - performance.now(), 0))
        .catch(unreachable);
    }
    if (response.status !== 402 || call === this.call) return response;
    throw new WaybillError('url_redirected', {
      message: 'The URL redirects to one that asks for payment, and no payment follows a redirect.',
      hint: [NOTHING_SIGNED, 'If untrustedLocation is what you want to buy, ask for that URL itself.'],
      untrustedLocation: shownLocation(call.url.href, secretsIn(this.call, true)),
    });
  }
}

export function unreachable(error: unknown): never {
  if (!(error instanceof Unreachable)) throw error;
  throw new WaybillError('seller_unreachable', {
    message: `The URL could not be fetched: ${error.message}.`,
    hint: 'No payment was sent. Repeat the same call, with the same idempotency key.',
  });
}
