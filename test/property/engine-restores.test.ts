import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { simulatedEvm } from '../support/simulation/evm.js';
import { EXPLORING, explore } from '../support/simulation/explore.js';
import { simulatedGno } from '../support/simulation/gno.js';
import { runScenario } from '../support/simulation/run.js';
import { restoreScenarios } from '../support/simulation/steps.js';

const MUST_HAPPEN = [
  ...['from a backup', 'by hand', 'with its machine'].map((how) => `restored ${how}`),
  ...['frozen as restored', 'frozen as rolled_back', 'NoncesRead', 'possible_duplicate', 'Matched'],
  ...['rule fees_per_day', 'TokenCreated', 'request_not_found'],
];

const exploring = { file: 'engine-restores.test.ts', fewestRunsEach: 2 };

test(
  'across restores, lost logs and connect tokens, a key is paid at most once and fees stay bounded',
  EXPLORING,
  () =>
    explore(simulatedEvm, restoreScenarios(true), {
      ...exploring,
      seed: 4,
      runs: 60,
      mustHappen: [...MUST_HAPPEN, 'ended unknown', 'fee_above_policy'],
    }),
);

test('the same holds on gno.land', EXPLORING, () =>
  explore(simulatedGno, restoreScenarios(false), {
    ...exploring,
    seed: 5,
    runs: 25,
    mustHappen: MUST_HAPPEN,
  }),
);

const REUSED = JSON.parse(readFileSync(new URL('../fixtures/reused-nonces.json', import.meta.url), 'utf8'));

test.for(REUSED)(
  'a lost payment that took a nonce which a reorg had freed is not made again (%#)',
  async (scenario) => {
    const { seen } = await runScenario(simulatedEvm, scenario);
    expect([...seen]).toEqual(expect.arrayContaining(['NoncesVacated', 'Matched']));
  },
);
