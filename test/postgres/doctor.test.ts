import { expect, test } from 'vitest';
import { clockAhead } from '../support/clock-ahead.js';
import { makeHome } from '../support/home.js';
import { usePostgres } from './server.js';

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
