import { test } from 'vitest';
import { quorumScenarios, signerScenarios } from '../support/simulation/approval-steps.js';
import { simulatedEvm } from '../support/simulation/evm.js';
import { EXPLORING, explore } from '../support/simulation/explore.js';

const exploring = { file: 'engine-approvals.test.ts', runs: 60, fewestRunsEach: 1 };

test('whatever fails, nothing that needs a quorum is done by fewer operators', EXPLORING, () =>
  explore(simulatedEvm, quorumScenarios, {
    ...exploring,
    seed: 10,
    mustHappen: [
      'paid by a quorum',
      'OperatorAdded by a quorum',
      'OperatorRemoved by a quorum',
      'Rejected',
      'quorum_unreachable',
    ],
  }),
);

test(
  'whatever a remote signer does, and wherever a process dies, a key pays once and no nonce is left out',
  EXPLORING,
  () =>
    explore(simulatedEvm, signerScenarios, {
      ...exploring,
      seed: 11,
      mustHappen: [
        ...['slow', 'down', 'throttled', 'wrong key'].map((fault) => `signer ${fault}`),
        ...[
          'crash signing',
          'crash signed',
          'waits for signer',
          'signed bump',
          'signed cancel',
          'ended confirmed',
        ],
      ],
    }),
);
