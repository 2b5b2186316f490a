import { closeSync, existsSync, fstatSync, openSync } from 'node:fs';
import type { Clock } from '../core/clock.js';
import type { Position, Snapshot, StoredLine } from '../core/store.js';
import { assertJournalFormat, endOfWholeLines, readLines } from './file-lines.js';
import { acquireLock, releaseLock } from './kernel-lock.js';
import { noJournal } from './refusals.js';

const LOCK_WAIT_MS = 1000;
const FOLLOW_MS = 250;

/** The lock excludes lines that a writer may still truncate. It is optional, so that a paused writer cannot block an audit. */
async function measure(fd: number, clock: Clock): Promise<{ end: Position; tornBytes: number }> {
  const locked = await acquireLock(fd, clock, LOCK_WAIT_MS, true);
  const { size } = fstatSync(fd);
  const end = endOfWholeLines(fd, size);
  if (locked) releaseLock(fd);
  return { end, tornBytes: size - end };
}

async function* follow(
  fd: number,
  from: Position,
  clock: Clock,
  signal: AbortSignal,
): AsyncGenerator<StoredLine[]> {
  for (let position = from; !signal.aborted; await clock.sleep(FOLLOW_MS, { signal })) {
    const { end } = await measure(fd, clock);
    yield* readLines(fd, position, end);
    position = end;
  }
}

export async function withSnapshot<T>(
  path: string,
  clock: Clock,
  work: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  if (!existsSync(path)) throw noJournal(path);
  const fd = openSync(path, 'r');
  try {
    assertJournalFormat(fd, path);
    const { end, tornBytes } = await measure(fd, clock);
    return await work({
      end,
      tornBytes,
      lines: () => readLines(fd, 0, end),
      later: (stop) => follow(fd, end, clock, stop),
    });
  } finally {
    closeSync(fd);
  }
}
