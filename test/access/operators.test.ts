import { expect, test } from 'vitest';
import { filesUnder } from '../support/evidence.js';
import { makeHome } from '../support/home.js';
import { bareMachine, FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { writeLines } from '../support/operator/journal-file.js';
import { PASSPHRASE, SIGNED, typing } from '../support/operator/office.js';

const OTHER = 'another long passphrase';
const WRONG_PASSPHRASE = { code: 'wrong_passphrase', exit: 4 };

const operatorsOf = async (home) => (await home.json(['operator', 'list'])).operators;

test('the first operator gets a recovery code once, and no file keeps it or the passphrase', async () => {
  const home = makeHome();
  expect(await home.refusal(['operator', 'init'], typing('short'))).toMatchObject({ exit: 2 });
  expect(await home.refusal(['operator', 'init'])).toMatchObject({ exit: 2 });

  const { name, publicKey, recoveryCode } = await home.json(['operator', 'init'], SIGNED);

  expect(recoveryCode).toMatch(/^([0-9A-F]{5}-){7}[0-9A-F]{5}$/);
  expect(await home.refusal(['operator', 'init', 'usurper'], typing(OTHER))).toMatchObject({
    code: 'operator_exists',
  });
  expect(await operatorsOf(home)).toEqual([{ name, publicKey }]);
  const stored = Object.values(filesUnder(home.root)).join().toLowerCase();
  for (const secret of [PASSPHRASE, recoveryCode, recoveryCode.replaceAll('-', '')])
    expect(stored).not.toContain(secret.toLowerCase());
});

test('operators are added and removed only by an operator, who needs a name once there are several', async () => {
  const home = fixtureHome();
  const add = ['operator', 'add', 'deputy'];
  const remove = ['operator', 'remove', 'treasurer'];
  expect(await home.refusal(add, typing(OTHER, OTHER))).toMatchObject(WRONG_PASSPHRASE);
  expect(await home.refusal(remove, SIGNED)).toMatchObject({ code: 'last_operator' });

  const deputy = await home.json(add, typing(PASSPHRASE, OTHER));

  expect(await home.refusal([...add, '--operator', 'deputy'])).toMatchObject({ code: 'operator_exists' });
  expect(await home.refusal(remove, SIGNED)).toMatchObject({
    hint: expect.stringContaining('treasurer, deputy'),
  });
  expect(await home.refusal([...remove, '--operator', 'deputy'], SIGNED)).toMatchObject(WRONG_PASSPHRASE);

  await home.json([...remove, '--operator', 'deputy'], typing(OTHER));

  expect(await operatorsOf(home)).toEqual([deputy]);
  expect(await home.refusal(['operator', 'new-code', '--operator', 'treasurer'], SIGNED)).toMatchObject({
    code: 'operator_not_found',
  });
  expect((await home.json(['journal', 'verify'])).operators).toEqual({ deputy: deputy.publicKey });
});

test('a new passphrase keeps the key, and opens it however its accents and line endings are typed', async () => {
  const home = fixtureHome();
  const before = await operatorsOf(home);
  const accented = 'crème brûlée à point';

  await home.json(['operator', 'passwd'], typing(PASSPHRASE, accented.normalize('NFC')));

  expect(await home.refusal(['operator', 'passwd'], typing(PASSPHRASE, OTHER))).toMatchObject(
    WRONG_PASSPHRASE,
  );
  await home.json(['operator', 'new-code'], { stdin: `\ufeff${accented.normalize('NFD')}\r\n` });
  expect(await operatorsOf(home)).toEqual(before);
});

test('the recovery code replaces a lost operator, and a new code retires the old', async () => {
  const home = fixtureHome();
  const recover = ['operator', 'recover'];
  const [lost] = await operatorsOf(home);
  const handCopied = FIXTURE.recoveryCode.toLowerCase().replaceAll('-', ' ');

  expect(await home.refusal([...recover, 'tresurer'], typing(handCopied, OTHER))).toMatchObject({
    code: 'operator_not_found',
  });

  const found = await home.json(recover, typing(handCopied, OTHER));

  expect(found.name).toBe(lost.name);
  expect(found.publicKey).not.toBe(lost.publicKey);
  expect(await home.refusal(['operator', 'new-code'], SIGNED)).toMatchObject(WRONG_PASSPHRASE);

  const { recoveryCode } = await home.json(['operator', 'new-code'], typing(OTHER));

  const retired = { code: 'wrong_recovery_code', exit: 4 };
  expect(await home.refusal(recover, typing(FIXTURE.recoveryCode, OTHER))).toMatchObject(retired);
  const { file } = await home.json(['backup', 'create', 'later.backup']);
  const [elsewhere, restore] = [bareMachine(), ['backup', 'restore', file]];
  expect(await elsewhere.refusal(restore, typing(FIXTURE.recoveryCode))).toMatchObject(retired);
  await elsewhere.json(restore, typing(recoveryCode));
  // What the lost key approved is still history.
  expect(await elsewhere.json(['journal', 'verify'])).toMatchObject({
    operatorApprovals: 1,
    operators: { treasurer: found.publicKey },
  });
});

test('a retired recovery code stays retired when the journal is cut back', async () => {
  const home = fixtureHome();
  await home.json(['operator', 'new-code'], SIGNED);

  writeLines(home.journalFile, FIXTURE.lines);

  expect(await home.refusal(['operator', 'recover'], typing(FIXTURE.recoveryCode, OTHER))).toMatchObject({
    code: 'wrong_recovery_code',
  });
  await home.json(['unfreeze', '--force'], SIGNED);
});
