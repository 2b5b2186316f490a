import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sql } from '../../scripts/postgres-server.js';
import { append, line, texts } from '../journal/contract.js';
import { clockAhead } from '../support/clock-ahead.js';
import { tempFolder } from '../support/folders.js';
import { makeHome } from '../support/home.js';
import { open, usePostgres } from './server.js';

const postgres = usePostgres();

test('doctor examines a home in a database, and compares the two clocks', async () => {
  const url = await postgres.newDatabase();
  const home = makeHome({ env: { WAYBILL_DATABASE_URL: url } });
  const having = async (wanted, options) =>
    (await home.json(['doctor'], options)).findings
      .filter(({ status }) => status === wanted)
      .map(({ check }) => check);

  expect(await having('skipped')).toContain('journal');
  await home.json(['account', 'create', '--label', 'payer']);
  expect(await having('ok')).toEqual(
    expect.arrayContaining(['storage', 'master_key', 'lock', 'journal', 'clock', 'requests']),
  );
  expect(await having('failed', { exit: 1, ...clockAhead(60) })).toEqual(['clock']);
  const env = { WAYBILL_DATABASE_URL: Object.assign(new URL(url), { pathname: '/absent' }).href };
  expect(await having('failed', { exit: 1, env })).toEqual(['storage']);
});

const changed = (url, parts) => Object.assign(new URL(url), parts).href;

async function expectRefusal(url, cause) {
  const refusal = JSON.stringify(await append(open(url), 1).catch((error) => error));
  expect(refusal).toMatch(new RegExp(`invalid_config.*(${cause})`));
  expect(refusal).not.toContain(postgres.password);
}

test('a URL that cannot sign in is refused with the cause, and no password is shown', async () => {
  const url = postgres.urlOf('postgres');

  for (const [parts, cause] of [
    [{ password: `${postgres.password}x` }, 'authentication failed'],
    [{ password: '' }, 'password must be'],
    [{ username: 'absent' }, 'authentication failed'],
    [{ pathname: '/absent' }, 'does not exist'],
    [{ pathname: '/template0' }, 'not currently accepting'],
    [{ search: 'options=-c%20absent%3D1' }, 'unrecognized configuration'],
    [{ search: 'sslrootcert=no-such-file' }, 'ENOENT'],
    [{ search: 'sslmode=verify-full' }, 'does not support SSL'],
  ])
    await expectRefusal(changed(url, parts), cause);
});

test('a role is told what it lacks, and a password changed under a running process is no proof of "not paid"', async () => {
  const url = await postgres.newDatabase();
  const clerk = changed(url, { username: 'clerk' });
  await sql(url, `CREATE ROLE clerk LOGIN PASSWORD '${postgres.password}'`);

  await expectRefusal(clerk, 'permission denied for database');
  await append(open(url), 1);
  await expectRefusal(clerk, 'permission denied for schema');
  await sql(
    url,
    `GRANT USAGE ON SCHEMA waybill TO clerk;
      GRANT SELECT ON waybill.home, waybill.lines, waybill.documents, waybill.acknowledged TO clerk`,
  );
  expect(await open(clerk).endsAt(1)).toBe(true);
  await expectRefusal(clerk, 'lacks UPDATE on waybill.home, INSERT on waybill.lines');
  await sql(
    url,
    `GRANT UPDATE ON waybill.home, waybill.documents, waybill.acknowledged TO clerk;
      GRANT INSERT ON waybill.lines, waybill.documents TO clerk`,
  );
  await expectRefusal(`${clerk}?options=-c%20default_transaction_read_only%3Don`, 'read-only');
  const running = open(clerk);
  await append(running, 2);
  await running.withLock(() => running.vault.save('sealed'));

  await sql(url, `ALTER ROLE clerk PASSWORD 'another'`);
  await append(running, 3);
  await sql(url, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'clerk'`);
  await expect(append(running, 4)).rejects.toMatchObject({
    code: 'database_unavailable',
    message: expect.stringContaining('password authentication failed'),
    hint: expect.stringMatching(/Waiting will not mend this.*same idempotency key/),
  });
  await sql(url, `ALTER ROLE clerk PASSWORD '${postgres.password}'`);
  await append(running, 4);
  expect(await texts(running)).toEqual([1, 2, 3, 4].map(line));
});

test('TLS works with a trusted certificate. Any other is refused, as is a server that does not sync', async () => {
  const folder = tempFolder();
  const [certificate, key] = [join(folder, 'certificate'), join(folder, 'key')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=database -addext';
  const args = [...request.split(' '), 'subjectAltName=IP:127.0.0.1', '-out', certificate, '-keyout', key];
  execFileSync('openssl', args, { stdio: 'ignore' });
  const given = (name, path) => `ssl_${name}_file=${postgres.give(name, readFileSync(path))}`;
  await postgres.restart('ssl=on', given('cert', certificate), given('key', key));
  const url = `${postgres.urlOf('postgres')}?sslmode=verify-full`;
  const trusting = `${url}&sslrootcert=${certificate}`;

  await expectRefusal(url, 'self.signed certificate');
  await expectRefusal(changed(trusting, { hostname: 'localhost' }), 'does not match');
  await expectRefusal(`${trusting}&sslcert=${key}&sslkey=${key}`, 'no start line');
  await append(open(trusting), 1);
  expect(await texts(open(`${trusting}&channel_binding=require`))).toEqual([line(1)]);
  await expectRefusal(`${postgres.urlOf('postgres')}?channel_binding=require`, 'requires channel binding');

  await postgres.restart('fsync=off');
  await expectRefusal(postgres.urlOf('postgres'), 'fsync off');
  const verified = { WAYBILL_DATABASE_URL: await postgres.newDatabase(), WAYBILL_DATABASE_DURABLE: 'true' };
  expect(await makeHome({ env: verified }).json(['account', 'create', '--label', 'payer'])).toMatchObject({
    label: 'payer',
  });
});
