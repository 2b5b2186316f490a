import { setImmediate as endOfTick } from 'node:timers/promises';

const START_MS = Date.UTC(2030, 0, 1);

export const DAY_MS = 24 * 60 * 60 * 1000;

/** Xorshift. It decides what a scenario leaves open, such as latencies, so one seed gives one run. */
export function seededRandom(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  const below = (bound: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  };
  return {
    below,
    chance: (percent: number) => below(100) < percent,
    pick: <T>(list: T[]) => list[below(list.length || 1)],
  };
}

/** The ledger and the RPC endpoint yield with setImmediate, which takes no simulated time. */
async function quiet() {
  do await endOfTick();
  while (process.getActiveResourcesInfo().includes('Immediate'));
}

/** Fires one timer at a time, and only when no code can run, so the real machine's speed decides nothing. */
export class Time {
  elapsed = 0;
  /** Time that passed for the world while the machine was suspended. */
  suspendedMs = 0;
  /** How far the machine's clock is from the truth. */
  skew = new Spell<number>(this);
  #timers: { at: number; fire(): void }[] = [];

  get trueNow() {
    return START_MS + this.elapsed + this.suspendedMs;
  }

  /** Returns the function that cancels it. */
  after(ms: number, fire: () => void) {
    const timer = { at: this.elapsed + Math.max(ms, 0), fire };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => {
      this.#timers = this.#timers.filter((other) => other !== timer);
    };
  }

  /** It ends early, without an error, when the signal aborts. */
  sleep(ms: number, signal?: AbortSignal) {
    return new Promise<void>((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        cancel();
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const cancel = this.after(ms, wake);
      signal?.addEventListener('abort', wake);
    });
  }

  async run(ms: number, isDone: () => unknown = () => false) {
    const end = this.elapsed + ms;
    for (await quiet(); !isDone(); await quiet()) {
      const [next] = this.#timers;
      if (!next || next.at > end) {
        this.elapsed = end;
        return;
      }
      this.#timers.shift();
      this.elapsed = next.at;
      next.fire();
    }
  }
}

/** Something that is the case for a while. */
export class Spell<T> {
  #time: Time;
  #value: T | undefined;
  #until = 0;

  constructor(time: Time) {
    this.#time = time;
  }

  get value() {
    return this.#time.elapsed < this.#until ? this.#value : undefined;
  }

  cast(value: T, ms: number) {
    this.#value = value;
    this.#until = this.#time.elapsed + ms;
  }

  lift() {
    this.#until = 0;
  }
}
