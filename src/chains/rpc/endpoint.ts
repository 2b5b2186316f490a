import { setImmediate as endOfTick } from 'node:timers/promises';
import * as z from 'zod';
import type { Clock } from '../../core/clock.js';
import { systemCode } from '../../core/errors.js';
import { parseJson } from '../../core/json.js';
import { scrub } from '../../core/text.js';
import { parseWarming } from '../../core/warming.js';
import type { HttpReply, Transport } from './transport.js';

export const BATCH_SIZE = 50;
const LONGEST_RETRY_AFTER_MS = 5 * 60_000;

/** The node gave no usable answer. The message is safe to show. */
export class NodeFault extends Error {}

/** The node answered with an error. */
export class RpcError extends NodeFault {
  readonly #raw: string;

  constructor(raw: string, secrets: readonly string[]) {
    super(scrub(raw, secrets));
    this.#raw = raw.slice(0, 4096);
  }

  /** Looks at the node's own words, which scrubbing may have cut. */
  says(pattern: RegExp): boolean {
    return pattern.test(this.#raw);
  }
}

// Some nodes give every error the same message, and the cause as `data`.
const ErrorObject = z
  .object({
    message: z.string().catch('an error with no message'),
    data: z.string().optional().catch(undefined),
  })
  .transform(({ message, data }) => (data && !data.startsWith('0x') ? `${message}: ${data}` : message));

const Answer = z.object({
  id: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.union([z.string(), ErrorObject]).nullish(),
});

interface Call {
  method: string;
  params: unknown;
  answer: Promise<unknown>;
  /** The answer as each schema reads it. Callers share it, so none may change it. */
  checked: Map<z.ZodType, Promise<unknown>>;
  resolve(result: unknown): void;
  reject(fault: unknown): void;
}

export interface EndpointOptions {
  transport: Transport;
  /** Text that must be removed from whatever the node says. */
  secrets: readonly string[];
  timeoutMs: number;
  clock: Clock;
}

/** One JSON-RPC URL. Reads made in the same tick travel in one batch, and equal ones are made once. */
export class Endpoint {
  /** On the `elapsed` clock. The node asked not to be called before then. */
  barredUntil = 0;
  readonly #options: EndpointOptions;
  #waiting = new Map<string, Call>();
  readonly #writes: Call[] = [];
  #takesBatches = true;

  constructor(options: EndpointOptions) {
    this.#options = options;
  }

  read<T>(schema: z.ZodType<T>, method: string, ...params: unknown[]): Promise<T> {
    return this.ask(schema, method, params);
  }

  /** `params` is a list, or an object for a node that takes them by name. */
  ask<T>(schema: z.ZodType<T>, method: string, params: object): Promise<T> {
    const key = method + JSON.stringify(params);
    const call = this.#waiting.get(key) ?? newCall(method, params);
    if (this.#waiting.size === 0) void endOfTick().then(() => this.#flush());
    this.#waiting.set(key, call);
    const shared = call.checked.get(schema) as Promise<T> | undefined;
    const checked =
      shared ??
      call.answer.then((answer) => {
        const result = parseWarming(schema, answer);
        if (!result.success) throw new NodeFault(`a malformed answer to ${method}`);
        return result.data;
      });
    call.checked.set(schema, checked);
    return checked;
  }

  /** Goes out alone and at once, since a node may run a batch in any order. */
  write(method: string, params: object): Promise<unknown> {
    const call = newCall(method, params);
    void this.#exchange([call]);
    return call.answer;
  }

  /** For writes that the node may take in any order. Those of one tick share a batch, apart from the reads. */
  writeWithOthers(method: string, params: object): Promise<unknown> {
    const call = newCall(method, params);
    if (this.#writes.push(call) === 1) void endOfTick().then(() => this.#dispatch(this.#writes.splice(0)));
    return call.answer;
  }

  close(): void {
    this.#options.transport.close();
  }

  #flush(): void {
    const calls = [...this.#waiting.values()];
    this.#waiting = new Map();
    this.#dispatch(calls);
  }

  #dispatch(calls: Call[]): void {
    const size = this.#takesBatches ? BATCH_SIZE : 1;
    for (let start = 0; start < calls.length; start += size)
      void this.#exchange(calls.slice(start, start + size));
  }

  async #exchange(calls: Call[]): Promise<void> {
    try {
      const messages = calls.map(({ method, params }, index) => ({
        jsonrpc: '2.0',
        id: index + 1,
        method,
        params,
      }));
      const reply = await this.#post(JSON.stringify(calls.length === 1 ? messages[0] : messages));
      const json = parseJson(reply.body);
      const answers = (Array.isArray(json) ? json : [json]).flatMap(
        (each) => parseWarming(Answer, each).data ?? [],
      );
      if (calls.length > 1 && answers.length === 1 && answers[0]?.error && /batch/i.test(reply.body)) {
        this.#takesBatches = false;
        for (const call of calls) void this.#exchange([call]);
        return;
      }
      for (const [index, call] of calls.entries()) {
        // An error about the whole request comes with no id.
        const answer =
          answers.find(({ id }) => id === index + 1) ?? answers.find(({ id, error }) => error && !id);
        const said = answer?.error ?? undefined;
        if (said !== undefined) call.reject(new RpcError(said, this.#options.secrets));
        else if (answer?.result !== undefined && reply.status === 200) call.resolve(answer.result);
        else call.reject(new NodeFault(`HTTP ${reply.status} with no JSON-RPC answer`));
      }
    } catch (fault) {
      for (const call of calls) call.reject(fault);
    }
  }

  async #post(body: string): Promise<HttpReply> {
    const { transport, timeoutMs, clock } = this.#options;
    if (clock.elapsed() < this.barredUntil) throw new NodeFault('it asked us to wait');
    const reply = await transport.post(body, timeoutMs).catch((error: unknown) => {
      // The error's own message may hold the URL.
      throw new NodeFault(`no reply (${systemCode(error) ?? 'unknown cause'})`);
    });
    if (reply.status !== 429 && reply.status !== 503) return reply;
    const { retryAfter = '' } = reply;
    const waitMs = /^\d+$/.test(retryAfter)
      ? Number(retryAfter) * 1000
      : Date.parse(retryAfter) - clock.now();
    if (waitMs > 0) this.barredUntil = clock.elapsed() + Math.min(waitMs, LONGEST_RETRY_AFTER_MS);
    throw new NodeFault(`HTTP ${reply.status}`);
  }
}

function newCall(method: string, params: unknown): Call {
  let settle: Pick<Call, 'resolve' | 'reject'> = { resolve() {}, reject() {} };
  const answer = new Promise<unknown>((resolve, reject) => {
    settle = { resolve, reject };
  });
  return { method, params, answer, checked: new Map(), ...settle };
}

/** For a read that a node may lack. No reply at all is still a fault. */
export function orUndefined<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((fault: unknown) => {
    if (fault instanceof RpcError) return undefined;
    throw fault;
  });
}
