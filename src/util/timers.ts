import type { Clock } from '../core/clock.js';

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
