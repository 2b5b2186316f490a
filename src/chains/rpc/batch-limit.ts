import type { Clock } from '../../core/clock.js';

export const BATCH_SIZE = 50;
// The limit is forgotten after this long: a refusal may have been transient, and a provider's plan can change.
const REMEMBERED_MS = 10 * 60_000;

/** How many calls one URL takes in a batch, as far as its answers have shown. */
export class BatchLimit {
  #size = BATCH_SIZE;
  #largestTaken = 1;
  #forgetAt = Infinity;

  constructor(private readonly clock: Clock) {}

  get size(): number {
    if (this.clock.elapsed() >= this.#forgetAt) {
      [this.#size, this.#largestTaken, this.#forgetAt] = [BATCH_SIZE, 1, Infinity];
    }
    return this.#size;
  }

  taken(size: number): void {
    this.#largestTaken = Math.max(this.#largestTaken, size);
  }

  /** Halves the size, but not below one that has worked before: size was then probably not the cause. */
  refused(size: number): void {
    this.#size = Math.min(this.#size, Math.max(Math.ceil(size / 2), this.#largestTaken));
    this.#forgetAt = Math.min(this.#forgetAt, this.clock.elapsed() + REMEMBERED_MS);
  }
}
