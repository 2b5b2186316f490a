import { deserialize, serialize } from 'node:v8';
import { toWaybillError } from '../../core/errors.js';
import { isSuccess } from '../../core/message.js';
import { escapeText, redact } from '../../core/text.js';
import type { Context } from '../../tools/tool.js';
import type { RawResponse } from '../../util/http-client.js';
import type { HttpCall } from './http-call.js';
import { secretsIn, shownLocation } from './secrets.js';

const CHARS_AT_ONCE = 8000;
const PAYMENT_HEADER = /payment|www-authenticate|^(connection|keep-alive|transfer-encoding|content-length)$/;

/** A seller's response, with the secrets to redact when it is shown. */
export interface SellerResponse {
  status: number;
  headers: [name: string, value: string][];
  body: Buffer;
  /** It was longer than the limit, and `body` is its beginning. */
  truncated: boolean;
  secrets: string[];
}

export function sellerResponseOf(
  { status, headers, bytes, truncated }: RawResponse,
  call: HttpCall,
  sent: string[] = [],
): SellerResponse {
  const pairs = Object.entries(headers).flatMap(([name, values = []]) =>
    PAYMENT_HEADER.test(name) ? [] : [values].flat().map((value): [string, string] => [name, value]),
  );
  return {
    status,
    headers: pairs,
    body: bytes,
    truncated,
    secrets: [...sent, ...secretsIn(call, isSuccess(status))],
  };
}

const labelOf = (requestId: string) => `response:${requestId}`;

export function keptResponse({ engine, web }: Context, requestId: string): SellerResponse | undefined {
  const sealed = web.responses.read(requestId);
  try {
    return sealed === undefined ? undefined : deserialize(engine.vault.unseal(labelOf(requestId), sealed));
  } catch {
    // A damaged copy is as good as none.
    return undefined;
  }
}

/** The first failure is kept until something is delivered. A full disk must not cost the caller what it has paid for. */
export function keepResponse(context: Context, requestId: string, fetched: SellerResponse): void {
  const { engine, web } = context;
  try {
    if (isSuccess(fetched.status) || !keptResponse(context, requestId))
      web.responses.write(requestId, engine.vault.seal(labelOf(requestId), serialize(fetched)));
  } catch (error) {
    engine.parts.report(
      `The response to request ${requestId} could not be kept: ${toWaybillError(error).message}`,
    );
  }
}

const headerOf = ({ headers }: SellerResponse, wanted: string) =>
  headers.find(([name]) => name === wanted)?.[1];

/** The body without secrets. Undefined if it is not text. */
export function textOf(fetched: SellerResponse): string | undefined {
  const [, charset] = /charset="?([\w-]+)/i.exec(headerOf(fetched, 'content-type') ?? '') ?? [];
  try {
    // A failure is shown however it is encoded.
    const isStrict = isSuccess(fetched.status);
    const text = new TextDecoder(charset, { fatal: isStrict }).decode(fetched.body, {
      stream: fetched.truncated,
    });
    return text.includes('\0') ? undefined : redact(text, fetched.secrets, !isStrict);
  } catch {
    return undefined;
  }
}

/** For a model: a part of the text, or only what a binary body is. */
export function responseView(fetched: SellerResponse, offset = 0) {
  const { status, body, truncated, secrets } = fetched;
  const [text, location] = [textOf(fetched), headerOf(fetched, 'location')];
  const end = offset + CHARS_AT_ONCE;
  return {
    status,
    contentType: /^[\w.+-]{1,32}\/[\w.+-]{1,80}/.exec(headerOf(fetched, 'content-type') ?? '')?.[0],
    bytes: body.length,
    truncated: truncated || undefined,
    binary: text === undefined || undefined,
    untrustedLocation: location && shownLocation(location, secrets),
    untrustedBody: text?.slice(offset, end).replace(/[^\n\r\t]+/g, escapeText),
    nextOffset: text && text.length > end ? end : undefined,
  };
}
