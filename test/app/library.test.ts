import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEther } from 'viem/utils';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { createActor } from 'xstate';
import { createWaybill, JsonAccountStore, WalletAccountService, WaybillError } from '../../dist/index.js';
import { machines } from '../../src/index.js';
import { newAddress, startChain } from '../support/chain.js';
import { ADDRESSES, MNEMONIC } from '../support/hd-vector.js';
import { makeHome, newMasterKey } from '../support/home.js';
import { approvalOf, configFor } from '../support/world.js';

afterEach(() => vi.unstubAllEnvs());

/** The service reads this process's environment, which must not lead it to a real home. */
function isolatedHome() {
  const home = makeHome();
  for (const [name, value] of Object.entries(home.env)) vi.stubEnv(name, value);
  return home;
}

test('createWaybill pays once, replays, and shares its home with the CLI', async () => {
  const chain = await startChain();
  const home = makeHome({ config: configFor(chain.id, chain.url) });
  const waybill = await createWaybill({ home: home.path, masterKey: home.env.WAYBILL_MASTER_KEY, env: {} });
  onTestFinished(() => waybill.close());
  const { accountId, addresses } = await waybill.createWallet();
  await chain.fund(addresses.evm);
  const operation = { type: 'transfer', asset: 'native', to: newAddress(), amount: '0.25' };
  const payment = { accountId, chain: chain.id, operation, idempotencyKey: 'invoice-17' };
  const pay = async () =>
    waybill.executeTransaction({
      ...approvalOf(await waybill.simulateTransaction(payment)),
      waitSeconds: 45,
    });

  const [{ requestId }] = await Promise.all([pay(), pay()]);

  expect(await chain.balance(operation.to)).toBe(parseEther('0.25'));
  expect(await waybill.replay(requestId)).toMatchObject({ state: 'confirmed', askedBy: 'library' });
  expect(await waybill.verifyJournal()).toMatchObject({ ok: true, requests: 1 });
  expect((await home.json(['requests', 'show', requestId])).state).toBe('confirmed');
  const error = await waybill.simulateTransaction({ ...payment, maxFee: '1' }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(WaybillError);
  expect(error.code).toBe('idempotency_conflict');
});

test("mcp-wallet's library example lists the accounts that a server made", async () => {
  const home = isolatedHome();
  const walletFile = join(home.root, 'wallet.json');
  const server = await home.server({ env: { CRYPTO_MCP_WALLET_FILE: walletFile } });
  const { next: _next, ...account } = await server.call('create_wallet', { label: 'primary' });

  const service = new WalletAccountService(new JsonAccountStore(walletFile), home.env.WAYBILL_MASTER_KEY);

  expect(await service.listAccounts()).toEqual([account]);
});

test('the account service creates, imports and deletes, and each store keeps to itself', async () => {
  const { root } = isolatedHome();
  const key = newMasterKey();
  const open = (name, masterKey) =>
    new WalletAccountService(new JsonAccountStore(join(root, name)), masterKey);
  const [first, second] = [open('first.json', key), open('second.json', Buffer.from(key, 'base64'))];

  const { account, mnemonic } = await first.createAccount('made');
  const imported = await first.importAccount('brought', MNEMONIC);
  expect(imported.addresses).toEqual(ADDRESSES);
  expect(await first.getAccount(imported.accountId)).toEqual(imported);
  expect((await second.importAccount('copy', mnemonic)).addresses).toEqual(account.addresses);
  await first.deleteAccount(account.accountId);

  expect(await first.listAccounts()).toEqual([imported]);
  expect(await second.listAccounts()).toMatchObject([{ label: 'copy' }]);
  await expect(open('first.json', newMasterKey()).listAccounts()).rejects.toMatchObject({
    code: 'wrong_master_key',
  });
  writeFileSync(join(root, 'old.json'), '{"accounts":[]}');
  await expect(open('old.json', key).listAccounts()).rejects.toMatchObject({ code: 'foreign_format' });
  expect(readFileSync(join(root, 'old.json'), 'utf8')).toBe('{"accounts":[]}');
});

test("the account service deletes an agent's wallet only once its key has been exported", async () => {
  const home = isolatedHome();
  const { accountId } = await (await home.server()).call('create_wallet');
  const service = new WalletAccountService(new JsonAccountStore(home.vaultFile), home.env.WAYBILL_MASTER_KEY);

  await expect(service.deleteAccount(accountId)).rejects.toMatchObject({
    code: 'account_in_use',
    hint: expect.stringContaining(`waybill account export ${accountId}`),
  });
  await home.json(['account', 'export', accountId]);
  await service.deleteAccount(accountId);

  expect(await service.listAccounts()).toEqual([]);
});

test('the exported machines run in XState as they are', () => {
  const intent = { outflows: [], expiresAt: '2030-01-01T00:05:00Z' };
  const input = { intent, digest: 'digest', verdict: { decision: 'allow' }, isSound: true, uses: 'account' };
  const actor = createActor(machines.transaction, { input }).start();

  actor.send({ type: 'Approved', digest: 'digest', approval: { by: 'caller' }, at: '2030-01-01T00:00:00Z' });

  expect(actor.getSnapshot().matches({ unsigned: 'approved' })).toBe(true);
  expect(Object.keys(machines)).toEqual([
    'transaction',
    'series',
    'plan',
    'manual',
    'service',
    'purchase',
    'signature',
    'payout',
    'change',
  ]);
});
