export interface Clock {
  /** Wall time in milliseconds. It can jump either way. */
  now(): number;
  /** Milliseconds that never go back, for deadlines and back-off. */
  elapsed(): number;
  /** Resolves early, without an error, when the signal aborts. */
  sleep(ms: number, options?: { signal?: AbortSignal; ref?: boolean }): Promise<void>;
}

/** A reading of both clocks, because suspending the machine stops `elapsed` and a person can set `now`. */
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
