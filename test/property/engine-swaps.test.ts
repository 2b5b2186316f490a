import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { simulatedEvm } from '../support/simulation/evm.js';
import { EXPLORING, explore } from '../support/simulation/explore.js';
import { POINTS } from '../support/simulation/process.js';
import { runScenario } from '../support/simulation/run.js';
import { swapScenarios } from '../support/simulation/steps.js';

const MUST_HAPPEN = [
  ...['confirmed', 'failed', 'cancelled'].map((ending) => `swap ended ${ending}`),
  ...['reset', 'approve', 'swap', 'revoke', 'bump', 'cancel'].map((what) => `signed ${what}`),
  ...['rebuilt', 'Reorged', 'lost unsynced lines', 'waits for earlier_steps'],
  ...['swap_price_moved', 'swap_calldata_mismatch', 'swap_rate_limited', 'policy_denied'],
  ...POINTS.map((point) => `crash ${point}`),
];

test(
  'whatever fails around swaps, no step is repeated, none passes its approval, and every swap ends',
  EXPLORING,
  () =>
    explore(simulatedEvm, swapScenarios, {
      file: 'engine-swaps.test.ts',
      seed: 3,
      runs: 70,
      mustHappen: MUST_HAPPEN,
      fewestRunsEach: 2,
    }),
);

const ABANDONED = JSON.parse(
  readFileSync(new URL('../fixtures/abandoned-steps.json', import.meta.url), 'utf8'),
);

test.for(ABANDONED)(
  "an abandoned step's swap leaves the next swap's allowance to that swap (%#)",
  async (scenario) => {
    const { seen } = await runScenario(simulatedEvm, scenario);
    expect(seen).toContain("another swap's approve took a step's nonce");
  },
);
