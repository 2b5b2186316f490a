import { test } from 'vitest';
import { simulatedEvm } from '../support/simulation/evm.js';
import { EXPLORING, explore } from '../support/simulation/explore.js';
import { messageRestoreScenarios, messageScenarios } from '../support/simulation/message-steps.js';
import { SELLER_FAULTS } from '../support/simulation/seller.js';

const exploring = { file: 'engine-messages.test.ts', runs: 60 };

test(
  'whatever fails around purchases and signatures, a key has one authorization, and only the chain ends it',
  EXPLORING,
  () =>
    explore(simulatedEvm, messageScenarios, {
      ...exploring,
      seed: 6,
      fewestRunsEach: 1,
      mustHappen: [
        ...['purchase', 'sign_payment', 'sign_allowance'].flatMap((kind) => [
          `${kind} ended confirmed`,
          `${kind} ended failed`,
        ]),
        ...SELLER_FAULTS.filter((fault) => fault !== 'is_down' && fault !== 'doubles_price').map(
          (fault) => `seller ${fault}`,
        ),
        ...[
          'seller_unreachable',
          'price_above_max',
          'policy_denied',
          'sent a payment again',
          'Lapsed',
          'Reorged',
        ],
      ],
    }),
);

test('across restores, a purchase is paid at most once', EXPLORING, () =>
  explore(simulatedEvm, messageRestoreScenarios, {
    ...exploring,
    seed: 7,
    fewestRunsEach: 2,
    mustHappen: ['AuthorizationsRead', 'idempotency_key_retired', 'not_reconciled', 'Matched'],
  }),
);
