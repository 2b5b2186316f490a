import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseEther } from 'viem/utils';
import { expect, onTestFinished, test } from 'vitest';
import { sql } from '../../scripts/postgres-server.js';
import { moveJournal, resumeMove } from '../../src/app/maintenance/move.js';
import { databaseIn } from '../../src/config/database.js';
import { locate } from '../../src/config/places.js';
import { openDatabase, openFiles } from '../../src/config/storage.js';
import { systemClock as clock } from '../../src/util/timers.js';
import { makeHome } from '../support/home.js';
import { SIGNED, startOffice, typing } from '../support/operator/office.js';
import { payer } from '../support/world.js';
import { remainsOf } from './remains.js';
import { hostBeside, startWire, usePostgres } from './server.js';

const postgres = usePostgres();

const move = (to) => ['journal', 'move', '--to', to];
const stored = async (url) =>
  (await sql(url, 'SELECT line FROM waybill.lines ORDER BY seq')).map(({ line }) => `${line}\n`).join('');

test('a home goes into PostgreSQL and back, line for line, and what it leaves behind cannot sign', async () => {
  const [url, office] = [await postgres.newDatabase(), await startOffice()];
  const { home, chain, agent, accountId, recipient } = office;
  const env = { WAYBILL_DATABASE_URL: url };
  const rent = await office.pay('rent');

  expect(await home.refusal(['account', 'list'], { env })).toMatchObject({ code: 'invalid_config' });
  expect(await home.refusal(move('postgresql'), { env, ...typing('a guess') })).toMatchObject({
    code: 'wrong_passphrase',
  });
  await home.json(move('postgresql'), { env, ...SIGNED });

  expect(await stored(url)).toBe(readFileSync(home.journalFile, 'utf8'));
  expect(home.entries().at(-1).event).toMatchObject({ type: 'JournalMoved', authorization: {} });
  expect(existsSync(home.vaultFile)).toBe(false);
  await expect(agent.send('on the old file')).rejects.toThrow('journal_moved');
  expect(await home.refusal(['freeze'])).toMatchObject({ code: 'journal_moved' });
  const elsewhere = { env: { WAYBILL_DATABASE_URL: await postgres.newDatabase() } };
  expect(await home.refusal(move('postgresql'), elsewhere)).toMatchObject({ code: 'journal_moved' });

  const host = hostBeside(home, url, readFileSync(`${home.path}/config.toml`, 'utf8'));
  const remote = payer(await host.server(), accountId, chain.id, recipient);
  expect((await remote.send('rent')).requestId).toBe(rent.requestId);
  await remote.send('wages', { waitSeconds: 25 });
  await home.json(move('file'), { env, ...SIGNED });

  expect(readFileSync(home.journalFile, 'utf8')).toBe(await stored(url));
  expect(await sql(url, 'SELECT name FROM waybill.documents')).toEqual([]);
  await expect(remote.send('on the old database')).rejects.toThrow('journal_moved');
  const local = await office.newAgent();
  for (const key of ['rent', 'wages', 'tax']) await local.send(key, { waitSeconds: 25 });
  expect(await office.received()).toBe(parseEther('0.03'));
});

test('a move never overwrites another journal', async () => {
  const [url, home] = [await postgres.newDatabase(), makeHome()];
  const env = { WAYBILL_DATABASE_URL: url };
  await Promise.all([home, hostBeside(home, url)].map((each) => each.json(['freeze'])));
  const before = [home.entries(), await stored(url)];

  for (const to of ['postgresql', 'file'])
    expect(await home.refusal(move(to), { env })).toMatchObject({ code: 'file_exists' });

  expect([home.entries(), await stored(url)]).toEqual(before);
});

