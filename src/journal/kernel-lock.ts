import { tryLock, unlock } from 'fs-native-extensions';
import type { Clock } from '../core/clock.js';

const LONGEST_PAUSE_MS = 8;

/**
 * The kernel frees this lock when its holder dies and never takes it from one that is merely paused.
 * It is polled because a blocking wait cannot be given a deadline.
 */
export async function acquireLock(
  fd: number,
  clock: Clock,
  timeoutMs: number,
  shared = false,
): Promise<boolean> {
  const deadline = clock.elapsed() + timeoutMs;
  for (let pauseMs = 1; !tryLock(fd, { shared }); pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    if (clock.elapsed() >= deadline) return false;
    await clock.sleep(pauseMs);
  }
  return true;
}

export const releaseLock = (fd: number): void => unlock(fd);
