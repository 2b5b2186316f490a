import { setImmediate as endOfTick } from 'node:timers/promises';
import { WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import { type Context, invoke, type Tool } from '../tools/tool.js';
import type { EndedCall } from '../tools/toolset.js';

/** One client's requests in progress. */
export class Calls {
  readonly #onCall: ((call: EndedCall) => void) | undefined;
  readonly #running = new Map<AbortController, Promise<unknown>>();
  readonly #answering = new Set<Promise<unknown>>();
  #isEnding = false;

  constructor(onCall?: (call: EndedCall) => void) {
    this.#onCall = onCall;
  }

  /** The context's signal must abort if the client will not receive the answer. */
  run(tool: Tool, context: Context & { signal: AbortSignal }, input: unknown): Promise<object> {
    if (this.#running.size >= LIMITS.callsInProgress) {
      throw new WaybillError('too_many_requests', {
        message: `${LIMITS.callsInProgress} calls are already in progress.`,
        hint: 'Nothing was done. Repeat the call when some have been answered.',
      });
    }
    const waiting = new AbortController();
    if (this.#isEnding || context.signal.aborted) waiting.abort();
    context.signal.addEventListener('abort', () => waiting.abort());
    const afterReply: (() => Promise<void>)[] = [];
    const began = performance.now();
    const result = invoke(
      tool,
      { ...context, signal: waiting.signal, afterReply: (work) => afterReply.push(work) },
      input,
    );
    const ended = async (outcome: { value?: object; error?: WaybillError }) => {
      // The answer is written in this tick.
      await endOfTick();
      this.#onCall?.({ tool, input, ...outcome, ms: performance.now() - began });
      await Promise.allSettled(afterReply.map((work) => work()));
      this.#running.delete(waiting);
    };
    const finished = result.then(
      (value) => ended({ value }),
      (error: WaybillError) => ended({ error }),
    );
    this.#running.set(waiting, finished);
    return result;
  }

  /** Makes `settled` wait for this answer. */
  track<T>(answer: Promise<T>): Promise<T> {
    this.#answering.add(answer);
    return answer.finally(() => this.#answering.delete(answer));
  }

  /** Ends every wait, now and from now on, and resolves as `settled` does. */
  end(): Promise<void> {
    this.#isEnding = true;
    return this.settled();
  }

  /** Resolves once all that was taken in has been answered. */
  async settled(): Promise<void> {
    // A tick lets the last messages reach their handlers, and then lets their answers be written.
    for (await endOfTick(); this.#running.size + this.#answering.size > 0; await endOfTick()) {
      if (this.#isEnding) for (const waiting of this.#running.keys()) waiting.abort();
      await Promise.allSettled([...this.#running.values(), ...this.#answering]);
    }
  }
}
