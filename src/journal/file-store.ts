import {
  closeSync,
  fchmodSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  openSync,
  statSync,
  writeSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { invariant, systemCode, WaybillError } from '../core/errors.js';
import type {
  Damage,
  JournalStore,
  LockedStore,
  Position,
  StorageOptions,
  StoredLine,
} from '../core/store.js';
import { counted } from '../core/text.js';
import { makePrivateFolder, syncFolder, writePrivateFile } from '../util/files.js';
import { inTurn } from '../util/in-turn.js';
import { DamageMarker } from './damage-marker.js';
import { assertJournalFormat, endOfWholeLines, joinLines, readLines, readRange } from './file-lines.js';
import { acquireLock, releaseLock } from './kernel-lock.js';

export class FileStore implements JournalStore {
  readonly #path: string;
  readonly #options: StorageOptions;
  protected readonly marker: DamageMarker;
  #fd: number | undefined;
  #inode = 0;
  #synced: Position = 0;
  /** The kernel's lock belongs to the open file, so it does not exclude another caller in this process. */
  readonly #inOrder = inTurn();

  constructor(path: string, options: StorageOptions) {
    this.#path = path;
    this.#options = options;
    this.marker = new DamageMarker(path);
  }

  async endsAt(position: Position): Promise<boolean> {
    const stats = statSync(this.#path, { throwIfNoEntry: false });
    if (!stats) return position === 0 && this.#fd === undefined;
    const sameFile = this.#fd === undefined || stats.ino === this.#inode;
    return sameFile && stats.size === position && !this.marker.read();
  }

  read(from: Position, to: Position): AsyncIterable<StoredLine[]> {
    return readLines(this.#open(), from, to);
  }

  withLock<T>(work: (locked: LockedStore) => Promise<T>): Promise<T> {
    return this.#inOrder(() => this.#hold(work));
  }

  async markDamaged(damage: Damage): Promise<void> {
    this.marker.set(damage);
  }

  async close(): Promise<void> {
    await this.#inOrder(async () => undefined);
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }

  #open(): number {
    if (this.#fd !== undefined) return this.#fd;
    makePrivateFolder(dirname(this.#path));
    const fd = openSync(this.#path, 'a+', 0o600);
    try {
      assertJournalFormat(fd, this.#path);
      if (fstatSync(fd).size === 0) fchmodSync(fd, 0o600);
      syncFolder(dirname(this.#path));
    } catch (error) {
      closeSync(fd);
      throw error;
    }
    this.#inode = fstatSync(fd).ino;
    this.#fd = fd;
    return fd;
  }

  async #hold<T>(work: (locked: LockedStore) => Promise<T>): Promise<T> {
    const { clock, lockTimeoutMs } = this.#options;
    const fd = this.#open();
    if (!(await acquireLock(fd, clock, lockTimeoutMs))) {
      throw new WaybillError('lock_timeout', {
        message: `Another process has held the journal's lock for more than ${lockTimeoutMs / 1000} s.`,
        hint: 'Repeat the same call. If it lasts, resume or end the Waybill process that is paused.',
      });
    }
    try {
      const end = this.#settle(fd);
      return await work({
        end,
        damage: this.marker.read(),
        now: () => clock.now(),
        append: async (lines, expectedEnd) => this.#append(fd, lines, expectedEnd),
      });
    } finally {
      releaseLock(fd);
    }
  }

  /** Sets a torn last line aside, and syncs lines that a crashed process may have written without syncing. */
  #settle(fd: number): Position {
    const stats = statSync(this.#path, { throwIfNoEntry: false });
    if (stats?.ino !== this.#inode) {
      // Our lock is on the old file, so it would no longer exclude processes that open the new one.
      throw new WaybillError('journal_mismatch', {
        message: 'The journal file was replaced or removed while this process had it open.',
        hint: 'Restart this process. If an older copy was put in its place, first run `waybill freeze`: a lost key can pay again.',
      });
    }
    if (stats.size === this.#synced) return stats.size;
    const end = endOfWholeLines(fd, stats.size);
    try {
      if (end < stats.size) {
        const aside = `${this.#path}.torn-${this.#options.clock.now()}-${end}`;
        writePrivateFile(aside, readRange(fd, end, stats.size));
        ftruncateSync(fd, end);
        this.#options.report(
          `The journal ended in an unfinished line of ${counted(stats.size - end, 'byte')}, set aside in ${aside}.`,
        );
      }
      fdatasyncSync(fd);
    } catch (error) {
      // The lines may hold a signature, so this must not read as "not paid".
      throw new WaybillError('outcome_unknown', {
        message: `The journal could not be synced (${systemCode(error) ?? 'unknown cause'}), so this step did nothing.`,
        hint: 'Once the disk works again, retry with the same idempotency key. A new key could pay twice.',
      });
    }
    this.#synced = end;
    return end;
  }

  #append(fd: number, lines: readonly Uint8Array[], expectedEnd: Position): Position {
    invariant(fstatSync(fd).size === expectedEnd, 'the journal ends where its writer expects');
    const bytes = joinLines(lines);
    try {
      for (let written = 0; written < bytes.length; ) written += writeSync(fd, bytes, written);
      fdatasyncSync(fd);
    } catch (error) {
      // After a failed sync the kernel forgets that the pages are dirty, so a later sync would succeed for
      // lines that never reached the disk. Nobody has read them yet, as we still hold the lock.
      ftruncateSync(fd, expectedEnd);
      throw error;
    }
    this.#synced = expectedEnd + bytes.length;
    return this.#synced;
  }
}
