import fc from 'fast-check';
import { expect, test } from 'vitest';
import { simulatedEvm } from '../support/simulation/evm.js';
import { LIES } from '../support/simulation/evm-node.js';
import { POINTS } from '../support/simulation/process.js';
import { runScenario } from '../support/simulation/run.js';
import { scenarios } from '../support/simulation/steps.js';

// SIMULATION_SEED is `seed` to explore from there, or `seed:path` to repeat one failure.
const { SIMULATION_SEED, SIMULATION_RUNS = '350' } = process.env;
const [seed = '1', ...path] = SIMULATION_SEED?.split(':') ?? [];

// Shrinking must end before the test's time does, or the seed would never be printed.
const MOST_SHRINKS = 300;
const TIMEOUT_MS = 15 * 60_000;

/** The fixed seed must reach all of these, or the promises would hold only because nothing tried them. */
const MUST_HAPPEN = [
  ...['confirmed', 'failed', 'cancelled', 'replaced'].map((ending) => `ended ${ending}`),
  ...[
    'Reorged',
    'Dropped',
    'Expired',
    'Cancelled',
    'Refused',
    'CeilingApproved',
    'LaneSynced',
    'Abandoned',
    'NoncesVacated',
  ],
  ...['signed bump', 'an earlier attempt won', 'lost unsynced lines', 'waits for ceiling_reached'],
  ...['policy_denied', 'idempotency_conflict', 'outcome_unknown', 'lock_timeout', 'stale_block'],
  ...POINTS.flatMap((point) => [`crash ${point}`, `pause ${point}`]),
  ...LIES.map((lie) => `lie ${lie}`),
];
const FEWEST_RUNS_EACH = 5;

function report({ failed, seed, counterexamplePath, counterexample, errorInstance }) {
  if (!failed) return;
  const command = `SIMULATION_SEED=${seed}:${counterexamplePath} npx vitest run test/property/engine.test.ts`;
  const message = `${errorInstance.message}\n\nSet-up: ${JSON.stringify(counterexample[0].setup)}`;
  throw new Error(`${message}\nRepeat it with: ${command}`, { cause: errorInstance.cause });
}

test('whatever fails, the promises hold, and every request ends once the faults stop', {
  timeout: TIMEOUT_MS,
}, async () => {
  const runsWith = new Map();
  const property = fc.asyncProperty(fc.limitShrink(scenarios, MOST_SHRINKS), async (scenario) => {
    const { seen } = await runScenario(simulatedEvm, scenario);
    for (const what of seen) runsWith.set(what, (runsWith.get(what) ?? 0) + 1);
  });
  const runs =
    path.length > 0
      ? { path: path.join(':'), numRuns: 1, endOnFailure: true }
      : { numRuns: +SIMULATION_RUNS };
  report(await fc.check(property, { seed: Number(seed), ...runs }));

  if (SIMULATION_SEED === undefined)
    expect(MUST_HAPPEN.filter((what) => !(runsWith.get(what) >= FEWEST_RUNS_EACH))).toEqual([]);
});

test('a scenario runs the same way every time, so a seed repeats a failure', async () => {
  for (const scenario of fc.sample(scenarios, { seed: 1, numRuns: 5 })) {
    const first = await runScenario(simulatedEvm, scenario);
    const second = await runScenario(simulatedEvm, scenario);
    expect(second.history).toEqual(first.history);
  }
});
