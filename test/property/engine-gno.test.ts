import fc from 'fast-check';
import { expect, test } from 'vitest';
import { simulatedGno } from '../support/simulation/gno.js';
import { LIES } from '../support/simulation/gno-node.js';
import { POINTS } from '../support/simulation/process.js';
import { runScenario } from '../support/simulation/run.js';
import { scenarios } from '../support/simulation/steps.js';

// SIMULATION_SEED is `seed` to explore from there, or `seed:path` to repeat one failure.
const { SIMULATION_SEED, SIMULATION_RUNS = '100' } = process.env;
const [seed = '2', ...path] = SIMULATION_SEED?.split(':') ?? [];

// Shrinking must end before the test's time does, or the seed would never be printed.
const MOST_SHRINKS = 300;
const TIMEOUT_MS = 15 * 60_000;

/** The fixed seed must reach all of these, or the promises would hold only because nothing tried them. */
const MUST_HAPPEN = [
  ...['confirmed', 'failed', 'cancelled', 'replaced'].map((ending) => `ended ${ending}`),
  ...['Dropped', 'Expired', 'Cancelled', 'Refused', 'Abandoned', 'LaneSynced', 'NoncesAdopted'],
  ...['a twin won', 'signed bump', 'an earlier attempt won', 'lost unsynced lines', 'waits for unfunded'],
  ...['policy_denied', 'idempotency_conflict', 'outcome_unknown', 'nonce_drift', 'realm_panic'],
  ...POINTS.flatMap((point) => [`crash ${point}`, `pause ${point}`]),
  ...LIES.map((lie) => `lie ${lie}`),
];
const FEWEST_RUNS_EACH = 2;

test('whatever fails around gno.land writes, the promises hold, and every request ends once the faults stop', {
  timeout: TIMEOUT_MS,
}, async () => {
  const seen = [];
  const property = fc.asyncProperty(fc.limitShrink(scenarios, MOST_SHRINKS), async (scenario) => {
    seen.push(...(await runScenario(simulatedGno, scenario)).seen);
  });
  const runs =
    path.length > 0
      ? { path: path.join(':'), numRuns: 1, endOnFailure: true }
      : { numRuns: +SIMULATION_RUNS };
  const { failed, counterexamplePath, counterexample, errorInstance } = await fc.check(property, {
    seed: Number(seed),
    ...runs,
  });
  if (failed) {
    const command = `SIMULATION_SEED=${seed}:${counterexamplePath} npx vitest run test/property/engine-gno.test.ts`;
    const message = `${errorInstance.message}\n\nSet-up: ${JSON.stringify(counterexample[0].setup)}`;
    throw new Error(`${message}\nRepeat it with: ${command}`, { cause: errorInstance.cause });
  }

  const isRare = (what) => seen.filter((each) => each === what).length < FEWEST_RUNS_EACH;
  if (SIMULATION_SEED === undefined) expect(MUST_HAPPEN.filter(isRare)).toEqual([]);
});

test('writes that share a block are confirmed, though the node shows only some of its results', async () => {
  const steps = [
    { do: 'lie', lie: LIES.indexOf('no_results'), percent: 50, ms: 40_000, thenMs: 0 },
    { do: 'race', keys: [0, 3, 6, 9], thenMs: 20_000 },
  ];
  for (const { setup } of fc.sample(scenarios, { seed: 1, numRuns: 8 })) {
    const { seen } = await runScenario(simulatedGno, { setup, steps });
    expect([...seen].filter((what) => what.startsWith('ended'))).toEqual(['ended confirmed']);
  }
});

test('a gno.land scenario runs the same way every time, so a seed repeats a failure', async () => {
  for (const scenario of fc.sample(scenarios, { seed: 1, numRuns: 3 })) {
    const first = await runScenario(simulatedGno, scenario);
    const second = await runScenario(simulatedGno, scenario);
    expect(second.history).toEqual(first.history);
  }
});
