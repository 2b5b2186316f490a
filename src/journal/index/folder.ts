import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { ifPresent } from '../../util/files.js';
import { readRange } from '../file-lines.js';
import type { IndexFiles } from './files.js';

const LOCK = 'lock';
const UNUSED_MS = 7 * 24 * 60 * 60 * 1000;

/** Each edition has a folder of its own, so that old and new processes do not undo each other's work. */
export function indexFolder(root: string, edition: string): IndexFiles {
  const folder = join(root, edition);
  const removeUnusedEditions = () => {
    for (const path of readdirSync(root).map((name) => join(root, name)))
      if (path !== folder && Date.now() - statSync(path).mtimeMs > UNUSED_MS)
        rmSync(path, { recursive: true, force: true });
  };
  return {
    names: () => readdirSync(folder).filter((name) => name !== LOCK),
    load: (name) => ifPresent(() => readFileSync(join(folder, name))),
    open: (name) =>
      ifPresent(() => {
        const fd = openSync(join(folder, name), 'r');
        return {
          read: (offset, length) => readRange(fd, offset, offset + length),
          close: () => closeSync(fd),
        };
      }),
    async write(name, chunks) {
      const staged = join(folder, `${name}.partial`);
      try {
        // A torn file would be noticed. The sync only spares a rebuild after a power cut.
        await writeFile(staged, chunks, { mode: 0o600, flag: 'wx', flush: true });
        await rename(staged, join(folder, name));
      } finally {
        rmSync(staged, { force: true });
      }
    },
    remove: (name) => rmSync(join(folder, name), { force: true }),
    async exclusively(work) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const fd = openSync(join(folder, LOCK), 'a', 0o600);
      try {
        if (!tryLock(fd)) return;
        removeUnusedEditions();
        await work();
      } finally {
        closeSync(fd);
      }
    },
  };
}
