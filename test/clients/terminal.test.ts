import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startChain } from '../support/chain.js';
import { makeHome } from '../support/home.js';
import { PASSPHRASE } from '../support/operator/office.js';
import { runInTerminal } from './terminal.js';

test('in a terminal it asks, asks again after a wrong answer, and registers a client', async () => {
  const [chain, home] = [await startChain({ chainId: 8453 }), makeHome()];
  const ERASE = '\x15';

  const answers = [
    ['Chain, such as', 'bsae'],
    ['neither a known name', `${ERASE}Base`],
    ['RPC URL of Base', chain.url],
    ['Daily limit', '200 USDC, 0.1 ETH'],
    ['above (empty for never)', '50USDC'],
    ['New passphrase', PASSPHRASE],
    ['Once more', PASSPHRASE],
    ['Register with', 'cursor'],
  ];
  const steps = answers.map(([shown, typed]) => [shown, `${typed}\r`]);

  const { code, screen } = await runInTerminal(home, ['init'], steps);

  expect(code).toBe(0);
  expect(screen).toContain(`Fund ${(await home.json(['account', 'show'])).addresses.evm}`);
  expect(screen).not.toContain(PASSPHRASE);
  expect((await home.json(['policy', 'show'])).chains[chain.id].assets).toMatchObject({
    USDC: { perDay: '200', askAbove: '50' },
    native: { perDay: '0.1' },
  });
  expect(readFileSync(join(home.root, '.cursor', 'mcp.json'), 'utf8')).toContain('payments,wallet,requests');
});
