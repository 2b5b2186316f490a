import { parseEther } from 'viem';
import { expect, test } from 'vitest';
import { startBoard } from '../support/operator/board.js';
import { PASSPHRASE } from '../support/operator/office.js';
import { runInTerminal } from './terminal.js';

const DOWN = '\x1b[B';

test('in a terminal, `requests watch` approves as each operator in turn, and rejects', async () => {
  const { home, ask, agent, received } = await startBoard();
  await agent.simulate('only simulated', { amount: '0.7' });
  const [large, wrong] = [await ask('large', { amount: '2' }), await ask('wrong')];

  const approving = (name) => [
    ['Which operator are you', `${name}\r`],
    ['Approve it?', 'y\r'],
    [`Passphrase of ${name}`, `${PASSPHRASE}\r`],
  ];
  const { code, screen } = await runInTerminal(
    home,
    ['requests', 'watch'],
    [
      ['2 awaiting an operator, and 1 only simulated', DOWN],
      [`> ${wrong.requestId}`, 'r'],
      ['Reject it?', 'y\r'],
      ['Reason', 'wrong invoice\r'],
      [`${wrong.requestId} is rejected`, 'a'],
      ...approving('treasurer'),
      ['is simulated. It needs 2 operators. Signed: treasurer', 'a'],
      ...approving('director'),
      ['0 awaiting an operator', 'q'],
    ],
  );

  expect(code).toBe(0);
  expect(screen).not.toContain(PASSPHRASE);
  expect(await agent.status(wrong)).toMatchObject({ state: 'rejected', reason: 'wrong invoice' });
  expect([(await agent.status(large, 25)).approvedBy, await received()]).toEqual([
    'treasurer, director',
    parseEther('2'),
  ]);
});
