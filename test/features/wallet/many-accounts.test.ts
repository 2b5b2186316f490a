import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createWaybill, JsonAccountStore, WalletAccountService } from '../../../dist/index.js';
import { newHome } from '../../../src/app/product.js';
import { openSession } from '../../../src/app/session.js';
import { LIMITS } from '../../../src/core/limits.js';
import { FileStore } from '../../../src/journal/file-store.js';
import { systemClock } from '../../../src/util/timers.js';
import { newAddress } from '../../support/chain.js';
import { MNEMONIC } from '../../support/hd-vector.js';
import { makeHome } from '../../support/home.js';

const CREATE = ['account', 'create'];
const FULL = { code: 'too_many_requests' };

const idsOf = (accounts) => accounts.map(({ accountId }) => accountId);

const burst = (server, size) =>
  Promise.all(Array.from({ length: size }, () => server.attempt('create_wallet')));

/** Stores the accounts in one write, whatever the limit, and gives their ids. */
async function fill(home, count) {
  const { engine, actor, close } = await openSession(
    newHome(home.env, () => {}),
    { kind: 'cli' },
    'ignore',
  );
  const records = Array.from({ length: count }, () => ({
    accountId: randomUUID(),
    label: 'stored',
    addresses: { evm: newAddress() },
    origin: 'imported',
    shared: false,
  }));
  await engine.ledger.commit(actor, (tx) => {
    for (const account of records) tx.act({ type: 'AccountAdded', account });
  });
  await close();
  const vault = JSON.parse(readFileSync(home.vaultFile, 'utf8'));
  for (const record of records) {
    const name = `account:${record.accountId}`;
    const stored = { record, secret: { type: 'mnemonic', value: MNEMONIC } };
    vault.secrets[name] = engine.vault.seal(name, Buffer.from(JSON.stringify(stored)));
  }
  writeFileSync(home.vaultFile, JSON.stringify(vault));
  return idsOf(records);
}

async function libraryOf(home) {
  const waybill = await createWaybill({ env: home.env });
  onTestFinished(() => waybill.close());
  return waybill;
}

test('a burst of create_wallet gets its share, and others are served in the middle of it', async () => {
  const home = makeHome();
  const [looper, other] = await Promise.all([home.server(), home.server()]);

  const outcomes = burst(looper, LIMITS.walletsPerCaller + 20);
  await expect.poll(() => looper.results.some(({ isError }) => !isError)).toBe(true);
  const { accountId } = await other.call('create_wallet');

  const codes = (await outcomes).map(({ error }) => error?.code);
  expect(codes).toEqual(codes.map((_, index) => (index < LIMITS.walletsPerCaller ? undefined : FULL.code)));
  const ids = idsOf((await home.json(['account', 'list'])).accounts);
  expect(ids).toHaveLength(LIMITS.walletsPerCaller + 1);
  expect(ids.at(-1)).not.toBe(accountId);
  expect(await looper.refusal('create_wallet')).toMatchObject(FULL);
  await home.json(CREATE);
});

test("a burst that cannot get the lock fails together, and uses none of the caller's share", async () => {
  const home = makeHome({ config: 'lock_timeout_seconds = 3' });
  await home.json(CREATE);
  const server = await home.server();
  const store = new FileStore(home.journalFile, { clock: systemClock, lockTimeoutMs: 60_000, report() {} });
  onTestFinished(() => store.close());

  const outcomes = await store.withLock(() => burst(server, LIMITS.walletsPerCaller));

  expect(new Set(outcomes.map(({ error }) => error?.code))).toEqual(new Set(['lock_timeout']));
  expect(await server.call('create_wallet')).toHaveProperty('accountId');
});

test('a program has no share, and its burst of accounts is made whole', async () => {
  const home = makeHome();
  const waybill = await libraryOf(home);
  for (const [name, value] of Object.entries(home.env)) vi.stubEnv(name, value);
  const service = new WalletAccountService(new JsonAccountStore(home.vaultFile), home.env.WAYBILL_MASTER_KEY);
  const labels = Array.from({ length: 10 }, (_, index) => `${index}`);

  await Promise.all(labels.map((label) => service.createAccount(label)));
  await Promise.all(Array.from({ length: LIMITS.walletsPerCaller + 1 }, () => waybill.createWallet()));

  const accounts = await service.listAccounts();
  expect(accounts).toHaveLength(labels.length + LIMITS.walletsPerCaller + 1);
  expect(accounts.slice(0, labels.length).map(({ label }) => label)).toEqual(labels);
});

test('agents that race for the last place get one wallet, and the operator has room up to the limit', async () => {
  const home = makeHome();
  await fill(home, LIMITS.accounts - LIMITS.walletsPerCaller - 1);
  const servers = await Promise.all([home.server(), home.server()]);

  const outcomes = (await Promise.all(servers.map((server) => burst(server, 2)))).flat();

  expect(outcomes.flatMap(({ error }) => error ?? [])).toMatchObject([FULL, FULL, FULL]);
  await expect((await libraryOf(home)).createWallet()).rejects.toMatchObject(FULL);
  await fill(home, LIMITS.walletsPerCaller - 1);
  const { accountId } = await home.json(CREATE);
  expect(await home.refusal(CREATE)).toMatchObject(FULL);
  expect(await home.refusal(['account', 'import'], { stdin: MNEMONIC })).toMatchObject(FULL);
  await home.json(['account', 'delete', accountId]);
  await home.json(CREATE);
});

test('a home past the limit opens whole: in pages for an agent, and at once for the CLI and a program', async () => {
  const home = makeHome();
  const ids = await fill(home, 1500);
  const server = await home.server();

  const pages = [await server.call('list_accounts')];
  while (pages.at(-1).nextCursor)
    pages.push(await server.call('list_accounts', { cursor: pages.at(-1).nextCursor }));

  expect(pages.map(({ accounts }) => accounts.length)).toEqual(Array(15).fill(LIMITS.pageSize));
  expect(pages.flatMap(({ accounts }) => idsOf(accounts))).toEqual(ids);
  const listed = await home.json(['account', 'list']);
  expect([idsOf(listed.accounts), listed.nextCursor]).toEqual([ids, undefined]);
  expect(idsOf((await (await libraryOf(home)).listAccounts()).accounts)).toEqual(ids);
  expect(await home.json(['account', 'export', ids.at(-1)])).toMatchObject({ mnemonic: MNEMONIC });
  await home.json(['backup', 'create', `${home.root}/home.backup`]);
  const other = makeHome({ env: { WAYBILL_MASTER_KEY: home.env.WAYBILL_MASTER_KEY } });
  expect(await other.json(['backup', 'restore', `${home.root}/home.backup`])).toMatchObject({
    accounts: 1500,
  });
});

test('a deletion between two pages hides no account', async () => {
  const home = makeHome();
  const ids = await fill(home, 4);
  const server = await home.server();
  const { nextCursor: cursor } = await server.call('list_accounts', { limit: 2 });

  await home.json(['account', 'delete', ids[1]]);
  expect(idsOf((await server.call('list_accounts', { cursor })).accounts)).toEqual(ids.slice(2));

  await home.json(['account', 'delete', ids[2]]);
  expect(await server.refusal('list_accounts', { cursor })).toMatchObject({ code: 'invalid_arguments' });
});
