import { closeSync, fsyncSync, linkSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { systemCode } from '../core/errors.js';
import { makePrivateFolder, syncFolder } from '../util/files.js';
import { joinLines } from './file-lines.js';
import { fileExists } from './refusals.js';

/** Writes a file of lines beside its place, and moves it there only once it is whole and durable. */
export async function writeLines(
  path: string,
  batches: AsyncIterable<readonly Uint8Array[]>,
  mode: 'create' | 'replace',
): Promise<void> {
  const staged = `${path}.partial-${process.pid}`;
  makePrivateFolder(dirname(path));
  const fd = openSync(staged, 'w', 0o600);
  try {
    for await (const lines of batches) writeFileSync(fd, joinLines(lines));
    fsyncSync(fd);
    // A link, unlike a rename, fails rather than overwrite.
    (mode === 'create' ? linkSync : renameSync)(staged, path);
    syncFolder(dirname(path));
  } catch (error) {
    throw systemCode(error) === 'EEXIST' ? fileExists(path) : error;
  } finally {
    closeSync(fd);
    rmSync(staged, { force: true });
  }
}

/** The first `count` lines of a source, in batches. */
export async function* firstLines(
  batches: AsyncIterable<readonly { bytes: Uint8Array }[]>,
  count: number,
): AsyncGenerator<Uint8Array[]> {
  let left = count;
  for await (const batch of batches) {
    yield batch.slice(0, left).map(({ bytes }) => bytes);
    left -= batch.length;
    if (left <= 0) return;
  }
}
