import {
  appendFileSync,
  copyFileSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeHome } from '../support/home.js';
import { limits, PASSPHRASE, SIGNED, startOffice, typing } from '../support/operator/office.js';

test("a shell without the server's settings neither freezes an empty home nor deletes an only key", async () => {
  const home = makeHome();
  const plainShell = { env: { WAYBILL_HOME: undefined } };
  expect(await home.refusal(['freeze'], plainShell)).toMatchObject({ code: 'journal_missing' });
  expect(readdirSync(home.root)).toEqual([]);

  const { accountId } = await (await home.server()).call('create_wallet');
  expect(await home.refusal(['account', 'delete', accountId])).toMatchObject({ code: 'account_in_use' });

  await home.json(['account', 'export', accountId]);
  expect(await home.json(['account', 'delete', accountId])).toMatchObject({ deleted: true });
});

test('no server starts on a copy of the journal, and a journal that was moved is followed', async () => {
  const home = makeHome();
  await home.json(['account', 'create']);
  const elsewhere = { env: { CRYPTO_MCP_TRANSFER_FILE: join(home.root, 'copy.jsonl') } };
  copyFileSync(home.journalFile, elsewhere.env.CRYPTO_MCP_TRANSFER_FILE);
  expect(await home.refusal(['mcp'], elsewhere)).toMatchObject({ code: 'journal_mismatch' });

  renameSync(home.journalFile, `${home.journalFile}.old`);
  expect((await home.json(['account', 'list'], elsewhere)).accounts).toHaveLength(1);
  renameSync(`${home.journalFile}.old`, home.journalFile);
  expect(await home.refusal(['mcp'])).toMatchObject({ code: 'journal_mismatch' });
});

test('under an operator a cancelled payment keeps its share of the day, since its ending may be staged', async () => {
  const { agent, chain, server, home } = await startOffice({ policy: limits({ perDay: '0.1' }) });
  await chain.automine(false);
  const { requestId } = await agent.send('first', { amount: '0.1' });
  await server.call('cancel_transaction', { requestId });
  await chain.mine();
  expect(await agent.status({ requestId }, 45)).toMatchObject({ state: 'cancelled' });

  expect(await server.refusal('simulate_transaction', agent.input('second'))).toMatchObject({
    rule: 'assets.native.per_day',
  });
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true });
});

test('a repair that waited for its passphrase does not undo one that finished meanwhile', async () => {
  const { home, server } = await startOffice();
  await server.close();
  appendFileSync(home.journalFile, 'garbage\n');
  const slow = home.start(['journal', 'repair', '--json'], { stdin: null });
  await expect.poll(() => slow.output.stderr).toContain('is not JSON');
  await home.json(['journal', 'repair'], SIGNED);
  await home.json(['unfreeze'], SIGNED);
  const mended = readFileSync(home.journalFile, 'utf8');

  slow.child.stdin.end(`${PASSPHRASE}\n`);

  expect(await slow.done).toMatchObject({ code: 1, stderr: expect.stringContaining('journal_mismatch') });
  expect(readFileSync(home.journalFile, 'utf8')).toBe(mended);
});

test('a repair that loses a recovery and a new code leaves the old code able to recover', async () => {
  const home = makeHome();
  const { recoveryCode } = await home.json(['operator', 'init'], SIGNED);
  const kept = home.entries().length;
  await home.json(['operator', 'recover'], typing(recoveryCode, 'second passphrase'));
  await home.json(['operator', 'new-code'], typing('second passphrase'));
  writeFileSync(
    home.journalFile,
    readFileSync(home.journalFile, 'utf8').split('\n').with(kept, 'garbage').join('\n'),
  );

  await home.json(['journal', 'repair', '--recovery-code'], typing(recoveryCode));
  await home.json(['operator', 'recover'], typing(recoveryCode, 'third passphrase'));

  expect(await home.json(['unfreeze'], typing('third passphrase'))).toEqual({ frozen: false });
});

test('a restore beside a vault that outlived its journal brings back the key of an account deleted since', async () => {
  const home = makeHome();
  const { accountId, mnemonic } = await home.json(['account', 'create']);
  await home.json(['backup', 'create', 'before.backup']);
  await home.json(['account', 'delete', accountId]);
  rmSync(home.journalFile);

  await home.json(['backup', 'restore', 'before.backup']);

  expect(await home.json(['account', 'export', accountId])).toMatchObject({ mnemonic });
});
