import type { z } from 'zod';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import { isSuccess } from '../../core/message.js';
import { redact } from '../../core/text.js';
import type { Request } from '../../engine/index.js';
import { BY_REPEATING } from '../../tools/messages.js';
import { type Context, parseInput, waitOptionsOf, withAccountId } from '../../tools/tool.js';
import { buy } from './buy.js';
import { HttpArguments, httpCallOf } from './http-call.js';
import { type SellerResponse, textOf } from './responses.js';
import { PayingArguments } from './tools.js';
import { outcomeView } from './views.js';

export type FetchInput = Parameters<typeof fetch>[0];

/** The idempotency key may also be the request's `Idempotency-Key` header. */
export type PayingInit = RequestInit & Partial<z.input<typeof PayingArguments>>;

const Paying = PayingArguments.partial().strip();
const HAS_NO_BODY = [204, 205, 304];

function requestOf(input: FetchInput, init: RequestInit) {
  try {
    return new globalThis.Request(input, init);
  } catch {
    // Its own message quotes the URL or the header.
    throw invalidArgument('The URL, the method, a header or the body is not one that fetch takes.');
  }
}

/** A success is given byte for byte. A failure may quote the payment, so it is given without secrets. */
function responseOf(fetched: SellerResponse, purchase: Request | undefined): Response {
  const { status, body, secrets } = fetched;
  const isExact = isSuccess(status);
  const headers = new Headers(
    fetched.headers.map(([name, value]) => [name, isExact ? value : redact(value, secrets, false)]),
  );
  headers.delete('waybill-request-id');
  if (purchase) headers.set('waybill-request-id', purchase.id);
  const content = isExact ? new Uint8Array(body) : textOf(fetched);
  return new Response(HAS_NO_BODY.includes(status) ? null : content, {
    status: status >= 200 && status < 600 ? status : 502,
    headers,
  });
}

export async function payingFetch(
  session: Context,
  input: FetchInput,
  init: PayingInit = {},
): Promise<Response> {
  const asked = requestOf(input, init);
  const { url, method, signal } = asked;
  const { idempotencyKey = asked.headers.get('idempotency-key') ?? undefined } = init;
  const paying = parseInput(Paying, { ...init, idempotencyKey });
  const http = parseInput(HttpArguments, { url, method, headers: Object.fromEntries(asked.headers) });
  const call = httpCallOf({ ...http, body: Buffer.from(await asked.arrayBuffer()) });
  const context = { ...session, signal };
  const order = { ...(await withAccountId(context, paying)), call };
  const outcome = await buy(context, order, waitOptionsOf(context, paying.waitSeconds));
  if (outcome.response && !outcome.response.truncated) return responseOf(outcome.response, outcome.request);
  const { requestId, state, next } = await outcomeView(context, outcome, BY_REPEATING);
  throw new WaybillError('not_delivered', {
    message: 'There is no whole response.',
    hint: next,
    requestId,
    state,
  });
}
