import { closeSync, fstatSync, openSync } from 'node:fs';
import type { Clock } from '../core/clock.js';
import type { Position, StoredLine } from '../core/store.js';
import { assertJournalFormat, endOfWholeLines, readLines } from './file-lines.js';
import { acquireLock, releaseLock } from './kernel-lock.js';

const LOCK_WAIT_MS = 1000;

/** A journal's whole lines at one moment. Reading it writes nothing and needs no key. */
export interface Snapshot {
  end: Position;
  /** The length of an unfinished last line. */
  tornBytes: number;
  lines(): AsyncIterable<StoredLine[]>;
}

export async function withSnapshot<T>(
  path: string,
  clock: Clock,
  work: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const fd = openSync(path, 'r');
  try {
    assertJournalFormat(fd, path);
    // The lock keeps out lines that a writer may yet take back. A paused writer must not stop an audit.
    const locked = await acquireLock(fd, clock, LOCK_WAIT_MS, true);
    const { size } = fstatSync(fd);
    const end = endOfWholeLines(fd, size);
    if (locked) releaseLock(fd);
    return await work({ end, tornBytes: size - end, lines: () => readLines(fd, 0, end) });
  } finally {
    closeSync(fd);
  }
}
