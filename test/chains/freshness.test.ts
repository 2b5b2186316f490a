import { expect, test } from 'vitest';
import { assertFreshBlock } from '../../src/core/freshness.js';

const block = { number: 1, hash: '0x01', timestamp: 1_800_000_000 };
const check =
  (id, ageMs, blocksOnDemand = false) =>
  () =>
    assertFreshBlock({ id, blocksOnDemand }, block, block.timestamp * 1000 + ageMs);

test('a block may be 120 s old or 15 s ahead, and no more', () => {
  expect(check('eip155:1', 120_000)).not.toThrow();
  expect(check('eip155:1', 120_001)).toThrow('old');
  expect(check('eip155:1', -15_000)).not.toThrow();
  expect(check('eip155:1', -15_001)).toThrow('ahead');
});

test('on a chain that makes blocks on demand, a block may be of any age, and ahead', () => {
  expect(check('eip155:1337', 86_400_000, true)).not.toThrow();
  expect(check('eip155:1337', -86_400_000, true)).not.toThrow();
});
