import { type BigIntStats, constants } from 'node:fs';
import { lstat, open, opendir, realpath } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { systemCode, WaybillError } from '../../../../core/errors.js';
import { LIMITS } from '../../../../core/limits.js';
import { decodeSaved } from '../../../../core/text.js';

export interface SharedFile {
  path: string;
  /** Below the shared folder, with forward slashes. */
  name: string;
  /** Changes whenever the content may have. */
  stamp: string;
}

const stampOf = ({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats) =>
  [dev, ino, size, mtimeNs, ctimeNs].join();

/** A file with a second name may be a hard link to one outside. */
const isShareable = (stats: BigIntStats) =>
  stats.isFile() && stats.nlink === 1n && stats.size <= LIMITS.sharedFileBytes;

/** What has gone meanwhile, or may not be read, is simply not shared. */
function skip(error: unknown): undefined {
  if (!/^(ENOENT|ENOTDIR|ELOOP|EACCES|EPERM|ENAMETOOLONG)$/.test(systemCode(error) ?? '')) throw error;
}

export function tooLarge(what: string): WaybillError {
  return new WaybillError('memory_too_large', {
    message: `The shared folder holds more than ${what}.`,
    hint: 'Tell the operator to share a smaller folder.',
  });
}

/** Plain files below `root`, which is a real path. No link is followed, and nothing hidden or `withheld` is entered. */
export async function listShared(root: string, withheld: ReadonlySet<string>): Promise<SharedFile[]> {
  const files: SharedFile[] = [];
  const folders = [root];
  let seen = 0;
  for (const folder of folders) {
    for await (const { name } of (await opendir(folder).catch(skip)) ?? []) {
      if (++seen > LIMITS.sharedEntries) throw tooLarge(`${LIMITS.sharedEntries} files and folders`);
      const path = join(folder, name);
      if (name.startsWith('.') || name === 'node_modules' || withheld.has(path)) continue;
      const stats = await lstat(path, { bigint: true }).catch(skip);
      if (stats?.isDirectory()) folders.push(path);
      else if (stats && isShareable(stats))
        files.push({ path, name: relative(root, path).split(sep).join('/'), stamp: stampOf(stats) });
    }
  }
  return files;
}

/** Undefined for a binary file, and for one that is no longer what was listed. */
export async function readShared({ path, stamp }: SharedFile): Promise<string | undefined> {
  // Opening a pipe that has taken its place would otherwise block.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(skip);
  if (!file) return undefined;
  try {
    // A folder on the way may have been swapped for a link since it was listed.
    if ((await realpath(path).catch(skip)) !== path) return undefined;
    const stats = await file.stat({ bigint: true });
    if (stampOf(stats) !== stamp) return undefined;
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(Number(stats.size)) });
    const text = decodeSaved(buffer.subarray(0, bytesRead));
    return text.includes('\0') ? undefined : text;
  } finally {
    await file.close();
  }
}
