import {
  copyFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/core/limits.js';
import { filesUnder, modeOf } from '../support/evidence.js';
import { tempFolder } from '../support/folders.js';
import { makeHome, newMasterKey } from '../support/home.js';

const CREATE = ['account', 'create'];
const LIST = ['account', 'list'];
const NO_KEY = { WAYBILL_MASTER_KEY: undefined };

test('with no master key, one is generated outside the home, and never a second', async () => {
  const home = makeHome({ env: { ...NO_KEY, WAYBILL_MARKS_DIR: tempFolder() } });

  const { stderr } = await home.run(CREATE);

  const keyFile = /Generated a master key in (\S+\.key)/.exec(stderr)[1];
  expect(Object.keys(filesUnder(home.root)).filter((path) => !path.startsWith(home.path))).toEqual([keyFile]);
  expect([modeOf(dirname(keyFile)), modeOf(keyFile)]).toEqual(['700', '600']);
  expect((await home.json(LIST)).accounts).toHaveLength(1);

  const moved = join(home.root, 'moved.key');
  renameSync(keyFile, moved);
  const before = filesUnder(home.root);
  expect(await home.refusal(CREATE)).toMatchObject({ code: 'master_key_missing', exit: 4 });
  expect(filesUnder(home.root)).toEqual(before);
  expect((await home.json(LIST, { env: { WAYBILL_MASTER_KEY_FILE: moved } })).accounts).toHaveLength(1);
});

test('a wrong, malformed or missing master key opens nothing, changes nothing and is not echoed', async () => {
  const home = makeHome();
  await home.json(CREATE);
  const before = filesUnder(home.root);
  const wrong = newMasterKey();

  for (const [env, code, exit] of [
    [{ WAYBILL_MASTER_KEY: wrong }, 'wrong_master_key', 4],
    [{ WAYBILL_MASTER_KEY: wrong.slice(0, 30) }, 'master_key_invalid', 4],
    [{ WAYBILL_MASTER_KEY: '' }, 'master_key_invalid', 4],
    [NO_KEY, 'master_key_missing', 4],
    [{ ...NO_KEY, WAYBILL_MASTER_KEY_FILE: wrong }, 'master_key_missing', 4],
    [{ CRYPTO_MCP_MASTER_KEY: wrong }, 'invalid_config', 2],
  ]) {
    const error = await home.refusal(['mcp'], { env });
    expect(error).toMatchObject({ code, exit });
    expect(JSON.stringify(error)).not.toContain(wrong.slice(0, 30));
  }
  expect(filesUnder(home.root)).toEqual(before);
});

test('a key file saved with a BOM and CRLF holds the same key', async () => {
  const home = makeHome();
  const { accountId } = await home.json(CREATE);
  const file = join(home.root, 'master.key');
  writeFileSync(file, `\ufeff${home.env.WAYBILL_MASTER_KEY}\r\n`);

  const { accounts } = await home.json(LIST, { env: { ...NO_KEY, WAYBILL_MASTER_KEY_FILE: file } });

  expect(accounts).toMatchObject([{ accountId }]);
});

test('a vault serves one journal: not another, not a new one, and the journal takes no new vault', async () => {
  const home = makeHome();
  const other = makeHome({ env: { WAYBILL_MASTER_KEY: home.env.WAYBILL_MASTER_KEY } });
  await Promise.all([home.json(CREATE), other.json(CREATE)]);
  const vault = readFileSync(home.vaultFile, 'utf8');

  copyFileSync(other.journalFile, home.journalFile);
  expect((await home.refusal(['mcp'])).code).toBe('journal_mismatch');
  rmSync(home.journalFile);
  expect((await home.refusal(['mcp'])).code).toBe('journal_missing');
  expect(readFileSync(home.vaultFile, 'utf8')).toBe(vault);

  rmSync(other.vaultFile);
  expect((await other.refusal(CREATE)).code).toBe('vault_missing');
  expect(existsSync(other.vaultFile)).toBe(false);
});

test("one account's secret, moved under another's id, does not open", async () => {
  const home = makeHome();
  const [first, second] = [await home.json(CREATE), await home.json(CREATE)];
  const vault = JSON.parse(readFileSync(home.vaultFile, 'utf8'));
  const nameOf = ({ accountId }) => Object.keys(vault.secrets).find((name) => name.includes(accountId));
  vault.secrets[nameOf(first)] = vault.secrets[nameOf(second)];
  writeFileSync(home.vaultFile, JSON.stringify(vault));

  expect((await home.refusal(['account', 'export', first.accountId])).code).toBe('vault_damaged');
});

test.each([
  ['that Waybill makes', undefined],
  ['made by hand for config.toml', ''],
])('a home %s is private, and so are its files', async (_how, config) => {
  const home = makeHome({ config });

  await home.json(CREATE);

  const files = Object.keys(filesUnder(home.path)).filter((path) => !path.endsWith('config.toml'));
  expect(files).toEqual(expect.arrayContaining([home.journalFile, home.vaultFile]));
  expect([home.path, ...files].map(modeOf)).toEqual(['700', ...files.map(() => '600')]);
});

test('processes that start together on a new home share one vault and one generated key', async () => {
  const home = makeHome({ env: NO_KEY });

  await Promise.all([1, 2, 3].map(() => home.json(CREATE)));

  expect((await home.json(LIST)).accounts).toHaveLength(3);
  expect(Object.keys(filesUnder(home.root)).filter((path) => path.endsWith('.key'))).toHaveLength(1);
});

const tooLarge = (bytes) => ({ code: 'io_error', message: expect.stringContaining(`${bytes} bytes`) });

/** Brings the vault to an exact size, with a secret that nothing opens. */
function padVault({ vaultFile }, bytes) {
  const vault = JSON.parse(readFileSync(vaultFile, 'utf8'));
  const padded = (padding) =>
    `${JSON.stringify({ ...vault, secrets: { ...vault.secrets, padding } }, null, 2)}\n`;
  writeFileSync(vaultFile, padded('x'.repeat(bytes - padded('').length)));
}

test('an oversized vault is refused by its size, whichever command reads it', async () => {
  const home = makeHome();
  await home.json(CREATE);
  // Sparse, and too large for Node to read whole.
  truncateSync(home.vaultFile, 2 ** 33);

  for (const [args, env] of [
    [LIST],
    [LIST, { CRYPTO_MCP_WALLET_FILE: home.vaultFile }],
    [LIST, { CRYPTO_MCP_WALLET_FILE: '/dev/zero' }],
    [['journal', 'verify']],
    [['backup', 'create', 'home.backup']],
  ])
    expect(await home.refusal(args, { env })).toMatchObject(tooLarge(LIMITS.vaultBytes));
});

test("a backup's first line is not read to its end if it is too long", async () => {
  const home = makeHome();
  const file = join(home.root, 'home.backup');
  writeFileSync(file, '{"format":"waybill-backup","version":1,"vault":"');
  truncateSync(file, 2 ** 33);

  expect((await home.refusal(['backup', 'restore', file])).code).toBe('backup_damaged');
});

test('a vault at its limit opens, takes no write that would pass it, and can be made smaller', async () => {
  const home = makeHome();
  const { accountId } = await home.json(CREATE);
  padVault(home, LIMITS.vaultBytes);

  expect(await home.refusal(CREATE)).toMatchObject(tooLarge(LIMITS.vaultBytes));

  expect((await home.json(LIST)).accounts).toMatchObject([{ accountId }]);
  await home.json(['account', 'delete', accountId]);
  padVault(home, LIMITS.vaultBytes + 1);
  expect(await home.refusal(LIST)).toMatchObject(tooLarge(LIMITS.vaultBytes));
});

test('a backup is made only if a restore can read its vault', async () => {
  const home = makeHome();
  await home.json(CREATE);
  const file = join(home.root, 'home.backup');

  padVault(home, LIMITS.journalLineBytes + 1000);
  expect(await home.refusal(['backup', 'create', file])).toMatchObject(tooLarge(LIMITS.journalLineBytes));
  padVault(home, LIMITS.journalLineBytes - 1000);
  await home.json(['backup', 'create', file]);

  const other = makeHome({ env: { WAYBILL_MASTER_KEY: home.env.WAYBILL_MASTER_KEY } });
  expect(await other.json(['backup', 'restore', file])).toMatchObject({ accounts: 1 });
});
