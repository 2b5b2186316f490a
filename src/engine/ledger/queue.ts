import { setImmediate as endOfTick } from 'node:timers/promises';
import type { Actor } from '../../journal/line.js';
import type { Commit } from './commit.js';

// Signing happens under the lock, so a group is capped to keep others from waiting long.
const GROUP_SIZE = 100;
// Enough for a sending loop to record its replies and read what is due, and too few to starve the backlog.
const TURNS_AHEAD = 4;

/** A read or a decision, and the caller who waits for it. */
export interface Job {
  /** Undefined for a read. */
  actor?: Actor;
  /** It may go ahead of a backlog, in order with the others that may. */
  passes?: boolean;
  run(commit: Commit): unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  wrote?: { requestId?: string };
}

/** Tells a job's caller how it ended. */
export type Settle = () => void;

/** Runs a job now. Its caller hears nothing until that is allowed. */
export async function attempt(job: Job, commit: Commit): Promise<Settle> {
  try {
    const value = await job.run(commit);
    return () => job.resolve(value);
  } catch (error) {
    return () => job.reject(error);
  }
}

const beginsNothing = (actor: Actor | undefined): boolean => actor === undefined || actor.kind === 'engine';

/** Hands jobs over one group at a time. Those that come in one tick, or during a group, go together. */
export class JobQueue {
  #waiting: Job[] = [];
  /** Groups in a row that have gone ahead of a backlog. */
  #turnsAhead = 0;
  #draining: Promise<void> | undefined;

  /** `serve` settles each job or puts it back, and never throws. */
  constructor(private readonly serve: (group: Job[]) => Promise<void>) {}

  add<T>(
    actor: Actor | undefined,
    run: (commit: Commit) => T | Promise<T>,
    passes = beginsNothing(actor),
  ): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#waiting.push({ actor, passes, run, reject, resolve: (value) => resolve(value as T) });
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
      await this.serve(this.#nextGroup());
    }
    this.#draining = undefined;
  }

  /** Reads and the engine's own records pass a backlog, so that what is signed leaves while the rest is decided. */
  #nextGroup(): Job[] {
    const mayPass = this.#waiting.length > GROUP_SIZE && this.#turnsAhead < TURNS_AHEAD;
    const ahead = new Set(mayPass ? this.#waiting.filter(({ passes }) => passes).slice(0, GROUP_SIZE) : []);
    this.#turnsAhead = ahead.size > 0 ? this.#turnsAhead + 1 : 0;
    if (ahead.size === 0) return this.#waiting.splice(0, GROUP_SIZE);
    this.#waiting = this.#waiting.filter((job) => !ahead.has(job));
    return [...ahead];
  }
}
