import { readdirSync } from 'node:fs';
import { deserialize } from 'node:v8';
import { expect, test } from 'vitest';
import { REGISTRY } from '../../src/app/product.js';
import { sha256 } from '../../src/core/digest.js';
import { INDEX_EDITION, packState } from '../../src/engine/ledger/checkpoint.js';
import { archiveIn } from '../../src/engine/state/archive.js';
import { Replayer } from '../../src/engine/state/replayer.js';
import { Table } from '../../src/journal/index/table.js';
import { readLines } from '../support/operator/journal-file.js';

const JOURNALS = 'test/fixtures/format-1/journals';

function plain(_name, value) {
  if (value instanceof Map || value instanceof Set) return [...value];
  return typeof value === 'bigint' ? `${value}` : value;
}

/** What a checkpoint would hold after each line, and then all the rows of the segments. */
function indexOf(file) {
  const table = Object.assign(new Table(), { line: () => 1 });
  const replayer = new Replayer(REGISTRY, archiveIn(table));
  const states = readLines(`${JOURNALS}/${file}`).map((line) => {
    replayer.take(Buffer.from(line));
    return deserialize(packState(replayer.state));
  });
  return JSON.stringify([states, [...table.changes()()]], plain);
}

test('an upgrade keeps the index, so INDEX_EDITION must be raised when what it holds changes', () => {
  const content = sha256(readdirSync(JOURNALS).sort().map(indexOf).join());

  expect({ [INDEX_EDITION]: content }).toEqual({
    7: 'ed3edb79f5f325e1f22a06a02b43ae85af0b8f27bceb18eb526e6ba4bb2833bc',
  });
});
