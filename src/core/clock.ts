export interface Clock {
  /** Wall time in milliseconds. It can jump either way. */
  now(): number;
  /** Milliseconds that never go back, for deadlines and back-off. */
  elapsed(): number;
  /** Resolves early, without an error, when the signal aborts. */
  sleep(ms: number, options?: { signal?: AbortSignal; ref?: boolean }): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  sleep: (ms, { signal, ref = true } = {}) =>
    // Node's own promise builds an error when aborted, and every payment aborts a deadline.
    new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.max(ms, 0));
      if (!ref) timer.unref();
      signal?.addEventListener('abort', wake);
    }),
};

/** A reading of both clocks, since a suspended machine stops one and a person can set the other. */
export interface Moment {
  now: number;
  elapsed: number;
}

export function moment(clock: Clock): Moment {
  return { now: clock.now(), elapsed: clock.elapsed() };
}

export function ageMs(clock: Clock, since: Moment): number {
  return Math.max(Math.abs(clock.now() - since.now), clock.elapsed() - since.elapsed);
}

/** Waits for work, but no longer than `ms`. The work itself carries on. */
export async function atMost(
  clock: Clock,
  ms: number,
  work: Promise<unknown>,
  signal?: AbortSignal,
): Promise<void> {
  const timer = new AbortController();
  const stop = () => timer.abort('done');
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  try {
    await Promise.race([work, clock.sleep(ms, { signal: timer.signal })]);
  } finally {
    signal?.removeEventListener('abort', stop);
    stop();
  }
}
