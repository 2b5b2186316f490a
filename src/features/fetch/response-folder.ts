import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DELIVERY_MS } from '../../engine/index.js';
import { ifPresent, makePrivateFolder, syncFolder } from '../../util/files.js';

const MAX_BYTES = 512 * 2 ** 20;
const SWEEP_MS = 10 * 60_000;

/** Sealed responses, by request. Any of them may be gone. */
export interface ResponseStore {
  read(requestId: string): string | undefined;
  write(requestId: string, sealed: string): void;
}

/** One file for each, until it is too old or the folder is too large. */
export function responseFolder(folder: string): ResponseStore & { close(): void } {
  let unswept = Infinity;

  function sweep(): void {
    const files = (ifPresent(() => readdirSync(folder)) ?? []).flatMap((name) => {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      return stats ? { name, size: stats.size, writtenMs: stats.mtimeMs } : [];
    });
    let total = 0;
    for (const { name, size, writtenMs } of files.sort((a, b) => b.writtenMs - a.writtenMs)) {
      total += size;
      if (total > MAX_BYTES || Date.now() - writtenMs > DELIVERY_MS)
        rmSync(join(folder, name), { force: true });
    }
    unswept = 0;
  }

  // A folder that cannot be swept cannot be written either, and that is reported.
  const timer = setInterval(
    () =>
      Promise.resolve()
        .then(sweep)
        .catch(() => undefined),
    SWEEP_MS,
  ).unref();
  return {
    read: (requestId) =>
      ifPresent(() => {
        const path = join(folder, requestId);
        return Date.now() - statSync(path).mtimeMs > DELIVERY_MS ? undefined : readFileSync(path, 'utf8');
      }),
    write(requestId, sealed) {
      makePrivateFolder(folder);
      // In place, since a torn file fails to unseal and so counts as none.
      writeFileSync(join(folder, requestId), sealed, { mode: 0o600, flush: true });
      syncFolder(folder);
      unswept += sealed.length;
      if (unswept > MAX_BYTES / 16) sweep();
    },
    close: () => clearInterval(timer),
  };
}
