import { test } from 'vitest';
import { simulatedEvm } from '../support/simulation/evm.js';
import { EXPLORING, explore } from '../support/simulation/explore.js';
import { payoutRestoreScenarios, payoutScenarios } from '../support/simulation/payout-steps.js';

const exploring = { file: 'engine-payouts.test.ts', runs: 60, fewestRunsEach: 1 };

test(
  'whatever fails around payouts, and whoever else pays their invoices, each is paid at most once',
  EXPLORING,
  () =>
    explore(simulatedEvm, payoutScenarios, {
      ...exploring,
      seed: 8,
      mustHappen: [
        ...['confirmed', 'partial', 'failed'].map((state) => `payout ended ${state}`),
        'a row was paid before',
        'invalid_rows',
        'RowsConfirmed',
        'a payout was reorged',
      ],
    }),
);

test('across restores, a payout pays no invoice again', EXPLORING, () =>
  explore(simulatedEvm, payoutRestoreScenarios, {
    ...exploring,
    seed: 9,
    mustHappen: ['Matched', 'payout ended confirmed', 'restored by hand'],
  }),
);
