import { setImmediate as endOfTick } from 'node:timers/promises';
import type * as z from 'zod';
import { BatchLimit } from './batch-limit.js';
import { Connection, type ConnectionOptions, type Message, Unresponsive } from './connection.js';
import { NodeFault, RpcError } from './faults.js';

const REFUSAL_LASTS_MS = 10 * 60_000;
const REFUSALS_KEPT = 64;

interface Call extends Message {
  answer: Promise<unknown>;
  /** The answer as each schema reads it. Callers share it, so none may change it. */
  checked: Map<z.ZodType, Promise<unknown>>;
  /** Takes a result, or a `NodeFault`. */
  settle(outcome: unknown): void;
}

export interface EndpointOptions extends ConnectionOptions {
  /**
   * A call like this one that any working node answers. It tells a refusal from a node in trouble, whatever words the
   * error has. Undefined where the error is to be taken as it comes.
   */
  controlFor(call: Message): Message | undefined;
}

const kindOf = ({ method }: Message, { wording }: NodeFault) => `${method} ${wording}`;

/** One JSON-RPC URL. Reads made in the same tick travel in one batch, and equal ones are made once. */
export class Endpoint {
  readonly #options: EndpointOptions;
  readonly #connection: Connection;
  readonly #limit: BatchLimit;
  /** The kinds of error that have proved to be refusals, and until when that is believed. */
  readonly #refusals = new Map<string, number>();
  #waiting = new Map<string, Call>();
  readonly #writes: Call[] = [];

  constructor(options: EndpointOptions) {
    this.#options = options;
    this.#connection = new Connection(options);
    this.#limit = new BatchLimit(options.clock);
  }

  get barredUntil(): number {
    return this.#connection.barredUntil;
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
    const check = (answer: unknown) => {
      const result = schema.safeParse(answer);
      if (!result.success) throw new NodeFault(`a malformed answer to ${method}`);
      return result.data;
    };
    if (!call.checked.has(schema)) call.checked.set(schema, call.answer.then(check));
    return call.checked.get(schema) as Promise<T>;
  }

  /** Goes out alone and at once, since a node may run a batch in any order. */
  write(method: string, params: object): Promise<unknown> {
    const call = newCall(method, params);
    this.#dispatch([call]);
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

  #dispatch(calls: Call[], size = this.#limit.size): void {
    for (let start = 0; start < calls.length; start += size)
      void this.#send(calls.slice(start, start + size));
  }

  /** Nodes reject a batch in many ways. The only sure sign is that a call that failed in it succeeds alone. */
  async #send(calls: Call[]): Promise<void> {
    const outcomes = await this.#connection.exchange(calls);
    // One error for all may be about the batch, whatever it says.
    const areOwn = calls.length === 1 || outcomes.some((outcome) => !(outcome instanceof NodeFault));
    let failed = calls.flatMap((call, index) => {
      const fault = outcomes[index];
      if (fault instanceof NodeFault && !(areOwn && this.#isRefusal(call, fault))) return { call, fault };
      call.settle(fault);
      return [];
    });
    if (failed.length === 0) this.#limit.taken(calls.length);
    for (let first = failed.shift(); first; first = failed.shift()) {
      const { call, fault } = first;
      const mayBeTheBatch = calls.length > 1 && !(fault instanceof Unresponsive);
      const ownOutcome = mayBeTheBatch ? await this.#alone(call) : fault;
      const outcome = await this.#confirm(call, ownOutcome, mayBeTheBatch);
      call.settle(outcome);
      if (calls.length > 1 && (!(outcome instanceof NodeFault) || outcome instanceof Unresponsive))
        this.#limit.refused(calls.length);
      if (!(outcome instanceof NodeFault)) {
        const rest = failed.map((each) => each.call);
        return this.#dispatch(rest, Math.ceil(calls.length / 2));
      }
      // Skip the remaining calls if the node is failing, and any that got the error that it has just confirmed.
      failed = failed.filter((each) => {
        if (!(outcome instanceof RpcError)) each.call.settle(outcome);
        else if (kindOf(each.call, each.fault) === kindOf(call, outcome)) each.call.settle(each.fault);
        else return true;
        return false;
      });
    }
  }

  async #alone(call: Message): Promise<unknown> {
    return (await this.#connection.exchange([call]))[0];
  }

  #isRefusal(call: Message, fault: NodeFault): boolean {
    if (!(fault instanceof RpcError)) return false;
    const isProven = this.#options.clock.elapsed() < (this.#refusals.get(kindOf(call, fault)) ?? 0);
    return isProven || fault.isRevert || fault.lacksMethod;
  }

  /** An error is a refusal only if it repeats both before and after a control call that succeeds. */
  async #confirm(call: Message, outcome: unknown, isRepeat: boolean): Promise<unknown> {
    const isInDoubt = (each: unknown): each is RpcError =>
      each instanceof RpcError && !this.#isRefusal(call, each);
    const control = isInDoubt(outcome) && this.#options.controlFor(call);
    if (!control) return outcome;
    const second = isRepeat ? outcome : await this.#alone(call);
    if (!isInDoubt(second)) return second;
    if ((await this.#alone(control)) instanceof NodeFault) return new NodeFault(second.message);
    const third = await this.#alone(call);
    if (!isInDoubt(third)) return third;
    if (this.#refusals.size >= REFUSALS_KEPT) this.#refusals.clear();
    this.#refusals.set(kindOf(call, third), this.#options.clock.elapsed() + REFUSAL_LASTS_MS);
    return third;
  }
}

function newCall(method: string, params: unknown): Call {
  let settle: Call['settle'] = () => {};
  const answer = new Promise<unknown>((resolve, reject) => {
    settle = (outcome) => (outcome instanceof NodeFault ? reject : resolve)(outcome);
  });
  return { method, params, answer, checked: new Map(), settle };
}
