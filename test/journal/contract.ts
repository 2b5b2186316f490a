import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { anyText, holds } from '../support/fuzz/holds.js';

async function newJournal({ create }) {
  const open = await create();
  return async ({ lockTimeoutMs = 60_000 } = {}) => {
    const store = await open({ lockTimeoutMs });
    onTestFinished(() => store.close());
    return store;
  };
}

// The spacing and the order of keys would not survive a store that parsed its lines, and hashes cover both.
export const line = (value) => `{"v":1,  "a":${JSON.stringify(value)}}`;
export const encode = (values) => values.map((value) => Buffer.from(line(value)));

const endOf = (store) => store.withLock(async ({ end }) => end);
export const append = (store, ...values) =>
  store.withLock((locked) => locked.append(encode(values), locked.end));

async function read(store, from = 0, to = undefined) {
  const lines = [];
  for await (const batch of store.read(from, to ?? (await endOf(store))))
    lines.push(...batch.map(({ bytes, end }) => ({ text: Buffer.from(bytes).toString(), end })));
  return lines;
}

export const texts = async (...range) => (await read(...range)).map(({ text }) => text);

/** Takes the lock, and gives the function that frees it. */
export const hold = (store) =>
  new Promise((taken) => {
    const held = store.withLock(() => new Promise((free) => taken(() => Promise.all([free(), held]))));
  });

function alone(row) {
  const newStore = async () => (await newJournal(row))();

  test('starts empty and sound, at position 0, and tells the time', async () => {
    const store = await newStore();
    const before = Date.now();

    expect([await store.endsAt(0), await store.endsAt(1)]).toEqual([true, false]);
    const seen = await store.withLock(async ({ end, damage, now }) => ({ end, damage, now: now() }));

    expect(seen).toEqual({
      end: 0,
      damage: undefined,
      now: expect.toSatisfy((now) => now >= before && now <= Date.now()),
    });
    expect(await read(store)).toEqual([]);
  });

  test('gives back the bytes of any appends, in order, between any two positions', () =>
    holds(
      fc.asyncProperty(
        fc.array(fc.array(anyText(), { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 5 }),
        fc.tuple(fc.nat(), fc.nat()),
        async (appends, picks) => {
          const store = await newStore();
          const written = appends.flat().map(line);
          for (const values of appends) {
            const end = await append(store, ...values);
            expect((await read(store)).at(-1).end).toBe(end);
          }
          const positions = [0, ...(await read(store)).map(({ end }) => end)];
          const [from, to] = picks.map((pick) => pick % positions.length).sort((a, b) => a - b);

          expect(await texts(store)).toEqual(written);
          expect(await texts(store, positions[from], positions[to])).toEqual(written.slice(from, to));
          expect(await store.endsAt(positions[to])).toBe(to === written.length);
          await store.close();
        },
      ),
      { numRuns: 25 },
    ));

  test('keeps a line of megabytes, and thousands of lines in one append', async () => {
    const store = await newStore();
    const values = [0, 'é'.repeat(1_000_000), ...Array(30_000).keys()];

    await append(store, ...values);

    expect(await texts(store)).toEqual(values.map(line));
  });

  test('takes a second append under one lock at the end that the first gave, and at no other', async () => {
    const store = await newStore();

    await store.withLock(async (locked) => {
      const end = await locked.append(encode([1]), 0);
      for (const wrong of [0, end + 1])
        await expect(locked.append(encode(['lost']), wrong)).rejects.toThrow();
      await locked.append(encode([2]), end);
    });

    expect(await texts(store)).toEqual([1, 2].map(line));
  });

  test('keeps what was appended, and frees the lock, when the work then throws', async () => {
    const connect = await newJournal(row);
    const refusal = new Error('refused');

    const work = (await connect()).withLock(async (locked) => {
      await locked.append(encode([1]), locked.end);
      throw refusal;
    });

    await expect(work).rejects.toBe(refusal);
    expect(await texts(await connect())).toEqual([line(1)]);
  });

  test('lets one caller in at a time, and shows each all that the others wrote', async () => {
    const connect = await newJournal(row);
    const stores = [await connect(), await connect(), await connect()];
    const count = (store) =>
      store.withLock(async (locked) => {
        const { length } = await read(store, 0, locked.end);
        await delay(1);
        await locked.append(encode([length]), locked.end);
      });

    await Promise.all(Array.from({ length: 30 }, (_, index) => count(stores[index % 3])));

    expect(await texts(stores[0])).toEqual([...Array(30).keys()].map(line));
  });

  test('can be read, and asked where it ends, while another holds the lock', async () => {
    const connect = await newJournal(row);
    const [holder, reader] = [await connect(), await connect()];
    const end = await append(holder, 1);
    const free = await hold(holder);

    const seen = [await reader.endsAt(end), await texts(reader, 0, end)];
    await free();

    expect(seen).toEqual([true, [line(1)]]);
  });

  test('shows every user that it was marked as damaged, and can still be read', async () => {
    const connect = await newJournal(row);
    const [finder, other] = [await connect(), await connect()];
    const end = await append(other, 1);
    const found = { line: 1, reason: 'is not JSON', seen: { seq: 1, hash: 'a'.repeat(64) } };

    await finder.markDamaged(found);

    for (const store of [finder, other, await connect()]) {
      expect(await store.endsAt(end)).toBe(false);
      expect(await store.withLock(async ({ damage }) => damage)).toEqual(found);
      expect(await texts(store)).toEqual([line(1)]);
    }
  });

  test('finishes the work in hand before it closes', async () => {
    const connect = await newJournal(row);
    const store = await connect();
    let end = 0;

    const work = store.withLock(async (locked) => {
      await delay(20);
      end = await locked.append(encode([1]), locked.end);
    });
    await store.close();

    expect(end).not.toBe(0);
    expect(await (await connect()).endsAt(end)).toBe(true);
    await work;
  });
}

function betweenProcesses(row) {
  test('gives up on a held lock with lock_timeout, without taking it, and works once it is free', async () => {
    const connect = await newJournal(row);
    const waiter = await connect({ lockTimeoutMs: 50 });
    const free = await hold(await connect());

    const refusal = await append(waiter, 'lost').catch((error) => error);
    await free();
    await append(waiter, 1);

    expect(refusal).toMatchObject({ code: 'lock_timeout' });
    expect(await texts(waiter)).toEqual([line(1)]);
  });

  test('keeps its lines and their positions when every connection has closed', async () => {
    const connect = await newJournal(row);
    const first = await connect();
    await append(first, 1, 2);
    const before = await read(first);

    await first.close();

    expect(await read(await connect())).toEqual(before);
  });
}

/**
 * One row a store. `create` makes an empty journal and gives a function that connects to it, as each process
 * would. Either may be asynchronous. `isShared` says that connections are separate and outlive each other.
 */
export function storeContract(rows) {
  describe.for(rows)('the $name store', alone);
  describe.for(rows.filter(({ isShared }) => isShared))(
    'the $name store, between processes',
    betweenProcesses,
  );
}
