import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findOldFiles } from '../../../src/features/gno/import/old-files.js';
import { readOldKey, readOldSession } from '../../../src/features/gno/import/old-secrets.js';
import { filesUnder } from '../../support/evidence.js';
import { tempFolder } from '../../support/folders.js';
import { gnomcpFiles, writeFileAt } from '../../support/gno/old-files.js';

const mnemonic = `${'abandon '.repeat(23)}art`;
const master = 'g1jg8mtutu9khhfwc4nxmuhcpftf0pajdhfvsqf5';
const profile = 'testnet';

test("gnomcp's keys are found in both layouts, beside its sessions, and nothing else is", () => {
  const userHome = tempFolder();
  expect(findOldFiles({ env: {}, userHome })).toEqual([]);
  const files = gnomcpFiles(userHome);
  const early = files.key({ profile: 'early', mnemonic, flat: true });
  const named = files.key({ profile, name: 'bob', mnemonic });
  const session = files.session({ profile, master });
  writeFileAt(`${named}.tmp`, '');
  writeFileAt(join(early, '..', '.DS_Store'), '');

  expect(findOldFiles({ env: {}, userHome })).toEqual([
    { kind: 'key', profile: 'early', name: 'default', path: early },
    { kind: 'key', profile, name: 'bob', path: named },
    { kind: 'session', profile, name: session.address, path: session.path },
  ]);
});

test("gnomcp's variables move the search, and its flag outranks them", () => {
  const [userHome, keys, sessions, flagged] = Array.from({ length: 4 }, tempFolder);
  gnomcpFiles(userHome).key({ profile, mnemonic });
  const key = gnomcpFiles(userHome, { keys }).key({ profile, mnemonic });
  const sessionIn = (folder) => gnomcpFiles(userHome, { sessions: folder }).session({ profile, master }).path;
  const [byVariable, byFlag] = [sessions, flagged].map(sessionIn);
  const env = { GNOMCP_AGENT_KEYS_PATH: keys, GNOMCP_SESSIONS_PATH: sessions };
  const found = (sessionsPath) => findOldFiles({ env, userHome, sessionsPath }).map(({ path }) => path);

  expect(found()).toEqual([key, byVariable]);
  expect(found(flagged)).toEqual([key, byFlag]);
});

test.each([undefined, 'pässword'])(
  'files written with the passphrase %s are read and left unchanged',
  async (passphrase) => {
    const userHome = tempFolder();
    const key = gnomcpFiles(userHome).key({ profile, mnemonic, passphrase });
    const session = gnomcpFiles(userHome).session({ profile, master, passphrase, state: 'pending' });
    const before = filesUnder(userHome);

    expect(await readOldKey(key, 'pässword')).toBe(mnemonic);
    expect(await readOldSession(session.path, 'pässword')).toMatchObject({
      seed: Uint8Array.from(session.seed),
      sessionAddress: session.address,
      masterAddress: master,
      state: 'pending',
      allowPaths: ['gno.land/r/demo/counter'],
    });
    expect(filesUnder(userHome)).toEqual(before);
  },
);

test('a missing or wrong passphrase is told apart from a damaged file, and no error quotes one', async () => {
  const files = gnomcpFiles(tempFolder());
  const locked = files.key({ profile, mnemonic, passphrase: 'right' });
  const session = (fields) => files.session({ profile, master, ...fields }).path;
  const failures = (...reads) => Promise.all(reads.map((read) => read.catch((error) => error)));

  const unopened = await failures(
    readOldKey(locked),
    readOldKey(locked, 'wrong'),
    readOldSession(session({ passphrase: 'right' })),
  );
  const damaged = await failures(
    readOldKey(`${locked}.missing`),
    readOldKey(writeFileAt(`${locked}.cut`, readFileSync(locked).subarray(0, 30)), 'right'),
    readOldKey(writeFileAt(`${locked}.bare`, mnemonic)),
    readOldKey(files.key({ profile, name: 'typo', mnemonic: `${mnemonic} abandon` })),
    readOldSession(locked),
    readOldSession(session({ version: 2 })),
    readOldSession(session({ session_address: master })),
    readOldSession(session({ privkey: 'AAAA' })),
  );

  expect(unopened.map(({ code }) => code)).toEqual(Array(3).fill('wrong_passphrase'));
  expect(damaged.map(({ code }) => code)).toEqual(Array(8).fill('import_failed'));
  expect(JSON.stringify([unopened, damaged])).not.toContain('abandon');
});
