import { closeSync, existsSync, fstatSync, fsyncSync, mkdirSync, openSync, readSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { systemCode, WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';

/** A new or renamed file survives a power cut only once its folder is synced too. */
export function syncFolder(path: string): void {
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

export function makePrivateFolder(path: string): void {
  const firstMade = mkdirSync(path, { recursive: true, mode: 0o700 });
  if (firstMade === undefined) return;
  for (let folder = path; folder !== dirname(firstMade); folder = dirname(folder))
    syncFolder(dirname(folder));
}

/** After a crash the file holds either all of its old content or all of the new. */
export function writePrivateFile(path: string, content: string | Uint8Array): void {
  makePrivateFolder(dirname(path));
  writeFileAtomic.sync(path, Buffer.from(content), { mode: 0o600 });
  syncFolder(dirname(path));
}

/** Undefined if the file that `read` wants is not there. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export interface Bound {
  bytes: number;
  tooLong(): Error;
}

/** The path may be a pipe or a device, which has no size and perhaps no end. */
export function readBounded(path: string, { bytes, tooLong }: Bound): Buffer {
  const fd = openSync(path, 'r');
  try {
    const stated = fstatSync(fd).size;
    if (stated > bytes) throw tooLong();
    let buffer = Buffer.alloc(stated + 1);
    for (let size = 0; size <= bytes; ) {
      if (size === buffer.length) buffer = Buffer.concat([buffer], Math.min(2 * size, bytes + 1));
      const read = readSync(fd, buffer, size, buffer.length - size, null);
      if (read === 0) return buffer.subarray(0, size);
      size += read;
    }
    throw tooLong();
  } finally {
    closeSync(fd);
  }
}

/** The vault is the largest file that is read whole, so its limit serves for any that has none of its own. */
const defaultBound = (path: string): Bound => ({
  bytes: LIMITS.vaultBytes,
  tooLong: () =>
    new WaybillError('io_error', {
      message: `${path} is larger than ${LIMITS.vaultBytes} bytes, so it was not read.`,
      hint: 'It was left untouched. Check that it is the right file. If it is, move it aside and restore it from a backup.',
    }),
});

/** Drops a byte order mark. */
export const readTextIfPresent = (path: string, bound = defaultBound(path)): string | undefined =>
  ifPresent(() => new TextDecoder().decode(readBounded(path, bound)));

export function removeDurably(path: string): void {
  if (!existsSync(path)) return;
  rmSync(path);
  syncFolder(dirname(path));
}
