import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { parseGoDuration } from '../src/features/gno/profiles/duration.js';

// Each round is a new process with a new seed, so memory stays flat and a soak overruns by one round at most.
const RUNS_PER_ROUND = 100;

const [duration = '10m', ...extra] = process.argv.slice(2);
const ms = parseGoDuration(duration);
if (ms === undefined || extra.length > 0) {
  console.error('Usage: npm run test:soak -- <duration>, such as 90s, 10m or 8h.');
  process.exit(2);
}

const end = performance.now() + ms;
let runs = 0;
do {
  const seed = randomInt(2 ** 31);
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['node_modules/vitest/vitest.mjs', 'run', 'test/property/engine'],
    {
      env: { ...process.env, SIMULATION_SEED: `${seed}`, SIMULATION_RUNS: `${RUNS_PER_ROUND}` },
      encoding: 'utf8',
    },
  );
  if (status !== 0) {
    console.error(`${stdout}${stderr}Seed ${seed} failed, after ${runs} runs had passed.`);
    process.exit(1);
  }
  runs += RUNS_PER_ROUND;
  console.log(`Seed ${seed} passed. ${runs} runs so far.`);
} while (performance.now() < end);
