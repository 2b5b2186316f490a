import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'shlex';
import { expect, onTestFinished } from 'vitest';
import { BIN } from '../support/home.js';

/** Runs a command in a terminal. Each step is the text to wait for, and the keys to type then. */
export async function runInTerminal(home, args, steps) {
  const command = `stty cols 200 rows 50; ${join([process.execPath, BIN, ...args])}`;
  // `script` gives the command a terminal.
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    env: { ...home.env, PATH: process.env.PATH },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'close');
  let [screen, read] = ['', 0];
  child.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  for (const [shown, typed] of steps) {
    await expect.poll(() => screen.slice(read)).toContain(shown);
    read = screen.length;
    child.stdin.write(typed);
  }
  const [code] = await closed;
  return { code, screen };
}
