import { expect, test } from 'vitest';
import { blocksOf, follow } from '../support/manual.js';
import { startWorld } from './world.js';

test("the manual's first realm is deployed, and its repeated call counts once", async () => {
  const { home, query } = await startWorld();

  await follow(blocksOf('docs/gno.md', 'A first realm'), { cwd: home.root, env: home.env });

  expect(await query('vm/qrender', 'gno.land/r/you/counter:')).toBe('Count: 5');
});
