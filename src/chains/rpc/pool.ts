import { setMaxListeners } from 'node:events';
import type { Clock } from '../../core/clock.js';
import { hasCode, toWaybillError, WaybillError } from '../../core/errors.js';
import type { Reply } from '../../core/outcomes.js';
import type { Endpoint } from './endpoint.js';
import { NodeFault } from './faults.js';

const PAUSES_BETWEEN_ROUNDS_MS = [100, 400];
const DEADLINE_MS = 15_000;
const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 60_000;

type Fault = NodeFault | WaybillError;

interface Member {
  endpoint: Endpoint;
  failures: number;
  /** On the `elapsed` clock. Until then it is tried last. */
  restsUntil: number;
  fault?: Fault;
}

const isElsewhere = (fault: unknown) => hasCode(fault, 'chain_id_mismatch', 'history_mismatch');

/** A chain's URLs, tried in the configured order with those that failed lately last. */
export class Pool {
  /** The one that last did the work of `use`. */
  latest: Endpoint | undefined;
  readonly #members: Member[];
  readonly #chain: string;
  readonly #clock: Clock;
  readonly #closing = new AbortController();

  constructor(chain: string, endpoints: readonly Endpoint[], clock: Clock) {
    this.#members = endpoints.map((endpoint) => ({ endpoint, failures: 0, restsUntil: 0 }));
    this.#chain = chain;
    this.#clock = clock;
    // Every call that is backing off listens for it.
    setMaxListeners(0, this.#closing.signal);
  }

  /** Runs `work` on one node after another until one answers. An error about the request itself passes through. */
  async use<T>(work: (endpoint: Endpoint) => Promise<T>, pausesMs = PAUSES_BETWEEN_ROUNDS_MS): Promise<T> {
    const deadline = this.#clock.elapsed() + DEADLINE_MS;
    const faults = new Map<Member, Fault>();
    for (let round = 0; ; round++) {
      for (const member of this.#inOrder()) {
        if (this.#clock.elapsed() >= deadline) break;
        const outcome = await this.#try(member, work);
        if ('value' in outcome) {
          this.latest = member.endpoint;
          return outcome.value;
        }
        faults.set(member, outcome.fault);
      }
      const now = this.#clock.elapsed();
      const hopeful = this.#members.filter((member) => !(faults.get(member) instanceof WaybillError));
      const resumeAt = Math.max(
        now + (pausesMs[round] ?? Infinity),
        Math.min(...hopeful.map((each) => each.endpoint.barredUntil)),
      );
      if (resumeAt >= deadline || this.#closing.signal.aborted) throw this.#explain(faults);
      await this.#clock.sleep(resumeAt - now, { signal: this.#closing.signal });
    }
  }

  /** Asks every other node that is in good health. `alone` if all others serve another chain or history. */
  async askOthers<T>(
    own: Endpoint,
    work: (endpoint: Endpoint) => Promise<T>,
  ): Promise<{ answers: T[]; alone: boolean }> {
    const others = this.#members.filter(({ endpoint }) => endpoint !== own);
    const outcomes = await Promise.all(
      others.filter((member) => !this.#rests(member)).map((member) => this.#try(member, work)),
    );
    return {
      answers: outcomes.flatMap((outcome) => ('value' in outcome ? [outcome.value] : [])),
      alone: others.every(({ fault }) => isElsewhere(fault)),
    };
  }

  rankOf(endpoint: Endpoint): number {
    return this.#members.findIndex((member) => member.endpoint === endpoint);
  }

  close(): void {
    this.#closing.abort();
    for (const { endpoint } of this.#members) endpoint.close();
  }

  #rests = (member: Member): boolean => this.#clock.elapsed() < member.restsUntil;

  #inOrder(): Member[] {
    return [...this.#members.filter((member) => !this.#rests(member)), ...this.#members.filter(this.#rests)];
  }

  async #try<T>(
    member: Member,
    work: (endpoint: Endpoint) => Promise<T>,
  ): Promise<{ value: T } | { fault: Fault }> {
    try {
      const value = await work(member.endpoint);
      Object.assign(member, { failures: 0, restsUntil: 0, fault: undefined });
      return { value };
    } catch (fault) {
      if (!(fault instanceof NodeFault || isElsewhere(fault) || hasCode(fault, 'stale_block'))) throw fault;
      if (!this.#rests(member)) {
        member.restsUntil =
          this.#clock.elapsed() + Math.min(FIRST_REST_MS * 2 ** member.failures++, LONGEST_REST_MS);
      }
      member.fault = fault;
      return { fault };
    }
  }

  #explain(faults: Map<Member, Fault>): WaybillError {
    const all = this.#members.map((member) => faults.get(member));
    const histories = all.filter((fault) => hasCode(fault, 'history_mismatch'));
    const [first] = all;
    if (first instanceof WaybillError && all.every(isElsewhere)) {
      // Report a reset only if every node with another history also has another first block.
      return histories.find((fault) => !fault.details.reset) ?? histories[0] ?? first;
    }
    const stale = all.find((fault) => hasCode(fault, 'stale_block'));
    if (stale) return stale;
    const said = all.map((fault, index) => `URL ${index + 1}: ${fault?.message ?? 'not tried in time'}`);
    return new WaybillError('chain_unreachable', {
      message: `No node of ${this.#chain} gave a usable answer.`,
      hint: 'Repeat the same call shortly, with the same idempotency key. If it lasts, check the RPC URLs.',
      untrustedNodeText: said.join('; '),
    });
  }
}

/** A send that no node answered may still have arrived. */
export function lostReply(fault: unknown): Reply {
  const { details, message } = toWaybillError(fault);
  return { kind: 'unknown', text: String(details.untrustedNodeText ?? message) };
}
