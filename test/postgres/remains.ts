import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import { commits, startWire } from './server.js';

const HALTER = fileURLToPath(new URL('./halt-at-file-operation.js', import.meta.url));
const TABLES = ['home', 'lines', 'documents'];

/**
 * What a command would leave in a home and a database, were it killed. That changes only with a file operation or
 * a COMMIT, so one run that halts before each of them shows all that any kill could leave.
 */
export async function remainsOf(home, url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());

  async function take() {
    const files = readdirSync(home.path).map((name) => [name, readFileSync(join(home.path, name), 'utf8')]);
    const [{ found }] = (await client.query(`SELECT to_regclass('waybill.home') AS found`)).rows;
    const columns = TABLES.map((name) => `(SELECT json_agg(t) FROM waybill.${name} t) AS ${name}`);
    return { files, tables: found && (await client.query(`SELECT ${columns}`)).rows[0] };
  }

  async function restore({ files, tables }) {
    rmSync(home.path, { recursive: true });
    mkdirSync(home.path, { mode: 0o700 });
    for (const [name, text] of files) writeFileSync(join(home.path, name), text, { mode: 0o600 });
    const refill = (name) => `DELETE FROM waybill.${name}; INSERT INTO waybill.${name}
      SELECT * FROM json_populate_recordset(NULL::waybill.${name}, ${pg.escapeLiteral(JSON.stringify(tables[name] ?? []))})`;
    await client.query(tables ? TABLES.map(refill).join(';') : 'DROP SCHEMA IF EXISTS waybill CASCADE');
  }

  /** Runs the command, and gives each distinct state on its way, from the first to the last. */
  async function during(args) {
    const states = new Set();
    const note = async () => states.add(JSON.stringify(await take()));
    const [wire, GO] = [await startWire(url), join(home.root, 'go')];
    const atCommit = () => wire.when(commits, ({ pass }) => note().then(() => [atCommit(), pass()]));
    atCommit();
    const env = { WAYBILL_DATABASE_URL: wire.url, GO };
    const { child, done } = home.start(args, { env, nodeArgs: ['--import', HALTER] });
    child.stderr.on('data', (text) => text.includes('\0') && note().then(() => writeFileSync(GO, '')));
    const { code, stderr } = await done;
    expect(code, stderr).toBe(0);
    await note();
    return [...states].map((state) => JSON.parse(state));
  }

  return { during, restore };
}