test('a move that cannot delete the old vault says that the journal has moved, and a second run ends it', async () => {
  const [url, home] = [await postgres.newDatabase(), makeHome()];
  const env = { WAYBILL_DATABASE_URL: url };
  await home.json(['freeze'], { env });
  await sql(
    url,
    `CREATE ROLE clerk LOGIN PASSWORD '${postgres.password}' IN ROLE pg_read_all_data;
      GRANT INSERT, UPDATE ON ALL TABLES IN SCHEMA waybill TO clerk;
      GRANT UPDATE ON waybill.acknowledged TO clerk`,
  );
  const clerk = { WAYBILL_DATABASE_URL: Object.assign(new URL(url), { username: 'clerk' }).href };

  expect((await home.refusal(move('file'), { env: clerk })).message).toMatch(/has moved.*permission denied/);

  await home.json(move('file'), { env });
  expect(await sql(url, 'SELECT name FROM waybill.documents')).toEqual([]);
});

test.for(['postgresql', 'file'])(
  'a move to %s that is cut short at any step leaves at most one side signing, and a second run ends it',
  async (to) => {
    const [url, home] = [await postgres.newDatabase(), makeHome()];
    const wire = await startWire(url);
    const env = { WAYBILL_DATABASE_URL: wire.url };
    await home.json(['freeze']);
    const lines = readFileSync(home.journalFile, 'utf8');

    async function withRoute(way, work) {
      const options = { clock, lockTimeoutMs: 60_000, report() {} };
      const sides = [
        openFiles(locate(home.env), options),
        await openDatabase(databaseIn({ WAYBILL_DATABASE_URL: url }), options),
      ];
      const [source, target] = way === 'postgresql' ? sides : sides.toReversed();
      return work({ source, target, journalFile: 'journal.jsonl' }).finally(() =>
        Promise.all(sides.map((side) => side.close())),
      );
    }
    const signs = (side) =>
      side
        .withLock(async ({ end }) => end > 0)
        .catch((error) => expect(error.code).toBe('journal_moved') && false);

    async function expectMoved({ source, target }) {
      expect([await signs(source), await signs(target)]).toEqual([false, true]);
      expect([await source.vault.load(), await target.vault.load()]).toEqual([undefined, expect.any(String)]);
      const file = readFileSync(home.journalFile, 'utf8');
      expect([await stored(url), file.slice(0, lines.length)]).toEqual([file, lines]);
    }

    if (to === 'file') await withRoute('postgresql', moveJournal);
    const remains = await remainsOf(home, url);
    const states = await remains.during(move(to));
    const signers = [];
    for (const state of states) {
      await remains.restore(state);
      await withRoute(to, async (route) => {
        signers.push(`${await signs(route.source)} ${await signs(route.target)}`);
        if (!(await resumeMove(route))) await moveJournal(route);
        await expectMoved(route);
      });
    }
    expect([...new Set(signers)]).toEqual(['true false', 'false false', 'false true']);

    // A real kill, where neither side signs, and the command again.
    await remains.restore(states[0]);
    const run = home.start(move(to), { env });
    const last = to === 'file' ? '"left"' : 'move = NULL';
    await wire.when(
      (query) => query.includes(last),
      ({ pass }) => run.child.kill('SIGKILL') && to === 'file' && pass(),
    );
    expect((await run.done).signal).toBe('SIGKILL');
    await withRoute(to, async ({ source, target }) =>
      expect([await signs(source), await signs(target)]).toEqual([false, false]),
    );
    await home.json(move(to), { env });
    await withRoute(to, expectMoved);
  },
);

test('a second run frees the file only once the mark that bars the database is on its standby', async () => {
  const [url, home] = [await postgres.newDatabase(), makeHome()];
  const env = { WAYBILL_DATABASE_URL: url };
  await home.json(['freeze'], { env });
  await home.json(move('file'), { env });
  const [{ move: mark }] = await sql(url, 'SELECT move FROM waybill.home');
  writeFileSync(`${home.journalFile}.moved`, JSON.stringify({ ...mark, version: 1, side: 'arriving' }));
  await postgres.restart('synchronous_standby_names=absent');
  onTestFinished(() => postgres.restart());

  home.start(move('file'), { env });

  await expect
    .poll(() => sql(url, `SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'`))
    .toHaveLength(1);
  expect(existsSync(`${home.journalFile}.moved`)).toBe(true);
});
