import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { filesUnder, modeOf } from '../support/evidence.js';
import { makeHome } from '../support/home.js';
import { bareMachine, FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { mendHashes, readLines, writeLines } from '../support/operator/journal-file.js';
import { PASSPHRASE, SIGNED, startOffice, typing } from '../support/operator/office.js';
import { approvalOf, payer } from '../support/world.js';

const RESTORE = ['backup', 'restore', FIXTURE.backupFile];

test('a backup made while servers pay is a sound prefix of the journal, with no secret in clear', async () => {
  const office = await startOffice({ top: '# https://node.example/secret-api-key' });
  const { home, agent, accountId, recoveryCode, newAgent } = office;
  let paying = true;
  const loops = [agent, await newAgent()].map(async (each, server) => {
    for (let count = 0; paying; count++)
      await each.send(`${server}-${count}`, { amount: '0.0001', waitSeconds: 1 });
  });
  await expect.poll(office.events).toContain('Signed');

  const { file, length, hash } = await home.json(['backup', 'create', 'waybill.backup']).finally(() => {
    paying = false;
  });
  await Promise.all(loops);

  expect(readLines(file).slice(1)).toEqual(readLines(home.journalFile).slice(0, length));
  const elsewhere = makeHome({ env: { WAYBILL_MASTER_KEY: home.env.WAYBILL_MASTER_KEY } });
  expect(await elsewhere.json(['backup', 'restore', file])).toMatchObject({ length, accounts: 1 });
  expect(await elsewhere.json(['journal', 'verify', '--head', hash])).toMatchObject({
    expectedHeadLine: length,
  });
  const { mnemonic } = await elsewhere.json(['account', 'export', accountId], SIGNED);
  for (const secret of [mnemonic, PASSPHRASE, recoveryCode, home.env.WAYBILL_MASTER_KEY, 'secret-api-key'])
    expect(readFileSync(file, 'utf8')).not.toContain(secret);
  expect(modeOf(file)).toBe('600');
});

test('a machine with only the recovery code restores a backup, and pays nothing until it is reconciled', async () => {
  const office = await startOffice();
  const { home, chain, accountId, recipient, recoveryCode, pay, received } = office;
  const before = await pay('before');
  const straddling = await office.agent.simulate('straddling');
  const { file } = await home.json(['backup', 'create', 'waybill.backup']);
  const { transactionId } = await pay('straddling');
  await office.server.close();

  const machine = bareMachine();
  const { code, stderr } = await machine.run(['backup', 'restore', file], typing(recoveryCode));
  expect([code, stderr]).toEqual([0, expect.stringMatching(/Generated a master key[\s\S]*frozen/)]);
  expect([machine.path, machine.journalFile, machine.vaultFile].map(modeOf)).toEqual(['700', '600', '600']);

  const server = await machine.server();
  const agent = payer(server, accountId, chain.id, recipient);
  expect(await server.refusal('execute_transaction', approvalOf(straddling))).toMatchObject({
    code: 'frozen',
  });
  expect(await machine.refusal(['unfreeze'], SIGNED)).toMatchObject({ code: 'not_reconciled' });
  expect((await machine.json(['audit', 'reconcile'], { exit: 1 })).discrepancies).toMatchObject([
    { kind: 'unexplained_nonce', nonce: 1, transactionId },
  ]);

  await machine.json(['account', 'sync'], SIGNED);
  await machine.json(['unfreeze'], SIGNED);

  expect(await agent.send('before')).toMatchObject({ transactionId: before.transactionId });
  expect(await agent.send('straddling')).toMatchObject({ waiting: { reason: 'possible_duplicate' } });
  await machine.json(['requests', 'resolve', straddling.requestId, '--paid'], SIGNED);
  expect(await agent.send('straddling')).toMatchObject({ state: 'confirmed', transactionId });
  expect(await agent.send('after', { waitSeconds: 25 })).toMatchObject({ state: 'confirmed', nonce: 2 });
  expect(await received()).toBe(parseEther('0.03'));
});

test('neither making a backup nor restoring one overwrites a file', async () => {
  const [home, stranger] = [fixtureHome(), makeHome()];
  await stranger.json(['account', 'create']);
  rmSync(stranger.journalFile);
  const before = [home, stranger].map(({ root }) => filesUnder(root));
  const exists = { code: 'file_exists' };

  expect(await home.refusal(['backup', 'create', home.vaultFile])).toMatchObject(exists);
  expect(await home.refusal(RESTORE)).toMatchObject(exists);
  expect(await stranger.refusal(RESTORE, typing(FIXTURE.recoveryCode))).toMatchObject(exists);

  expect([home, stranger].map(({ root }) => filesUnder(root))).toEqual(before);
});

test('a home that lost only its journal gets it back, and keeps its config and its later accounts', async () => {
  const home = fixtureHome();
  const { accountId } = await home.json(['account', 'create']);
  home.configure('# edited since');
  rmSync(home.journalFile);

  const { code, stderr } = await home.run(RESTORE);

  expect([code, stderr]).toEqual([0, expect.stringContaining('config.toml was kept')]);
  expect(readFileSync(join(home.path, 'config.toml'), 'utf8')).toBe('# edited since');
  expect((await home.json(['account', 'list'])).accounts.map((each) => each.accountId)).toEqual([
    ...FIXTURE.accounts.map((each) => each.accountId),
    accountId,
  ]);
});

test('a backup that was altered or cut is refused, and leaves nothing behind', async () => {
  const machine = bareMachine();
  const file = join(machine.root, 'spoilt.backup');
  const [header, ...lines] = readLines(FIXTURE.backupFile);
  const withoutAnAccount = JSON.parse(header);
  const { secrets } = withoutAnAccount.vault;
  delete secrets[Object.keys(secrets).find((name) => name.includes(FIXTURE.accounts[0].accountId))];
  const spoilers = {
    'cut at a line': () => writeLines(file, [header, ...lines.slice(0, -2)]),
    'cut within a line': () => writeFileSync(file, readFileSync(FIXTURE.backupFile).subarray(0, -20)),
    'cut within its header': () => writeFileSync(file, header.slice(0, 500)),
    'with no journal': () => writeLines(file, [header]),
    'a line altered': () =>
      writeLines(file, [header, ...mendHashes(lines.map((line) => line.replace('drill', 'fraud')))]),
    'an account dropped': () => writeLines(file, [JSON.stringify(withoutAnAccount), ...lines]),
  };

  for (const [how, spoil] of Object.entries(spoilers)) {
    spoil();
    expect(
      await machine.refusal(['backup', 'restore', file], typing(FIXTURE.recoveryCode)),
      how,
    ).toMatchObject({
      code: 'backup_damaged',
    });
  }
  expect(await machine.refusal(RESTORE)).toMatchObject({ code: 'master_key_missing', exit: 4 });

  expect(Object.keys(filesUnder(machine.root))).toEqual([file]);
  expect(existsSync(machine.path)).toBe(false);
});
