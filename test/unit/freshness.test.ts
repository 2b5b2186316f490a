import { expect, test } from 'vitest';
import { assertFreshBlock } from '../../src/core/freshness.js';

const block = { number: 1, hash: '0x01', timestamp: 1_800_000_000 };
const check = (chain, ageMs) => () => assertFreshBlock(chain, block, block.timestamp * 1000 + ageMs);

test('a block may be 120 s old or 15 s ahead, and no more', () => {
  expect(check('eip155:1', 120_000)).not.toThrow();
  expect(check('eip155:1', 120_001)).toThrow('old');
  expect(check('eip155:1', -15_000)).not.toThrow();
  expect(check('eip155:1', -15_001)).toThrow('ahead');
});

test.each(['eip155:31337', 'eip155:1337'])('on %s a block may be of any age, but not ahead', (chain) => {
  expect(check(chain, 86_400_000)).not.toThrow();
  expect(check(chain, -15_001)).toThrow('ahead');
});
