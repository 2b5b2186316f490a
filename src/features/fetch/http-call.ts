import { z } from 'zod';
import { invalidArgument } from '../../core/errors.js';
import { parseJson } from '../../core/json.js';
import { LIMITS } from '../../core/limits.js';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;
// These frame the request or carry its payment.
const OWN_HEADER =
  /^(host|connection|keep-alive|upgrade|te|trailer|expect|transfer-encoding|content-length|accept-encoding|proxy-.*|payment-signature|x-payment|sign-in-with-x)$/i;

export const isSettableHeader = (name: string): boolean =>
  /^[\w!#$%&'*+.^`|~-]{1,128}$/.test(name) && !OWN_HEADER.test(name);

/** No message quotes a URL or a header, since either may hold a secret. */
export const HttpArguments = z.strictObject({
  url: z
    .string()
    .trim()
    .max(8192)
    .refine((text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ''), 'is not an http or https URL'),
  method: z
    .preprocess((given) => (typeof given === 'string' ? given.toUpperCase() : given), z.enum(METHODS))
    .optional()
    .describe('GET, or POST if there is a body.'),
  headers: z
    .record(z.string(), z.unknown(), 'is not a JSON object')
    .refine((given) => Object.keys(given).length <= 64, 'has more than 64 headers')
    .refine(
      (given) => Object.keys(given).every(isSettableHeader),
      'has a name that is not a header that can be set',
    )
    .refine(
      (given) =>
        Object.values(given).every((value) => typeof value === 'string' && /^[\t -~]{0,8192}$/.test(value)),
      'has a value that is not one line of ASCII text',
    )
    .optional()
    .describe('A JSON object of names and their values.'),
  body: z
    .string()
    .max(LIMITS.messageBytes / 2)
    .optional()
    .describe('Text, such as JSON.'),
});

export interface HttpCall {
  url: URL;
  method: string;
  /** By names in lower case. */
  headers: Record<string, string>;
  body?: Buffer;
}

export function httpCallOf(
  given: Omit<z.infer<typeof HttpArguments>, 'body'> & { body?: string | Buffer },
): HttpCall {
  const url = new URL(given.url);
  url.hash = '';
  const body = given.body?.length ? Buffer.from(given.body) : undefined;
  const method = given.method ?? (body ? 'POST' : 'GET');
  if (body && (method === 'GET' || method === 'HEAD'))
    throw invalidArgument(`A ${method} request has no body.`);
  const named = Object.entries(given.headers ?? {}).map(([name, value]) => [
    name.toLowerCase(),
    String(value),
  ]);
  const isText = body && parseJson(body.toString()) === undefined;
  const headers = {
    ...(isText && { 'content-type': 'text/plain; charset=utf-8' }),
    ...Object.fromEntries(named),
  };
  return { url, method, headers, body };
}
