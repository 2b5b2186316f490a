import { readFileSync, rmSync } from 'node:fs';
import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { filesUnder } from '../support/evidence.js';
import { FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { readLines, writeLines } from '../support/operator/journal-file.js';
import { SIGNED, startOffice, typing } from '../support/operator/office.js';

const REPAIR = ['journal', 'repair'];

function spoilLine({ journalFile }, seq) {
  const lines = readLines(journalFile);
  writeLines(journalFile, lines.with(seq - 1, lines[seq - 1].slice(0, 60)));
  return readFileSync(journalFile, 'utf8');
}

test('a repair keeps the damaged file, says what was lost, and lets no lost key pay again', async () => {
  const { home, server, agent, pay, newAgent, received } = await startOffice();
  const kept = await pay('kept');
  await agent.simulate('begun');
  const soundLines = home.entries().length;
  const [begun, lost] = [await pay('begun'), await pay('lost "ü"')];
  await server.close();
  const total = home.entries().length;
  const damaged = spoilLine(home, soundLines + 1);

  const damage = { code: 'journal_damaged', line: soundLines + 1 };
  expect(await home.refusal(['journal', 'verify'])).toMatchObject(damage);
  expect(await home.refusal(['account', 'create'])).toMatchObject(damage);
  const loss = {
    linesKept: soundLines,
    linesLost: total - soundLines,
    events: { Signed: 2 },
    requests: [
      { requestId: begun.requestId, transactionIds: [begun.transactionId] },
      { requestId: lost.requestId, idempotencyKey: 'lost "ü"', transactionIds: [lost.transactionId] },
    ],
  };
  expect(await home.json([...REPAIR, '--dry-run'])).toMatchObject({ repaired: false, ...loss });
  expect(await home.refusal(REPAIR, typing('not the passphrase'))).toMatchObject({
    code: 'wrong_passphrase',
  });
  expect(readFileSync(home.journalFile, 'utf8')).toBe(damaged);

  const repair = await home.json(REPAIR, SIGNED);

  expect(repair).toMatchObject({ repaired: true, ...loss });
  expect(readFileSync(repair.damagedFile, 'utf8')).toBe(damaged);
  expect(await home.refusal(['unfreeze'], SIGNED)).toMatchObject({ code: 'not_reconciled' });
  await home.json(['account', 'sync'], SIGNED);
  await home.json(['unfreeze'], SIGNED);
  const after = await newAgent();
  expect(await after.send('kept')).toMatchObject({ transactionId: kept.transactionId });
  for (const key of ['begun', 'lost "ü"'])
    await expect(after.send(key)).rejects.toThrow(/idempotency_key_retired/);
  expect(await after.send('new', { amount: '0.02', waitSeconds: 25 })).toMatchObject({
    state: 'confirmed',
    nonce: 3,
  });
  expect(await received()).toBe(parseEther('0.05'));
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ ok: true, checked: 2, adopted: 2 });
});

test('a sound journal is not repaired', async () => {
  const home = fixtureHome();
  const before = filesUnder(home.root);

  expect(await home.json(REPAIR, SIGNED)).toEqual({ repaired: false });
  expect(filesUnder(home.root)).toEqual(before);
});

test.for([
  ['damaged in its first line', (home) => spoilLine(home, 1)],
  ['lost for good', (home) => rmSync(home.journalFile)],
])('a journal %s begins again frozen, with its accounts and its operator', async ([_how, spoil]) => {
  const home = fixtureHome();
  spoil(home);

  await home.json([...REPAIR, '--recovery-code'], typing(FIXTURE.recoveryCode));

  expect((await home.json(['account', 'list'])).accounts).toHaveLength(FIXTURE.accounts.length);
  expect(await home.json(['replay'])).toMatchObject({
    freeze: { cause: 'repaired' },
    operators: { treasurer: expect.any(String) },
  });
});
