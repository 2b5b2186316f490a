import { setImmediate as endOfTick } from 'node:timers/promises';
import type { Actor } from '../../journal/line.js';
import type { Commit } from './commit.js';

// Signing happens under the lock, so a group is capped to keep others from waiting long.
const GROUP_SIZE = 100;

/** A read or a decision, and the caller who waits for it. */
export interface Job {
  /** Undefined for a read. */
  actor?: Actor;
  run(commit: Commit): unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  wrote?: { requestId?: string };
}

/** Tells a job's caller how it ended. */
export type Settle = () => void;

/** Runs a job now, and returns the function that gives its caller the result, for use once that is durable. */
export async function attempt(job: Job, commit: Commit): Promise<Settle> {
  try {
    const value = await job.run(commit);
    return () => job.resolve(value);
  } catch (error) {
    return () => job.reject(error);
  }
}

/** Hands jobs over in order, one group at a time. Those that come in one tick, or during a group, go together. */
export class JobQueue {
  #waiting: Job[] = [];

  #draining: Promise<void> | undefined;

  /** `serve` settles each job or puts it back, and never throws. */
  constructor(private readonly serve: (group: Job[]) => Promise<void>) {}

  add<T>(actor: Actor | undefined, run: (commit: Commit) => T | Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#waiting.push({ actor, run, reject, resolve: (value) => resolve(value as T) });
      this.#draining ??= this.#drain();
    });
  }

  putBack(jobs: Job[]): void {
    this.#waiting.unshift(...jobs);
  }

  takeAll(): Job[] {
    return this.#waiting.splice(0);
  }

  async drained(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      await endOfTick();
      await this.serve(this.#waiting.splice(0, GROUP_SIZE));
    }
    this.#draining = undefined;
  }
}
