import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeHome, newMasterKey } from '../support/home.js';
import { reading } from '../support/manual.js';
import { usePostgres } from './server.js';

const postgres = usePostgres();

test("the PostgreSQL page's commands serve from a new database, export its journal, and move a home", async () => {
  const type = reading('docs/postgresql.md');
  const { bin, port, password, urlOf } = postgres;
  const first = `export PATH='${bin}':$PATH PGHOST=127.0.0.1 PGPORT=${port} PGUSER=waybill PGPASSWORD=${password}`;
  const host = makeHome({ env: { WAYBILL_MASTER_KEY: undefined } });
  const keyFile = join(host.root, 'master.key');
  writeFileSync(keyFile, newMasterKey(), { mode: 0o600 });
  const instead = {
    'postgresql://waybill@db.example/payments?sslmode=verify-full': urlOf('payments'),
    '/etc/waybill/master.key': keyFile,
  };

  expect(await type(host, 'createdb', { first, instead })).toMatch(/^http:.*\/mcp$/m);
  const env = { WAYBILL_DATABASE_URL: urlOf('payments'), WAYBILL_MASTER_KEY_FILE: keyFile };
  await host.json(['account', 'create', '--label', 'primary'], { env });
  await type(host, 'psql', { first });
  const { hash } = await host.json(['journal', 'head'], { env });
  const copy = ['--file', join(host.root, 'journal.jsonl'), '--head', hash];
  expect(await makeHome().json(['journal', 'verify', ...copy])).toMatchObject({ ok: true });

  const home = makeHome();
  await home.json(['account', 'create', '--label', 'moving']);
  await type(home, 'journal move', {
    env: { ...home.env, WAYBILL_DATABASE_URL: await postgres.newDatabase() },
  });
  expect(readFileSync(home.journalFile, 'utf8').match(/"JournalMoved"/g)).toHaveLength(2);
  expect((await home.json(['account', 'list'])).accounts).toMatchObject([{ label: 'moving' }]);
});
