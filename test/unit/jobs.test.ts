import { expect, test } from 'vitest';
import { attempt, JobQueue } from '../../src/engine/ledger/queue.js';

const [AGENT, ENGINE] = [{ kind: 'mcp' }, { kind: 'engine' }];
const numbers = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

/** Records each group as the names of its jobs. */
function recordingQueue(afterGroup = () => undefined) {
  const groups = [];
  const queue = new JobQueue(async (group) => {
    groups.push([]);
    for (const job of group) (await attempt(job, {}))();
    afterGroup();
  });
  const add = (actor, name) => queue.add(actor, () => groups.at(-1).push(name));
  return { groups, add, drained: () => queue.drained() };
}

test('jobs that fit in one group keep their order', async () => {
  const { groups, add, drained } = recordingQueue();
  add(AGENT, 'sign');
  add(undefined, 'read');
  add(ENGINE, 'record');
  await drained();
  expect(groups).toEqual([['sign', 'read', 'record']]);
});

test("reads and the engine's records pass a backlog, which keeps its own order", async () => {
  const { groups, add, drained } = recordingQueue();
  for (const name of numbers(0, 150)) add(AGENT, name);
  add(undefined, 'read');
  add(ENGINE, 'record');
  await drained();
  expect(groups).toEqual([['read', 'record'], numbers(0, 100), numbers(100, 150)]);
});

test('reads that never stop coming do not starve a backlog', async () => {
  const { groups, add, drained } = recordingQueue(() => groups.length < 50 && add(undefined, 'read'));
  for (const name of numbers(0, 250)) add(AGENT, name);
  await drained();
  expect(groups.slice(0, 7).flat().filter(Number.isInteger)).toEqual(numbers(0, 250));
});
