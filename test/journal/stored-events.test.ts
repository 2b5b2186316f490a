import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { REGISTRY } from '../../src/app/product.js';
import { Scan } from '../../src/engine/audit/scan.js';
import { verifyJournal } from '../../src/engine/audit/verify.js';
import { withSnapshot } from '../../src/journal/file-snapshot.js';
import { stateAt } from '../../src/queries/audit/state-at.js';
import { systemClock } from '../../src/util/timers.js';
import { eventShapes } from '../support/event-shapes.js';

const fixture = (name) => fileURLToPath(new URL(`../fixtures/format-1/${name}`, import.meta.url));

const storedShapes = () => readFileSync(fixture('events.txt'), 'utf8').trim().split(/\r?\n/);

/** The events of every journal, as they are on disk. */
const storedEvents = () =>
  readdirSync(fixture(''), { recursive: true })
    .filter((name) => name.endsWith('.jsonl'))
    .flatMap((name) => readFileSync(fixture(name), 'utf8').trim().split('\n'))
    .map((line) => JSON.parse(line).event);

test('every event of the first format keeps its name and its fields', () => {
  const words = (shape) => shape.match(/[\w?*]+|[{}[\]]/g);
  // A later format may add fields and values. The journals below show that it requires none of them.
  const isWithin = (stored, today) => {
    const left = words(stored);
    for (const word of words(today)) if (word === left[0]) left.shift();
    return left.length === 0;
  };
  const today = eventShapes();
  // The gate's checks were a closed list, and may now have any name.
  const stored = storedShapes().map((shape) =>
    shape.replaceAll('forge_tests | slither | aderyn | medusa | fork_dry_run', 'string'),
  );
  expect(stored.filter((stored) => !today.some((shape) => isWithin(stored, shape)))).toEqual([]);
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
  [
    'policy',
    '7dcda65e39c4d7a81dd7d310d70c49986ceecfde7abc0697251190a579cf24b5',
    { confirmed: 19, failed: 2, cancelled: 1 },
  ],
  [
    'gno-keys',
    'a203b792880c0f004e3c8d96dff7ae4526b9f55e4b33f61da22b477bd9f5c40e',
    { confirmed: 10, failed: 1 },
  ],
  [
    'actions',
    'a2f887ffdc8cf98527615a5b2c4b3510046bfcf463b76073eb798dfcd70658e2',
    { confirmed: 7, failed: 2, rejected: 1, unknown: 1 },
  ],
  [
    'authority',
    '2f75ca62ff96a7f63846d7951b8b6b44253a59e8094b6eb9b4cfbe81fcf6ba1d',
    { confirmed: 5, replaced: 1, failed: 3 },
  ],
])(
  'a journal of %s in the first format verifies, and its requests end as they did',
  ([name, hash, endings]) =>
    withSnapshot(fixture(`journals/${name}.jsonl`), systemClock, async (journal) => {
      expect(await verifyJournal({ ...journal, registry: REGISTRY }, {})).toMatchObject({ hash });
      expect((await stateAt({ ...journal, registry: REGISTRY }, undefined)).view.requestCounts).toEqual(
        endings,
      );
    }),
);

test("the odd home's journal verifies, and each of its keys keeps its spaces and its ending", () =>
  withSnapshot(fixture('odd-home/journal.jsonl'), systemClock, async (journal) => {
    expect(await verifyJournal({ ...journal, registry: REGISTRY }, {})).toMatchObject({
      hash: 'ae9ac99228980f3343934b9bda3fe9a35f47a2169159d46f07c8320a84eb19f8',
    });

    const endings = [];
    for await (const { intent, state, failure } of new Scan({ ...journal, registry: REGISTRY }).requests())
      endings.push([intent.idempotencyKey, state, failure?.code]);

    expect(endings).toEqual([
      ['retired', 'failed', 'idempotency_key_retired'],
      ['acme/1', 'confirmed', undefined],
      ['acme/1 ', 'confirmed', undefined],
      [' acme/2 ', 'confirmed', undefined],
      ['shared', 'confirmed', undefined],
      ['silent', 'failed', 'asset_refused'],
      ['acme/3 ', 'expired', undefined],
    ]);
  }));

test('the journals of the first format hold each of its kinds of request', () => {
  const kinds = storedEvents().flatMap(({ intent }) => intent?.operation.type ?? []);

  expect(new Set(kinds)).toEqual(
    new Set([
      'transfer',
      'approve',
      'contract_call',
      'deploy',
      'swap',
      'swap_step',
      'swap_plan',
      'gno_call',
      'gno_run',
      'gno_addpkg',
      'gno_send',
      'gno_sweep',
      'gno_session_grant',
      'gno_session_revoke',
      'gno_faucet',
      'pin_add',
      'cluster_join',
      'cluster_share',
      'invite_create',
      'invite_revoke',
      'anchor_propose',
      'faucet_request',
    ]),
  );
});

test('the journals of the first format hold each of its events', () => {
  const types = storedShapes().map((shape) => /type: (\w+)/.exec(shape)[1]);

  expect(new Set(storedEvents().map(({ type }) => type))).toEqual(new Set(types));
});
