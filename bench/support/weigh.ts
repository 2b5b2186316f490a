import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { bundled } from './bundle.js';
import { type Scope, tempFolder } from './scope.js';

/** Give a process `args` and `env`. Once it has ended, `megabytes` is its peak resident memory. */
export async function scales(scope: Scope) {
  const file = join(tempFolder(scope), 'peak');
  return {
    args: ['--import', await bundled(scope, 'peak-memory')],
    env: { PEAK_MEMORY_FILE: file },
    megabytes(): number {
      const peak = Number(readFileSync(file, 'utf8'));
      rmSync(file);
      return peak;
    },
  };
}
