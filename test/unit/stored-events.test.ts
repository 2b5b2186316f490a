import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/core/clock.js';
import { verifyJournal } from '../../src/engine/audit/verify.js';
import { withSnapshot } from '../../src/journal/file-snapshot.js';
import { stateAt } from '../../src/operations/audit/state-at.js';
import { eventShapes } from '../support/event-shapes.js';

const fixture = (name) => fileURLToPath(new URL(`../fixtures/format-1/${name}`, import.meta.url));

test('every event of the first format keeps its name and its fields', () => {
  const stored = readFileSync(fixture('events.txt'), 'utf8').trim().split(/\r?\n/);
  const today = eventShapes();

  expect(stored.filter((shape) => !today.includes(shape))).toEqual([]);
});

test.for([
  [
    'payments',
    'c8cb615f8592a4658b49dfe5c9b23b7061a81f59094447b458ec203c28d35dd7',
    { expired: 3, replaced: 1, failed: 7, confirmed: 5, cancelled: 1 },
  ],
  [
    'swaps',
    '6dbb5d0fc5c319e080115b51b758e2f42ce9d36a3636b57ce034c1a9eee35760',
    { confirmed: 11, failed: 2, expired: 2 },
  ],
  ['gno', '39a606a0502e27868b3e880e5012df2c1f87d7a6b0baed4a252aecc06072a37d', { confirmed: 4 }],
])(
  'a journal of %s in the first format verifies, and its requests end as they did',
  ([name, hash, endings]) =>
    withSnapshot(fixture(`journals/${name}.jsonl`), systemClock, async (journal) => {
      expect(await verifyJournal(journal, {})).toMatchObject({ hash });
      expect((await stateAt(journal, undefined)).view.requestCounts).toEqual(endings);
    }),
);
