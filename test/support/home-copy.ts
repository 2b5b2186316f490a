import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from './folders.js';

/** Gives what puts the copy back. `withMachine` takes back the mark outside the home too, so no evidence is left. */
export function copyOf(home) {
  const copy = tempFolder();
  cpSync(home.path, copy, { recursive: true });
  return ({ withMachine = false } = {}) => {
    rmSync(home.path, { recursive: true });
    cpSync(copy, home.path, { recursive: true });
    if (withMachine) rmSync(join(home.root, '.config'), { recursive: true, force: true });
  };
}
