import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { classOf } from '../app/product.js';
import { invalidArgument, toWaybillError } from '../core/errors.js';
import { parseJson } from '../core/json.js';
import { escapeText } from '../core/text.js';
import type { Arrival } from '../util/http-server.js';
import { FOR_CONSOLE } from './wording.js';

const MAX_BODY_BYTES = 16 * 1024;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'cache-control': 'no-store',
};

export function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { ...HEADERS, 'content-type': type }).end(body);
}

/** Bidirectional control characters would let a memo reorder the text around it, so they are escaped. */
export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const json = JSON.stringify(value, (_key, each) => (typeof each === 'string' ? escapeText(each) : each));
  send(response, status, 'application/json', json);
}

export function refuse(response: ServerResponse, status: number, message: string, hint: string): void {
  response.setHeader('connection', 'close');
  sendJson(response, status, invalidArgument(message, hint));
}

const STATUS_OF_CLASS = { usage: 400, locked: 403, policy: 403, failed: 409, unknown: 500 };
const STATUS_OF_CODE: Record<string, number> = {
  sign_in_required: 401,
  request_not_found: 404,
  too_many_guesses: 429,
  internal_error: 500,
};

export function sendError(response: ServerResponse, thrown: unknown): void {
  const error = toWaybillError(thrown);
  const status = STATUS_OF_CODE[error.code] ?? STATUS_OF_CLASS[classOf(error)];
  sendJson(response, status, error.worded(FOR_CONSOLE));
}

/** Undefined once the request has been refused. No form, and no page of another origin, gets past this. */
export async function readCall(
  request: IncomingMessage,
  response: ServerResponse,
  { origins }: Arrival,
): Promise<unknown> {
  const { origin = '', 'content-type': type, 'content-length': length } = request.headers;
  const no = (status: number, message: string) =>
    refuse(response, status, message, "Use the console's page.");
  if (request.method !== 'POST') return no(405, 'Only POST is served here.');
  if (!origins.includes(origin.toLowerCase())) return no(403, 'The origin is not the console.');
  if (type !== 'application/json') return no(415, 'The body must be JSON.');
  if (!(Number(length) <= MAX_BODY_BYTES))
    return no(413, `The body needs a length of at most ${MAX_BODY_BYTES}.`);
  const body = parseJson(await text(request));
  return body === undefined ? no(400, 'The body is not JSON.') : body;
}
