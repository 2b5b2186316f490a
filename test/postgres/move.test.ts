import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { sql } from '../../scripts/postgres-server.js';
import { databaseIn } from '../../src/config/database.js';
import { locate } from '../../src/config/places.js';
import { openDatabase, openFiles } from '../../src/config/storage.js';
import { systemClock as clock } from '../../src/core/clock.js';
import { moveJournal, resumeMove } from '../../src/upkeep/move.js';
import { makeHome } from '../support/home.js';
import { SIGNED, startOffice, typing } from '../support/operator/office.js';
import { payer } from '../support/world.js';
import { commits, hostBeside, startWire, usePostgres } from './server.js';

const postgres = usePostgres();

const KILLER = fileURLToPath(new URL('../support/operator/kill-at-file-operation.js', import.meta.url));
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

test.for(['postgresql', 'file'])(
  'a move to %s that is killed at any step leaves at most one side signing, and a second run ends it',
  async (to) => {
    const [url, home] = [await postgres.newDatabase(), makeHome()];
    const wire = await startWire(url);
    const env = { WAYBILL_DATABASE_URL: wire.url };
    await home.json(['freeze']);
    const lines = readFileSync(home.journalFile, 'utf8');
    cpSync(home.path, `${home.path}.copy`, { recursive: true });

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

    const seen = new Set();
    /** Runs the command from a fresh start, and tells whether it was killed. */
    async function trial(start) {
      rmSync(home.path, { recursive: true });
      cpSync(`${home.path}.copy`, home.path, { recursive: true });
      await sql(url, 'DROP SCHEMA IF EXISTS waybill CASCADE');
      if (to === 'file') await withRoute('postgresql', moveJournal);
      const { signal, code, stderr } = await start().done;
      expect(signal ?? code, stderr).toBeOneOf(['SIGKILL', 0]);
      await withRoute(to, async (route) => {
        const { source, target } = route;
        seen.add(`${await signs(source)} ${await signs(target)}`);
        if (!(await resumeMove(route))) await moveJournal(route);
        expect([await signs(source), await signs(target)]).toEqual([false, true]);
        expect([await source.vault.load(), await target.vault.load()]).toEqual([
          undefined,
          expect.any(String),
        ]);
      });
      const file = readFileSync(home.journalFile, 'utf8');
      expect([await stored(url), file.slice(0, lines.length)]).toEqual([file, lines]);
      return signal !== null;
    }

    // Each change to a file is followed by a sync, so a kill at every other call misses no state.
    const atFileOperation = (step) =>
      home.start(move(to), { env: { ...env, KILL_AT: `${step}` }, nodeArgs: ['--import', KILLER] });
    for (let step = 1; await trial(() => atFileOperation(step)); step += 2);
    const atCommit = (step, arrives) => {
      const run = home.start(move(to), { env });
      let left = step;
      wire.when(
        (query) => commits(query) && --left === 0,
        ({ pass }) => run.child.kill('SIGKILL') && arrives && pass(),
      );
      return run;
    };
    for (const arrives of [false, true])
      for (let step = 1; await trial(() => atCommit(step, arrives)); step++);

    expect(seen).toEqual(new Set(['true false', 'false false', 'false true']));
  },
);
