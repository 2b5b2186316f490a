import * as z from 'zod';
import { parseJson } from '../../../core/json.js';
import type { Progress, Service } from '../../../core/service.js';
import { scrub } from '../../../core/text.js';
import { below, type Fetched, fetchBounded } from '../../../util/fetch.js';
import { afterFault, serviceId } from './faults.js';

const TIMEOUT_MS = 20_000;
const REPLY_BYTES = 64 * 1024;

// A faucet's mistake, such as milliseconds for seconds, must not turn the tool off for good.
const LONGEST_WAIT_MS = 7 * 24 * 60 * 60_000;

export interface FaucetConfig {
  url: URL;
  secrets: readonly string[];
}

export interface Faucet extends Service {
  /** Where a person can ask by hand. */
  page: string;
}

const ifValid = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const Answer = z.object({
  success: z.boolean(),
  tx_hash: ifValid(z.string().regex(/^0x[0-9a-fA-F]{64}$/)),
  message: ifValid(z.string()),
  code: ifValid(z.string()),
  next_eligible_at: ifValid(z.number().positive()),
  retry_after_secs: ifValid(z.number().positive()),
});
type Answer = z.infer<typeof Answer>;

// These come after the faucet has given its node a transaction, which may be mined.
const IN_DOUBT = new Set(['rpc_error', 'unknown_rpc_response', 'node_unreachable']);

function retryAt(answer: Answer | undefined, now: number): string | undefined {
  const { next_eligible_at: at, retry_after_secs: after } = answer ?? {};
  const ms = at ? at * 1000 : after && now + after * 1000;
  return ms ? new Date(Math.min(ms, now + LONGEST_WAIT_MS)).toISOString() : undefined;
}

function read({ status, body }: Fetched, secrets: readonly string[], now: number): Progress {
  const answer = Answer.safeParse(parseJson(body)).data;
  const message = scrub(answer?.message ?? answer?.code ?? `HTTP ${status} ${body}`, secrets);
  if (answer?.success && status < 300)
    return { kind: 'done', result: { txHash: answer.tx_hash?.toLowerCase() ?? null, message } };
  const code = answer?.code ?? '';
  // Older faucets send no code.
  if (status === 429 || code === 'rate_limited' || message.startsWith('Rate limited'))
    return { kind: 'refused', code: 'faucet_rate_limited', message, retryAt: retryAt(answer, now) };
  if (code === 'captcha_required' || code === 'captcha_failed' || message.startsWith('CAPTCHA required'))
    return { kind: 'refused', code: 'faucet_challenge', message };
  // A 303 means that the request was carried out, and a proxy's 5xx may come after it was.
  const isRefused = answer?.success === false || (status >= 300 && status < 500 && status !== 303);
  return isRefused && !IN_DOUBT.has(code)
    ? { kind: 'refused', code: 'service_refused', message }
    : { kind: 'unknown', text: message };
}

export function citrateFaucet({ url, secrets }: FaucetConfig, now: () => number): Faucet {
  return {
    id: serviceId('faucet', url),
    longestMs: TIMEOUT_MS,
    page: url.origin,
    perform: ({ operation: { address } }) =>
      fetchBounded(below(url, 'faucet'), {
        trust: 'trusted',
        json: { address },
        timeoutMs: TIMEOUT_MS,
        maxBytes: REPLY_BYTES,
      }).then(
        (reply) => read(reply, secrets, now()),
        (error: unknown) => afterFault('The faucet', error),
      ),
  };
}
