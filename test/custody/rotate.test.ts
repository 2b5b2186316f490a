import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWaybill } from '../../src/index.js';
import { newMasterKey } from '../support/home.js';
import { bareMachine, FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { startOffice, typing } from '../support/operator/office.js';

const KILLER = ['--import', new URL('../support/operator/kill-at-file-operation.js', import.meta.url).href];

test('after a rotation only the new key opens the vault, and a running server and the recovery code still work', async () => {
  const { home, recoveryCode, pay } = await startOffice();
  const { code, stdout, stderr } = await home.run(['vault', 'rotate', '--json']);

  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain(readFileSync(JSON.parse(stdout).keyFile, 'utf8').trim());
  await pay('after-the-rotation');
  expect(await home.refusal(['account', 'list'])).toMatchObject({ code: 'wrong_master_key', exit: 4 });
  const generated = { env: { WAYBILL_MASTER_KEY: undefined } };
  const { file } = await home.json(['backup', 'create', 'rotated.backup'], generated);
  expect(await bareMachine().json(['backup', 'restore', file], typing(recoveryCode))).toMatchObject({
    accounts: 1,
  });
});

test('a new key that is not a key changes nothing', async () => {
  const home = fixtureHome();
  const vault = readFileSync(home.vaultFile);
  writeFileSync(join(home.root, 'next.key'), 'hunter2');

  expect(await home.refusal(['vault', 'rotate', '--new-key-file', 'next.key'])).toMatchObject({
    code: 'master_key_invalid',
  });
  expect(readFileSync(home.vaultFile)).toEqual(vault);
});

test('a rotation killed at any file operation leaves a whole home that exactly one of the two keys opens', async () => {
  const keys = { old: FIXTURE.masterKey, new: newMasterKey() };
  async function opens({ env }, masterKey) {
    const waybill = await createWaybill({ env, masterKey, watch: false, report() {} }).catch((error) => {
      expect(error.code).toBe('wrong_master_key');
    });
    if (!waybill) return false;
    expect((await waybill.listAccounts()).accounts).toHaveLength(FIXTURE.accounts.length);
    expect(await waybill.verifyJournal()).toMatchObject({ ok: true, requests: 11 });
    await waybill.close();
    return true;
  }

  const afterKills = [];
  for (let operation = 1; ; operation++) {
    const home = fixtureHome({ KILL_AT: `${operation}` });
    writeFileSync(join(home.root, 'next.key'), keys.new);
    const { code, signal } = await home.run(['vault', 'rotate', '--new-key-file', 'next.key'], {
      nodeArgs: KILLER,
    });
    const [byOld, byNew] = [await opens(home, keys.old), await opens(home, keys.new)];
    expect(byOld, `killed at operation ${operation}`).toBe(!byNew);
    if (signal === null) {
      expect([code, byNew]).toEqual([0, true]);
      break;
    }
    afterKills.push(byNew ? 'new' : 'old');
  }

  expect(afterKills.join()).toMatch(/^old(,old)+(,new)+$/);
});
