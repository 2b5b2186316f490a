import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { tempFolder } from '../folders.js';
import { isUsingBinary } from '../in-process.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** The disk and clock of every process that is started with `env`. Steps are named in preload.js. */
export function faultyMachine() {
  const folder = tempFolder();
  function set(name, value) {
    expect(isUsingBinary(), 'a test that makes the machine fail calls useBinary()').toBe(true);
    writeFileSync(join(folder, 'draft'), JSON.stringify(value));
    renameSync(join(folder, 'draft'), join(folder, name));
  }
  return {
    env: isUsingBinary() && {
      NODE_OPTIONS: `--import ${new URL('preload.js', import.meta.url)}`,
      FAULTY_MACHINE: folder,
    },
    killAt: ({ pid }, step) => set('trap', { pid, step, signal: 'SIGKILL' }),
    pauseAt: ({ pid }, step) => set('trap', { pid, step, signal: 'SIGSTOP' }),
    /** `fault` is 'full' or 'sync'. With `only`, it strikes just the appends that end in that event. */
    breakDisk: (fault, only) => set('disk', { fault, only }),
    mendDisk: () => rmSync(join(folder, 'disk')),
    /** How far the wall clock is from the true time. */
    setClock: (offsetMs) => set('clock', offsetMs),
    steps({ pid }) {
      const file = join(folder, `steps-${pid}`);
      return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    },
  };
}

export const untilPaused = ({ pid }) =>
  expect.poll(() => execFileSync('ps', ['-o', 'state=', '-p', `${pid}`], { encoding: 'utf8' })).toMatch(/^T/);

export const resume = ({ pid }) => process.kill(pid, 'SIGCONT');

export const around = (act) => [`before ${act}`, `after ${act}`];
export const append = (event) => [...around(`writing ${event}`), ...around(`syncing ${event}`)];
