import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Owns processes and folders, and ends them in the reverse of their order. */
export interface Scope {
  defer(cleanUp: () => unknown): void;
}

export async function scoped<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
  const cleanUps: (() => unknown)[] = [];
  try {
    return await work({ defer: (cleanUp) => void cleanUps.unshift(cleanUp) });
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

/** On the disk that `TMPDIR` names, whose syncs are part of what is measured. */
export function tempFolder(scope: Scope): string {
  const path = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
  scope.defer(() => rmSync(path, { recursive: true, force: true }));
  return path;
}
