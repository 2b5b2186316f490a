import * as z from 'zod';
import type { Clock } from '../../core/clock.js';
import { systemCode } from '../../core/errors.js';
import { parseJson } from '../../core/json.js';
import { retryAfterMs } from '../../util/http-client.js';
import { NodeFault, RpcError } from './faults.js';
import type { Transport } from './transport.js';

const LONGEST_RETRY_AFTER_MS = 5 * 60_000;
const LIMIT_EXCEEDED = -32005;

// Only a shortcut. If a busy node uses other words, `Endpoint` finds out with a control call.
const BUSY =
  /rate.?limit|too many requests|per (second|minute)|capacity|quota|credits|time[d ]*out|busy|overload|throttl|try again (later|in|after)/i;

export interface Message {
  method: string;
  params: unknown;
}

/** To ask again now would only add to the node's load, or cost another time-out. */
export class Unresponsive extends NodeFault {}

// Some nodes give every error the same message, and the cause as `data`.
const ErrorObject = z
  .object({
    code: z.number().optional().catch(undefined),
    message: z.string().catch('an error with no message'),
    data: z.string().optional().catch(undefined),
  })
  .transform(({ code, message, data }) => ({
    code,
    text: data && !data.startsWith('0x') ? `${message}: ${data}` : message,
  }));

const Answer = z.object({
  id: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.union([z.string().transform((text) => ({ code: undefined, text })), ErrorObject]).nullish(),
});

export interface ConnectionOptions {
  transport: Transport;
  /** Text that must be removed from whatever the node says. */
  secrets: readonly string[];
  timeoutMs: number;
  clock: Clock;
}

function isBusy(error: RpcError, method: string): boolean {
  // A query for logs gets this code for its own size.
  const isLimited = error.code === 429 || (error.code === LIMIT_EXCEEDED && method !== 'eth_getLogs');
  return !error.isRevert && (isLimited || error.says(BUSY));
}

/** JSON-RPC over HTTP, one request at a time. */
export class Connection {
  /** On the `elapsed` clock. The node asked not to be called before then. */
  barredUntil = 0;

  constructor(private readonly options: ConnectionOptions) {}

  /** Each call's result, or a `NodeFault` in its place. More than one call go as a batch. */
  async exchange(calls: readonly Message[]): Promise<unknown[]> {
    const messages = calls.map(({ method, params }, at) => ({ jsonrpc: '2.0', id: at + 1, method, params }));
    const reply = await this.#post(JSON.stringify(calls.length === 1 ? messages[0] : messages));
    if (reply instanceof NodeFault) return calls.map(() => reply);
    const answers = [parseJson(reply.body)].flat().flatMap((each) => Answer.safeParse(each).data ?? []);
    return calls.map(({ method }, at) => {
      // An error about the whole request comes with no id.
      const { result, error } =
        answers.find(({ id }) => id === at + 1) ?? answers.find(({ id, error }) => error && !id) ?? {};
      if (error) {
        const refusal = new RpcError(error.text, error.code, this.options.secrets);
        return isBusy(refusal, method) ? new NodeFault(refusal.message) : refusal;
      }
      if (result !== undefined && reply.status === 200) return result;
      return new NodeFault(`HTTP ${reply.status} with no JSON-RPC answer`);
    });
  }

  async #post(body: string) {
    const { transport, timeoutMs, clock } = this.options;
    if (clock.elapsed() < this.barredUntil) return new Unresponsive('it asked us to wait');
    const reply = await transport.post(body, timeoutMs).catch((error: unknown) => {
      // The error's own message may hold the URL.
      const code = systemCode(error) ?? 'unknown cause';
      return new (code === 'ETIMEDOUT' ? Unresponsive : NodeFault)(`no reply (${code})`);
    });
    if (reply instanceof NodeFault || (reply.status !== 429 && reply.status !== 503)) return reply;
    const waitMs = Math.min(retryAfterMs(reply.retryAfter, clock.now()), LONGEST_RETRY_AFTER_MS);
    this.barredUntil = Math.max(this.barredUntil, clock.elapsed() + waitMs);
    return new (waitMs > 0 ? Unresponsive : NodeFault)(`HTTP ${reply.status}`);
  }
}
