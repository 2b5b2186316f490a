import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeHome } from '../support/home.js';
import { bareMachine, FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { hashOf, mendHashes, readLines, writeLines } from '../support/operator/journal-file.js';
import { addPayments } from '../support/operator/payments.js';

const { lines, publicKey } = FIXTURE;
const hash = hashOf(lines.at(-1));

/** Someone on another machine who is handed a copy of the journal. */
function auditor() {
  const machine = bareMachine();
  const file = join(machine.root, 'copy.jsonl');
  const verify = (...more) => ['journal', 'verify', '--file', file, ...more];
  return { ...machine, file, verify };
}

/** Changes who is said to have written a line, which leaves it legal. */
const misattributed = (all, seq) =>
  all.with(seq - 1, all[seq - 1].replace(/"actor":\{"kind":"\w+"/, '"actor":{"kind":"library"'));

test('with the head that the operator kept, an auditor verifies a copy and needs no vault or key', async () => {
  const head = await fixtureHome({ WAYBILL_MASTER_KEY: undefined }).json(['journal', 'head']);
  expect(head).toEqual({ publicKey, length: lines.length, hash });
  const { file, verify, json, run, path } = auditor();
  writeLines(file, lines);

  expect(await json(verify('--key', head.publicKey, '--head', head.hash))).toMatchObject({
    ...head,
    ok: true,
    expectedHeadLine: lines.length,
  });
  expect(await run(verify('--head', hashOf(lines[9])))).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/expected head +is line 10/),
    stderr: expect.stringContaining('With no --key'),
  });
  expect(existsSync(path)).toBe(false);
});

test('--head exposes a journal that was cut short, and --key one that was written anew', async () => {
  const { file, verify, json, refusal } = auditor();
  writeLines(file, lines.slice(0, -1));
  expect(await json(verify('--key', publicKey))).toMatchObject({ ok: true });
  expect(await refusal(verify('--head', hash))).toMatchObject({
    code: 'journal_mismatch',
    message: expect.stringContaining('cut short'),
  });

  const other = makeHome();
  await other.json(['account', 'create']);
  writeLines(file, readLines(other.journalFile));
  expect(await refusal(verify('--key', publicKey))).toMatchObject({ code: 'journal_mismatch', line: 1 });
});

test('a copy saved with a byte order mark and CRLF endings has the same head', async () => {
  const { file, verify, json } = auditor();
  writeFileSync(file, `\ufeff${lines.join('\r\n')}\r\n`);

  expect(await json(verify('--key', publicKey, '--head', hash))).toMatchObject({ hash });
});

test('a copy that ends in half a line is read up to it, and says so', async () => {
  const { file, verify, run } = auditor();
  writeFileSync(file, readFileSync(FIXTURE.journalFile).subarray(0, -50));

  expect(await run(verify())).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(hashOf(lines.at(-2))),
    stderr: expect.stringContaining('unfinished line'),
  });
  expect((await run(['audit', 'spending', '--file', file])).stderr).toContain('unfinished line');
});

test('with no node, reconcile says that the chain was not checked and how to name one', async () => {
  const { file, run } = auditor();
  writeFileSync(file, `${lines.join('\n')}\n{`);

  const { code, stdout, stderr } = await run(['audit', 'reconcile', '--file', file]);

  expect(code).toBe(1);
  expect(stdout).toMatch(/^not checked {2}eip155:31337.*: 0 discrepancies.*Not checked.*eip155:31337/s);
  expect(stderr).toContain('config.toml:\n  [chains."eip155:31337"]\n  rpc_url = ');
  expect(stderr.match(/unfinished line of 1 byte,/g)).toHaveLength(1);
});

test.for([
  ['altered', misattributed(lines, 20), 20],
  ['altered, with the later hashes mended', mendHashes(misattributed(lines, 20)), 20],
  ['altered at the very end', misattributed(lines, lines.length), lines.length],
  ['dropped', lines.toSpliced(19, 1), 20],
  ['repeated', lines.toSpliced(19, 0, lines[18]), 20],
])('verify names a line that was %s', async ([_how, spoilt, line]) => {
  const { file, verify, refusal } = auditor();
  writeLines(file, spoilt);

  expect(await refusal(verify())).toMatchObject({ code: 'journal_damaged', line, exit: 1 });
});

test('verify finds the altered line deep in a long journal whose later hashes were mended', async () => {
  const home = fixtureHome();
  await addPayments(home, 500);
  const { file, verify, refusal } = auditor();
  writeLines(file, mendHashes(misattributed(readLines(home.journalFile), 1777)));

  expect(await refusal(verify())).toMatchObject({ code: 'journal_damaged', line: 1777 });
});
