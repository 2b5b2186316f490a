import * as z from 'zod';
import type { Clock } from '../../../core/clock.js';
import type { ErrorCode } from '../../../core/error-codes.js';
import { WaybillError } from '../../../core/errors.js';
import { isRecord, parseJson } from '../../../core/json.js';
import { scrub } from '../../../core/text.js';
import { describeIssue } from '../../../core/validation.js';
import { below, type Fetched, fetchBounded } from '../../../util/fetch.js';
import { Unreachable } from '../../../util/http-client.js';
import { inTurn } from '../../../util/in-turn.js';

export interface ParaswapConfig {
  url: URL;
  apiKey?: string;
  /** The parts of the URL that may be credentials. */
  secrets: readonly string[];
  /** The least time from one request to the next. */
  intervalMs: number;
  timeoutMs: number;
}

type Query = Record<string, string | number | bigint | boolean>;

const MAX_ANSWER_BYTES = 1024 * 1024;
const LONGEST_RETRY_SECONDS = 3;

const LATER = 'Nothing was built. Ask again in a while.';

const failure = (code: ErrorCode, message: string, hint = LATER) => new WaybillError(code, { message, hint });

export const priceImpact = () =>
  failure('swap_price_impact', 'The trade would move the price too far.', 'Swap a smaller amount.');

function refusalFor(text: string): WaybillError {
  if (/MAX_IMPACT/i.test(text)) return priceImpact();
  if (/unsupported (chain|network)/i.test(text))
    return failure(
      'unsupported_chain',
      'The swap service does not serve this chain.',
      'Swap on another chain. Asking again will not help.',
    );
  if (/no routes? found|no contract method|invalid (tokens|srcToken|destToken)|token not found/i.test(text))
    return failure(
      'swap_no_route',
      'The swap service has no route.',
      'Check the tokens, or try another amount.',
    );
  return failure('swap_service_refused', 'The swap service refused the request.');
}

const retryAfter = ({ headers }: Fetched): number | undefined =>
  z.coerce.number().int().min(0).max(86_400).safeParse(headers['retry-after']).data;

/** The answer in its expected shape, or the error that it stands for. */
function readAnswer<Shape extends z.ZodType>(shape: Shape, reply: Fetched, secrets: readonly string[]) {
  const { status, truncated } = reply;
  if (status === 429) {
    const limited = failure('swap_rate_limited', "The swap service's rate limit was reached.");
    throw limited.with({ retryAfterSeconds: retryAfter(reply) });
  }
  const json = truncated ? undefined : parseJson(reply.body);
  // An error can come with a route beside it, and with the status 200.
  const said = isRecord(json) ? (json.error ?? json.details ?? json.errorType ?? undefined) : undefined;
  const text = typeof said === 'string' ? said : JSON.stringify(said);
  const details = { status, untrustedServiceText: text && scrub(text, secrets) };
  if (status >= 500) throw failure('swap_service_unavailable', 'The swap service has a fault.').with(details);
  if (text !== undefined) throw refusalFor(text).with(details);

  const malformed = (problem: string) =>
    failure(
      'swap_answer_malformed',
      `The swap service's answer ${problem}.`,
      "Nothing was built. If it lasts, have the operator check the service's URL, and any proxy before it.",
    ).with(details);
  if (json === undefined) throw malformed(truncated ? `is over ${MAX_ANSWER_BYTES} bytes` : 'is not JSON');
  if (status !== 200) throw refusalFor('').with(details);
  const parsed = shape.safeParse(json);
  if (!parsed.success) throw malformed(`cannot be used: ${describeIssue(parsed.error)}`);
  return parsed.data;
}

/** Calls the service's HTTP API, within its rate limit. */
export function paraswapApi(config: ParaswapConfig, clock: Clock, fetch = fetchBounded) {
  const { timeoutMs, apiKey } = config;
  const inOrder = inTurn();
  let nextAt = Number.NEGATIVE_INFINITY;

  async function send(url: URL, json: object | undefined): Promise<Fetched> {
    const headers = apiKey === undefined ? undefined : { 'x-api-key': apiKey };
    await inOrder(async () => {
      while (clock.elapsed() < nextAt) await clock.sleep(nextAt - clock.elapsed());
      nextAt = clock.elapsed() + config.intervalMs;
    });
    try {
      return await fetch(url, { trust: 'trusted', json, headers, timeoutMs, maxBytes: MAX_ANSWER_BYTES });
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      const code = error.code === 'ETIMEDOUT' ? 'swap_service_timeout' : 'swap_service_unavailable';
      throw failure(code, `The swap service could not be asked: ${error.message}.`);
    }
  }

  return async <Shape extends z.ZodType>(shape: Shape, path: string, query: Query, json?: object) => {
    const url = below(config.url, path);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, `${value}`);
    let reply = await send(url, json);
    // Another process may have used up the rate limit. No call has side effects, so one retry is safe.
    const pauseSeconds = retryAfter(reply) ?? 0;
    if (reply.status === 429 && pauseSeconds <= LONGEST_RETRY_SECONDS) {
      nextAt = Math.max(nextAt, clock.elapsed() + pauseSeconds * 1000);
      reply = await send(url, json);
    }
    return readAnswer(shape, reply, config.secrets);
  };
}
