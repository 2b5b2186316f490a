import { closeSync, fsyncSync, linkSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { systemCode, WaybillError } from '../core/errors.js';
import { makePrivateFolder, syncFolder } from '../core/files.js';

const NEWLINE = Buffer.from('\n');

export function fileExists(path: string): WaybillError {
  return new WaybillError('file_exists', {
    message: `${path} already exists.`,
    hint: 'Nothing was overwritten. Choose another place, or move it away.',
  });
}

export function occupied(where: string): WaybillError {
  return new WaybillError('file_exists', {
    message: `There is already a journal or a vault in ${where}.`,
    hint: 'Nothing was overwritten. Choose an empty home or database, or move that one away.',
  });
}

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
    for await (const lines of batches)
      writeFileSync(fd, Buffer.concat(lines.flatMap((line) => [line, NEWLINE])));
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
