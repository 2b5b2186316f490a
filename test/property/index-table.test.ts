import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BlockCache, CorruptSegment, Segment, writeSegment } from '../../src/journal/index/segment.js';
import { dueForMerging, merged, Table } from '../../src/journal/index/table.js';
import { IndexDisk } from '../support/simulation/index-files.js';

async function runOf(disk, rows) {
  const ref = await writeSegment(disk.of(), rows);
  return new Segment(ref, disk.of().open(ref.name), new BlockCache(2));
}

const key = fc.string({
  unit: fc.constantFrom('a', 'b', ' ', '\n', '"', '\\', 'é', '😀', '\ud800'),
  maxLength: 4,
});
const value = fc.oneof(
  fc.constant(null),
  key,
  fc.nat(9000).map((length) => 'x'.repeat(length)),
);

test('a table answers as a map does, however its rows are spread over memory and runs', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(fc.tuple(key, value), { minLength: 1, maxLength: 40, size: 'max' }), {
        maxLength: 12,
      }),
      fc.array(key),
      async (lines, others) => {
        const [disk, table, model] = [new IndexDisk(), new Table(), new Map()];
        for (const [index, rows] of lines.entries()) {
          const changes = table.changes();
          table.line = () => index + 1;
          // These come while the earlier ones are being saved.
          for (const [name, value] of rows) {
            table.set(name, { name, value });
            model.set(name, { name, value });
          }
          if (index === 0) continue;
          table.rebase([...table.segments, await runOf(disk, changes())], index);
          const due = dueForMerging(table.segments);
          if (due.length === 0) continue;
          const one = await runOf(disk, merged(due.map((segment) => segment.from(''))));
          table.rebase([...table.segments.slice(0, -due.length), one], index);
        }
        for (const name of [...model.keys(), ...others]) expect(table.get(name)).toEqual(model.get(name));
        for (const prefix of ['', 'a', 'b\n', '"']) {
          const found = [...table.values(prefix)];
          const wanted = [...model.values()].filter(({ name }) => name.startsWith(prefix));
          expect(new Map(found.map((row) => [row.name, row]))).toEqual(
            new Map(wanted.map((row) => [row.name, row])),
          );
          expect(found).toHaveLength(wanted.length);
        }
      },
    ),
    { seed: 1, numRuns: 60 },
  ));

test('a run that was altered or cut anywhere gives the right answer or none, and never a wrong absence', async () => {
  const rows = Array.from({ length: 400 }, (_, index) => [`key ${1000 + 2 * index}`, `${index}`.repeat(400)]);
  const disk = new IndexDisk();
  const { ref } = await runOf(disk, rows);
  const sound = disk.files.get(ref.name);
  expect(ref.height).toBeGreaterThan(1);

  fc.assert(
    fc.property(fc.nat(sound.length - 1), fc.boolean(), (at, isCut) => {
      const bytes = Buffer.from(isCut ? sound.subarray(0, at) : sound);
      if (!isCut) bytes[at] ^= 1;
      disk.files.set(ref.name, bytes);
      const segment = new Segment(ref, disk.of().open(ref.name), new BlockCache(64));
      const answers = rows.map(([key, value]) => {
        try {
          return segment.get(key) === value ? 'right' : 'wrong';
        } catch (error) {
          return error instanceof CorruptSegment ? 'refused' : 'wrong';
        }
      });
      expect(answers).toContain('refused');
      expect(answers).not.toContain('wrong');
      expect(() => [...segment.from('')]).toThrow(CorruptSegment);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test('runs stay few, and no merge is large', () => {
  let [segments, most, rewritten] = [[], 0, 0];
  const bytesOf = (some) => some.reduce((sum, { ref }) => sum + ref.bytes, 0);
  for (let saves = 0; saves < 2500; saves++) {
    segments.push({ ref: { bytes: 200_000 + (saves % 7) * 10_000 } });
    const due = dueForMerging(segments);
    expect(bytesOf(due)).toBeLessThanOrEqual(256 * 2 ** 20);
    if (due.length > 0) segments = [...segments.slice(0, -due.length), { ref: { bytes: bytesOf(due) } }];
    rewritten += bytesOf(due);
    most = Math.max(most, segments.length);
  }
  expect(most).toBeLessThan(20);
  expect(rewritten / bytesOf(segments)).toBeLessThan(7);
});
