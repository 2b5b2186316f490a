import { execSync } from 'node:child_process';
import { chmodSync, closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tryLock } from 'fs-native-extensions';
import { expect, test } from 'vitest';
import { startChain } from '../support/chain.js';
import { clockAhead } from '../support/clock-ahead.js';
import { makeGnoHome } from '../support/gno/world.js';
import { makeHome, newMasterKey } from '../support/home.js';
import { initOperator } from '../support/set-up.js';
import { configFor, startWorld } from '../support/world.js';

const failures = async (home, options) =>
  (await home.json(['doctor'], { exit: 1, ...options })).findings.filter(({ status }) => status === 'failed');

test('a home that does not exist is not made', async () => {
  const home = makeHome();
  const { code, stdout } = await home.run(['doctor']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^skipped +journal +There is no journal yet/m);
  expect(stdout).toMatch(/^warning +node +No node is configured.*\n +Fix: /m);
  expect(existsSync(home.path)).toBe(false);
});

test('each fault of a home is found by its own check', async () => {
  const { home, server, agent, chain } = await startWorld({
    top: 'lock_timeout_seconds = 0.2',
    policy: 'assets.native = { per_day = "1" }',
  });
  await chain.automine(false);
  const { requestId } = await agent.send('rent');
  await server.close();
  const journal = readFileSync(home.journalFile, 'utf8');

  const { findings } = await home.json(['doctor']);
  expect(findings.map(({ check, status }) => `${check} ${status}`)).toEqual(
    'settings file_modes storage master_key lock journal policy clock requests node'
      .split(' ')
      .map((check) => `${check} ok`),
  );

  expect(await failures(home, clockAhead(600))).toMatchObject([
    { check: 'requests', hint: expect.stringContaining(requestId) },
  ]);
  expect(await failures(home, clockAhead(-600))).toMatchObject([{ check: 'clock' }]);

  chmodSync(home.vaultFile, 0o644);
  const held = openSync(home.journalFile, 'a+');
  expect(tryLock(held)).toBe(true);
  const found = await failures(home, { env: { WAYBILL_MASTER_KEY: newMasterKey() } });
  expect(found).toMatchObject([
    { check: 'file_modes' },
    { code: 'wrong_master_key' },
    { code: 'lock_timeout' },
  ]);
  closeSync(held);
  execSync(found[0].hint);

  home.configure(configFor(chain.id, chain.url, { policy: 'assets.native = { per_day = "2" }' }));
  expect(await failures(home)).toMatchObject([{ check: 'policy', code: 'policy_looser' }]);
  expect(readFileSync(home.journalFile, 'utf8')).toBe(journal);

  home.configure('no such setting');
  rmSync(home.journalFile);
  expect(await failures(home)).toMatchObject([
    { check: 'settings' },
    { check: 'journal', code: 'journal_missing' },
  ]);
  writeFileSync(home.journalFile, journal.replace('payer', 'payee'), { mode: 0o600 });
  expect(await failures(home)).toMatchObject([
    { check: 'settings' },
    { check: 'journal', code: 'journal_damaged' },
  ]);
});

test('a policy that asks for an operator is a warning until the home has one', async () => {
  const chain = await startChain();
  const home = makeHome({
    config: configFor(chain.id, chain.url, { policy: 'assets.native = { ask_above = "0" }' }),
  });
  const policy = async () => (await home.json(['doctor'])).findings.filter(({ check }) => check === 'policy');
  const warned = {
    status: 'warning',
    message: expect.stringContaining(`assets.native.ask_above on ${chain.id}`),
    hint: expect.stringContaining('waybill operator init'),
  };

  expect(await policy()).toMatchObject([warned]);
  await home.json(['account', 'create']);
  expect(await policy()).toMatchObject([warned]);
  await initOperator(home);
  expect(await policy()).toMatchObject([{ status: 'ok' }]);
});

test('every node is asked by itself, and no URL is shown', async () => {
  const [right, wrong] = await Promise.all([startChain(), startChain({ chainId: 1337 })]);
  const { home } = await makeGnoHome({
    config: configFor(right.id, [right.url, `${wrong.url}/?key=SECRET-OF-THE-URL`]),
    profiles: { testnet: { 'chain-id': 'test6' } },
  });
  const { findings } = await home.json(['doctor'], { exit: 1 });
  expect(
    findings
      .filter(({ check }) => check === 'node')
      .map(({ message, code }) => [message.split(': ')[0], code]),
  ).toEqual([
    ['eip155:31337, URL 1', undefined],
    ['eip155:31337, URL 2', 'chain_id_mismatch'],
    ['gno:dev, profile local', undefined],
    ['gno:test6, profile testnet', 'chain_id_mismatch'],
  ]);
  expect(JSON.stringify(findings)).not.toContain('SECRET');
});

test('a misspelt variable is named, and its value is not', async () => {
  const { stdout } = await makeHome().run(['doctor'], {
    env: { WAYBILL_DATABSE_URL: 'postgres://u:hush@db' },
  });
  expect(stdout).toMatch(/warning +settings +WAYBILL_DATABSE_URL is set/);
  expect(stdout).not.toContain('hush');
});
