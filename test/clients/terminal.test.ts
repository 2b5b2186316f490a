import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { join as shellJoin } from 'shlex';
import { expect, onTestFinished, test } from 'vitest';
import { startChain } from '../support/chain.js';
import { BIN, makeHome } from '../support/home.js';
import { PASSPHRASE } from '../support/operator/office.js';

test('in a terminal it asks, asks again after a wrong answer, and registers a client', async () => {
  const [chain, home] = [await startChain({ chainId: 8453 }), makeHome()];
  const command = shellJoin([process.execPath, BIN, 'init']);
  // `script` gives the command a terminal.
  const child = spawn('script', ['-qec', `stty cols 200; ${command}`, '/dev/null'], {
    env: { ...home.env, PATH: process.env.PATH },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'close');
  let [screen, read] = ['', 0];
  child.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  const ERASE = '\x15';

  for (const [shown, typed] of [
    ['Chain, such as', 'bsae'],
    ['neither a known name', `${ERASE}Base`],
    ['RPC URL of Base', chain.url],
    ['Daily limit', '200 USDC, 0.1 ETH'],
    ['above (empty for never)', '50USDC'],
    ['New passphrase', PASSPHRASE],
    ['Once more', PASSPHRASE],
    ['Register with', 'cursor'],
  ]) {
    await expect.poll(() => screen.slice(read)).toContain(shown);
    read = screen.length;
    child.stdin.write(`${typed}\r`);
  }

  expect(await closed).toEqual([0, null]);
  expect(screen).toContain(`Fund ${(await home.json(['account', 'show'])).addresses.evm}`);
  expect(screen).not.toContain(PASSPHRASE);
  expect((await home.json(['policy', 'show'])).chains[chain.id].assets).toMatchObject({
    USDC: { perDay: '200', askAbove: '50' },
    native: { perDay: '0.1' },
  });
  expect(readFileSync(join(home.root, '.cursor', 'mcp.json'), 'utf8')).toContain('payments,wallet,requests');
});
