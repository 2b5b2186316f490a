import type { HttpLimits } from '../config/http-limits.js';
import type { Clock } from '../core/clock.js';
import { Refusal } from './http-refusal.js';

function tooMany(message: string, seconds: number): Refusal {
  const hint = `Nothing was done. Repeat the request in ${seconds} s.`;
  return new Refusal(429, `${message} ${hint}`, {
    headers: { 'retry-after': String(seconds) },
    data: { code: 'too_many_requests', hint, retryAfterSeconds: seconds },
  });
}

/** One connect token's rate limit: a bucket that holds a minute's requests, and a cap on those in progress. */
export class Allowance {
  readonly #clock: Pick<Clock, 'elapsed'>;
  readonly #limits: HttpLimits;
  #left: number;
  #filledAt: number;
  #inProgress = 0;

  constructor(clock: Pick<Clock, 'elapsed'>, limits: HttpLimits) {
    this.#clock = clock;
    this.#limits = limits;
    this.#left = limits.requestsPerMinute;
    this.#filledAt = clock.elapsed();
  }

  async spend(work: () => Promise<void>): Promise<void> {
    const { requestsPerMinute, inProgressPerToken } = this.#limits;
    const [now, msEach] = [this.#clock.elapsed(), 60_000 / requestsPerMinute];
    this.#left = Math.min(requestsPerMinute, this.#left + (now - this.#filledAt) / msEach);
    this.#filledAt = now;
    if (this.#left < 1) {
      const seconds = Math.ceil(((1 - this.#left) * msEach) / 1000);
      throw tooMany(`A token may make ${requestsPerMinute} requests a minute.`, seconds);
    }
    if (this.#inProgress >= inProgressPerToken)
      throw tooMany(`A token may have ${inProgressPerToken} requests in progress.`, 1);
    this.#left--;
    this.#inProgress++;
    await work().finally(() => this.#inProgress--);
  }
}
