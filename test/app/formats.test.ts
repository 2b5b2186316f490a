import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { mnemonicToAccount } from 'viem/accounts';
import { expect, test } from 'vitest';
import { filesUnder } from '../support/evidence.js';
import { makeHome } from '../support/home.js';
import { bareMachine, FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { continued, journalSigner, readLines, writeLines } from '../support/operator/journal-file.js';
import { SIGNED, typing } from '../support/operator/office.js';

const CONFIG = readFileSync(join(dirname(FIXTURE.journalFile), 'config.toml'), 'utf8');

test('a home in the first format opens whole: its journal, requests, policy, keys and operator', async () => {
  const home = fixtureHome();
  home.configure(CONFIG);

  expect(await home.json(['journal', 'verify'])).toMatchObject({
    length: 56,
    hash: 'fa58fa227946cf0f6db8d63240fadcfff75f24df88d99cab61729836bf9bb644',
    requests: 11,
    transactions: 9,
    operatorApprovals: 1,
  });
  const { transactions } = await home.json(['requests', 'list']);
  expect(
    Object.fromEntries(transactions.map(({ idempotencyKey, state }) => [idempotencyKey, state])),
  ).toEqual(FIXTURE.states);
  // Its limits gain one on fees, in a line of the second format.
  expect(await home.json(['policy', 'apply'])).toMatchObject({ changed: true, loosened: [] });
  expect(readLines(home.journalFile).slice(0, -1)).toEqual(FIXTURE.lines);
  expect(home.entries().at(-1)).toMatchObject({ v: 2, event: { type: 'PolicyApplied' } });
  expect(await home.json(['journal', 'verify'])).toMatchObject({ length: 57 });
  for (const { accountId, addresses } of FIXTURE.accounts) {
    const { mnemonic } = await home.json(['account', 'export', accountId], SIGNED);
    expect(mnemonicToAccount(mnemonic).address).toBe(addresses.evm);
  }
});

test('a backup in the first format restores', async () => {
  const machine = bareMachine();

  await machine.json(['backup', 'restore', FIXTURE.backupFile], typing(FIXTURE.recoveryCode));

  expect(readLines(machine.journalFile).slice(0, -1)).toEqual(FIXTURE.lines);
  expect(readFileSync(join(machine.path, 'config.toml'), 'utf8')).toBe(CONFIG);
});

const edit = (file, from, to) => writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));

test.for([
  [
    'journal',
    ({ journalFile }) => writeLines(journalFile, [...FIXTURE.lines, '{"v":3,"unheard":"of"}']),
    [['mcp'], ['journal', 'verify'], ['journal', 'repair']],
  ],
  [
    'vault',
    ({ vaultFile }) => edit(vaultFile, '"version": 1', '"version": 2'),
    [['mcp'], ['vault', 'rotate']],
  ],
  ['config', (home) => home.configure('version = 2\nunheard = "of"'), [['mcp'], ['policy', 'apply']]],
  [
    'backup',
    ({ root, env }) => {
      env.WAYBILL_HOME = join(root, 'empty');
      writeFileSync(join(root, 'newer'), '{"format":"waybill-backup","version":2}\n');
    },
    [['backup', 'restore', 'newer']],
  ],
])('a %s in a newer format is refused, and left untouched', async ([_file, makeNewer, commands]) => {
  const home = fixtureHome();
  makeNewer(home);
  const before = filesUnder(home.root);

  for (const command of commands) {
    expect(await home.refusal(command), command.join(' ')).toMatchObject({
      code: 'newer_format',
      message: expect.stringMatching(
        /has format version (2, and this Waybill reads up to 1|3, and this Waybill reads up to 2)/,
      ),
      hint: expect.stringContaining('Upgrade'),
    });
  }
  expect(filesUnder(home.root)).toEqual(before);
});

const { event: opening } = FIXTURE.entry('paid');

test.for([
  ['an event', { event: { type: 'MoonLanded' } }],
  ['a field', { event: { type: 'Frozen', cause: 'asked', until: 'later' } }],
  [
    'a kind of write',
    {
      request: 'new',
      event: { ...opening, intent: { ...opening.intent, requestId: 'new', operation: { type: 'teleport' } } },
    },
  ],
])(
  'a signed line with %s that this version lacks is a newer format, and marks nothing',
  async ([_what, entry]) => {
    const home = fixtureHome();
    writeLines(home.journalFile, continued(FIXTURE.lines, await journalSigner(home), [entry]));
    const before = filesUnder(home.root);

    for (const command of [['mcp'], ['journal', 'verify'], ['journal', 'repair']])
      expect(await home.refusal(command), command.join(' ')).toMatchObject({ code: 'newer_format' });
    expect(filesUnder(home.root)).toEqual(before);
  },
);

test('keys that the first format stored with spaces find their requests, and doubtful endings advise no new key', async () => {
  const home = makeHome({ env: { WAYBILL_MASTER_KEY: FIXTURE.masterKey } });
  cpSync(join(dirname(FIXTURE.journalFile), '../odd-home'), home.path, { recursive: true });
  home.configure('');
  const server = await home.server();
  const status = (idempotencyKey) => server.call('get_transaction_status', { idempotencyKey });

  for (const [asked, stored] of [
    ['acme/1', 'acme/1'],
    ['acme/1 ', 'acme/1 '],
    [' acme/1', 'acme/1'],
    ['acme/2', ' acme/2 '],
    ['acme/2  ', ' acme/2 '],
  ])
    expect(await status(asked)).toMatchObject({ idempotencyKey: stored, state: 'confirmed' });
  for (const key of ['silent', 'retired'])
    expect((await status(key)).next).toContain('Do not pay again under any key');
});
