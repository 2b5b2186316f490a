import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'shlex';
import { parseEther } from 'viem';
import { expect, onTestFinished, test } from 'vitest';
import { BIN } from '../support/home.js';
import { startBoard } from '../support/operator/board.js';
import { PASSPHRASE } from '../support/operator/office.js';

const DOWN = '\x1b[B';

test('in a terminal, `requests watch` approves as each operator in turn, and rejects', async () => {
  const { home, ask, agent, received } = await startBoard();
  await agent.simulate('only simulated', { amount: '0.7' });
  const [large, wrong] = [await ask('large', { amount: '2' }), await ask('wrong')];
  // `script` gives the command a terminal.
  const command = `stty cols 200 rows 50; ${join([process.execPath, BIN, 'requests', 'watch'])}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    env: { ...home.env, PATH: process.env.PATH },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'close');
  let [screen, read] = ['', 0];
  child.stdout.on('data', (chunk) => {
    screen += chunk;
  });

  const approving = (name) => [
    ['Which operator are you', `${name}\r`],
    ['Approve it?', 'y\r'],
    [`Passphrase of ${name}`, `${PASSPHRASE}\r`],
  ];
  for (const [shown, typed] of [
    ['2 awaiting an operator, and 1 only simulated', DOWN],
    [`> ${wrong.requestId}`, 'r'],
    ['Reject it?', 'y\r'],
    ['Reason', 'wrong invoice\r'],
    [`${wrong.requestId} is rejected`, 'a'],
    ...approving('treasurer'),
    ['is simulated. It needs 2 operators. Signed: treasurer', 'a'],
    ...approving('director'),
    ['0 awaiting an operator', 'q'],
  ]) {
    await expect.poll(() => screen.slice(read)).toContain(shown);
    read = screen.length;
    child.stdin.write(typed);
  }
  await closed;

  expect(screen).not.toContain(PASSPHRASE);
  expect(await agent.status(wrong)).toMatchObject({ state: 'rejected', reason: 'wrong invoice' });
  expect([(await agent.status(large, 25)).approvedBy, await received()]).toEqual([
    'treasurer, director',
    parseEther('2'),
  ]);
});
