import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EXPLORING, explore } from '../support/simulation/explore.js';
import { simulatedGno } from '../support/simulation/gno.js';
import { LIES } from '../support/simulation/gno-node.js';
import { POINTS } from '../support/simulation/process.js';
import { runScenario } from '../support/simulation/run.js';
import { scenarios } from '../support/simulation/steps.js';

const MUST_HAPPEN = [
  ...['confirmed', 'failed', 'cancelled', 'replaced'].map((ending) => `ended ${ending}`),
  ...[
    'Dropped',
    'Expired',
    'Cancelled',
    'Refused',
    'Abandoned',
    'LaneSynced',
    'NoncesAdopted',
    'Tried',
    'TrialFailed',
  ],
  ...['a twin won', 'signed bump', 'an earlier attempt won', 'lost unsynced lines', 'waits for unfunded'],
  ...['policy_denied', 'idempotency_conflict', 'outcome_unknown', 'nonce_drift', 'realm_panic'],
  ...POINTS.flatMap((point) => [`crash ${point}`, `pause ${point}`]),
  ...LIES.map((lie) => `lie ${lie}`),
];

test(
  'whatever fails around gno.land writes, the promises hold, and every request ends once the faults stop',
  EXPLORING,
  () =>
    explore(simulatedGno, scenarios, {
      file: 'engine-gno.test.ts',
      seed: 8,
      runs: 100,
      mustHappen: MUST_HAPPEN,
      fewestRunsEach: 2,
    }),
);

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
