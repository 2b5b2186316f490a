import parseDuration from 'parse-duration';

// The library alone would also take days, words and bare numbers, which Go refuses.
const GO_DURATION = /^[-+]?(0|((\d+(\.\d*)?|\.\d+)(ns|us|\u00b5s|\u03bcs|ms|s|m|h))+)$/;
const LONGEST_MS = 2 ** 63 / 1e6;

/** Milliseconds, which may be zero or negative. Undefined if Go's `time.ParseDuration` would refuse it. */
export function parseGoDuration(text: string): number | undefined {
  const ms = GO_DURATION.test(text) ? parseDuration(text.replace(/[\u00b5\u03bc]/g, 'u')) : null;
  return ms === null || Math.abs(ms) > LONGEST_MS ? undefined : ms;
}
