import fc from 'fast-check';
import { expect, test } from 'vitest';
import { simulatedEvm } from '../support/simulation/evm.js';
import { LIES } from '../support/simulation/evm-node.js';
import { EXPLORING, explore } from '../support/simulation/explore.js';
import { INDEX_FAULTS } from '../support/simulation/index-files.js';
import { POINTS } from '../support/simulation/process.js';
import { runScenario } from '../support/simulation/run.js';
import { scenarios } from '../support/simulation/steps.js';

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
  ...[
    'paid in one call',
    'signed bump',
    'an earlier attempt won',
    'lost unsynced lines',
    'waits for ceiling_reached',
  ],
  ...['policy_denied', 'idempotency_conflict', 'outcome_unknown', 'lock_timeout', 'stale_block'],
  ...POINTS.flatMap((point) => [`crash ${point}`, `pause ${point}`]),
  ...Object.keys(INDEX_FAULTS).map((fault) => `index ${fault}`),
  ...LIES.map((lie) => `lie ${lie}`),
];

test('whatever fails, the promises hold, and every request ends once the faults stop', EXPLORING, () =>
  explore(simulatedEvm, scenarios, {
    file: 'engine.test.ts',
    seed: 1,
    runs: 350,
    mustHappen: MUST_HAPPEN,
    fewestRunsEach: 5,
  }),
);

test('a scenario runs the same way every time, so a seed repeats a failure', async () => {
  for (const scenario of fc.sample(scenarios, { seed: 1, numRuns: 5 })) {
    const first = await runScenario(simulatedEvm, scenario);
    const second = await runScenario(simulatedEvm, scenario);
    expect(second.history).toEqual(first.history);
  }
});
