import { expect, onTestFinished, test } from 'vitest';
import { sql } from '../../scripts/postgres-server.js';
import { PostgresStorage } from '../../src/journal/postgres/storage.js';
import { systemClock } from '../../src/util/timers.js';
import { append, encode, line, storeContract, texts } from '../journal/contract.js';
import { commits, open, startWire, usePostgres } from './server.js';

const postgres = usePostgres();

async function emptyDatabase() {
  const url = postgres.urlOf('postgres');
  await sql(url, 'DROP SCHEMA IF EXISTS waybill CASCADE');
  return url;
}

storeContract([
  {
    name: 'PostgreSQL',
    isShared: true,
    async create() {
      const url = await emptyDatabase();
      return ({ lockTimeoutMs }) =>
        new PostgresStorage({ url, name: 'it' }, { clock: systemClock, lockTimeoutMs, report() {} });
    },
  },
]);

const UNAVAILABLE = { code: 'database_unavailable' };

test('a holder that falls silent loses the lock, and can then write neither a line nor the vault', async () => {
  const url = await emptyDatabase();
  const wire = await startWire(url);
  const [silent, other] = [open(wire.url, { lockTimeoutMs: 2000 }), open(url)];

  await silent.withLock(async (locked) => {
    await silent.vault.save('first');
    const heartbeat = wire.when(
      () => true,
      () => {},
    );
    await heartbeat;
    await other.withLock(() => other.vault.save("the other's"));
    await expect(locked.append(encode(['late']), 0)).rejects.toMatchObject(UNAVAILABLE);
    await expect(silent.vault.save('late')).rejects.toMatchObject(UNAVAILABLE);
  });

  await append(silent, 1);
  expect([await texts(other), await other.vault.load()]).toEqual([[line(1)], "the other's"]);
});

test.for([{ silently: false }, { silently: true }])(
  'an append whose COMMIT gets no reply (silently: $silently) fails, is not repeated, and is found afterwards',
  async (how) => {
    const wire = await startWire(await emptyDatabase());
    const store = open(wire.url, { lockTimeoutMs: 2000 });
    await append(store, 1);

    wire.when(commits, ({ loseReply }) => loseReply(how));
    await expect(append(store, 2)).rejects.toMatchObject(UNAVAILABLE);

    expect(await texts(store)).toEqual([1, 2].map(line));
  },
);

test('a line that the database loses stops every host, though another has taken its number', async () => {
  const url = await emptyDatabase();
  const witness = open(url);
  await append(witness, 1, 2);

  await sql(url, 'DELETE FROM waybill.lines WHERE seq = 2');
  await append(open(url), 'other');

  expect(await witness.endsAt(2)).toBe(false);
  await expect(append(witness, 3)).rejects.toMatchObject({ code: 'journal_damaged' });
  expect(await open(url).withLock(async ({ damage }) => damage.line)).toBe(2);
});

test("a host with a wrong clock is told, and writes by the database's", async () => {
  const told = [];
  const clock = { ...systemClock, now: () => Date.now() + 3_600_000 };
  const store = open(await emptyDatabase(), { clock, report: (text) => told.push(text) });

  expect(await store.withLock(async ({ now }) => now())).toBeLessThanOrEqual(Date.now());
  expect(told).toEqual([expect.stringMatching(/clock is 360\d s from/)]);
});

test('a lease has one holder, and passes on when it is freed or its holder is cut off', async () => {
  const url = await emptyDatabase();
  const wire = await startWire(url);
  const [first, second] = [open(url).leases, open(wire.url).leases];

  expect(await Promise.all([first.acquire('lane'), first.acquire('lane')])).toEqual([true, true]);
  expect([await second.acquire('lane'), await second.acquire('another')]).toEqual([false, true]);
  await first.release('lane');
  expect([await second.acquire('lane'), await first.acquire('lane')]).toEqual([true, false]);
  wire.when(
    () => true,
    () => {},
  );

  await expect.poll(() => first.acquire('lane')).toBe(true);
  await expect.poll(() => second.acquire('lane')).toBe(false);
});

test('a follower is woken by each append, and carries on through a restart', async () => {
  const url = await emptyDatabase();
  // Its long waits never end by themselves, so only a notification can end one.
  const sleep = (ms, options) => systemClock.sleep(ms > 1000 ? 1e6 : ms, options);
  const [writer, follower, stop] = [
    open(url),
    open(url, { clock: { ...systemClock, sleep } }),
    new AbortController(),
  ];
  await append(writer, 0);
  const heard = [];
  const ready = new Promise((begun) => {
    const following = follower.withSnapshot(async ({ later }) => {
      begun();
      for await (const lines of later(stop.signal)) heard.push(...lines.map(({ end }) => end));
    });
    onTestFinished(() => Promise.all([stop.abort(), following]));
  });
  await ready;

  for (const end of [2, 3, 4]) {
    if (end === 4) await postgres.restart();
    await append(writer, end);
    await expect.poll(() => heard.at(-1)).toBe(end);
  }
  expect(heard).toEqual([2, 3, 4]);
});

test("nobody acts on a line that a synchronous standby lacks, whatever the database's defaults", async () => {
  const url = await emptyDatabase();
  await sql(url, 'ALTER DATABASE postgres SET synchronous_commit = off');
  await append(open(url), 1);
  await postgres.restart('synchronous_standby_names=absent');
  const cancelWait = () =>
    expect
      .poll(() =>
        sql(url, `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`),
      )
      .toHaveLength(1);
  await sql(url, `SELECT setval('waybill.acknowledged', 1)`);

  await Promise.all([expect(append(open(url), 2)).rejects.toMatchObject(UNAVAILABLE), cancelWait()]);
  expect(await sql(url, 'SELECT seq FROM waybill.lines')).toHaveLength(2);
  // The line can now be seen, so whoever takes the lock next must wait for the standby too.
  const endOf = () => open(url).withLock(async ({ end }) => end);
  await Promise.all([expect(endOf()).rejects.toMatchObject(UNAVAILABLE), cancelWait()]);
  await postgres.restart();

  expect(await endOf()).toBe(2);
});

test.for([
  ['a newer schema', 'UPDATE waybill.home SET version = 2', 'newer_format'],
  ["another program's schema", 'ALTER TABLE waybill.home RENAME TO parcels', 'foreign_format'],
])('%s is refused and left untouched', async ([, change, code]) => {
  const url = await emptyDatabase();
  await append(open(url), 1);
  await sql(url, change);

  await expect(open(url).endsAt(1)).rejects.toMatchObject({ code });
  await expect(append(open(url), 2)).rejects.toMatchObject({ code });
  expect(await sql(url, 'SELECT seq FROM waybill.lines')).toHaveLength(1);
});
