/** A pause is `share` of the time for which nothing has changed, within these bounds. */
export interface Backoff {
  share: number;
  leastMs: number;
  mostMs: number;
}

/** When to look again at something that nobody is waiting for. Times are on the `elapsed` clock. */
export class Pace {
  isLooking = false;
  #endedAt = -Infinity;
  #stamp: string | undefined;
  #changedAt = 0;

  /** `stamp` changes whenever there is progress. `lookedAt` is the last look by anybody else. */
  isDue(stamp: string, { share, leastMs, mostMs }: Backoff, now: number, lookedAt = -Infinity): boolean {
    if (stamp !== this.#stamp) [this.#stamp, this.#changedAt] = [stamp, now];
    const last = Math.max(this.#endedAt, lookedAt);
    const unchangedMs = Math.max(last - this.#changedAt, 0);
    return !this.isLooking && now - last >= Math.max(Math.min(unchangedMs * share, mostMs), leastMs);
  }

  async look(work: () => Promise<void>, now: () => number): Promise<void> {
    this.isLooking = true;
    await work().finally(() => {
      this.isLooking = false;
      this.#endedAt = now();
    });
  }
}
