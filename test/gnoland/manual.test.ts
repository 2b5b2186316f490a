import { expect, test } from 'vitest';
import { blocksOf, follow, startDev } from '../support/manual.js';
import { startWorld } from './world.js';

test('getting started pays, swaps and calls a realm once, and its audit shows all of them', async () => {
  const { home, query } = await startWorld();

  const shell = await startDev(home);
  // The pasted line unsets the variable that points `local` at this test's node.
  const first = `${shell.first}; export GNOMCP_CONFIG='${home.env.GNOMCP_CONFIG}'`;

  const printed = await follow(blocksOf('docs/getting-started.md'), { ...shell, first });

  expect(await query('vm/qrender', 'gno.land/r/you/counter:')).toBe('Count: 5');
  const confirmed = [...printed.matchAll(/"confirmed","true","(\w+)"/g)].map(([, type]) => type);
  expect(confirmed).toEqual([
    ...Array(10).fill('transfer'),
    ...['swap_step', 'swap_step', 'swap', 'purchase', 'gno_addpkg', 'gno_call'],
  ]);
  expect(printed).toContain('Checked 15 transactions: 0 discrepancies.');
});
