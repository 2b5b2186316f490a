import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { tempFolder } from '../support/folders.js';

/** Runs a script of this folder, with JSON in and out. It inherits no variable, so no real credential or proxy. */
export async function python(script, input) {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const running = promisify(execFile)(process.env.CLIENTS_PYTHON, ['-B', path], {
    env: { HOME: tempFolder() },
  });
  onTestFinished(() => void running.child.kill());
  running.child.stdin.end(JSON.stringify(input));
  return JSON.parse((await running).stdout);
}
