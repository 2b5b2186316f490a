import { generatePrivateKey, mnemonicToAccount, privateKeyToAddress } from 'viem/accounts';
import { expect, test } from 'vitest';
import { filesUnder } from '../../support/evidence.js';
import { ADDRESSES, MNEMONIC } from '../../support/hd-vector.js';
import { makeHome } from '../../support/home.js';
import { startWorld } from '../../support/world.js';

const IMPORT = ['account', 'import'];

test('create prints the mnemonic once, and list and show never do', async () => {
  const home = makeHome();

  const created = await home.run(['account', 'create', '--label', 'primary']);

  const mnemonic = created.stdout.trim().split('\n').at(-1);
  const [account] = (await home.json(['account', 'list'])).accounts;
  expect(account).toMatchObject({
    label: 'primary',
    addresses: { evm: mnemonicToAccount(mnemonic).address },
  });
  const shown = await home.run(['account', 'show', account.accountId]);
  for (const address of Object.values(account.addresses)) expect(shown.stdout).toContain(address);
  expect(JSON.stringify([created, account, shown, filesUnder(home.root)]).split(mnemonic)).toHaveLength(2);
});

test('one mnemonic gives the published addresses of five chains, however it was pasted', async () => {
  const home = makeHome();
  const pasted = `\ufeff  ${MNEMONIC.toUpperCase().replace(' ', '\r\n').replace(' ', '\t\u00a0 ')} \r\n`;

  const { accountId, addresses } = await home.json(IMPORT, { stdin: pasted });

  expect(addresses).toEqual(ADDRESSES);
  expect(await home.refusal(IMPORT, { stdin: MNEMONIC })).toMatchObject({
    code: 'account_exists',
    accountId,
  });
  expect((await home.run(['account', 'export', accountId])).stdout).toBe(`${MNEMONIC}\n`);
});

test('an imported private key pays, and is exported as it came', async () => {
  const { home, chain, agent } = await startWorld();
  const privateKey = generatePrivateKey();

  const { accountId, addresses } = await home.json(IMPORT, { stdin: `${privateKey.slice(2)}\n` });

  expect(addresses).toEqual({ evm: privateKeyToAddress(privateKey) });
  await chain.fund(addresses.evm, '1.5');
  expect((await home.run(['balance', '--account', accountId])).stdout).toBe('1.5 ETH\n');
  expect(await home.refusal(['balance'])).toMatchObject({ message: expect.stringContaining('--account') });
  expect((await agent.send('invoice-17', { accountId, waitSeconds: 45 })).state).toBe('confirmed');
  expect(await home.json(['account', 'export', accountId])).toMatchObject({ privateKey });
});

test("an agent's wallet is backed up by an export, which is journalled", async () => {
  const home = makeHome();
  const { accountId, addresses } = await (await home.server()).call('create_wallet');

  const { stdout } = await home.run(['account', 'export', accountId]);

  expect((await makeHome().json(IMPORT, { stdin: stdout })).addresses).toEqual(addresses);
  expect(home.entries().at(-1)).toMatchObject({
    actor: { kind: 'cli', name: 'tester' },
    event: { type: 'AccountExported', accountId },
  });
});

test('whatever shows the addresses says which of them Waybill can pay from', async () => {
  const home = makeHome();
  const server = await home.server();
  const created = await server.call('create_wallet');
  const { accountId } = created;

  const advised = [
    created,
    await server.call('get_account', { accountId }),
    await server.call('get_addresses', { accountId }),
  ];
  const listed = [await server.call('list_accounts'), await home.json(['account', 'list'])];

  for (const { next } of advised) expect(next).toContain('Fund only the evm address');
  for (const { canPayFrom } of [...advised, ...listed.flatMap(({ accounts }) => accounts)])
    expect(canPayFrom).toEqual(['evm']);
  for (const args of [['account', 'show', accountId], ['account', 'create'], IMPORT]) {
    const { stdout } = await home.run(args, { stdin: MNEMONIC });
    expect(stdout.match(/^\w+(?=.*cannot pay from)/gm).sort()).toEqual(['bitcoin', 'gno', 'solana', 'tron']);
  }
});

test('a bad secret, or one given in the wrong place, is refused and not echoed', async () => {
  const home = makeHome();
  const key = generatePrivateKey();

  for (const [args, stdin, code] of [
    [IMPORT, MNEMONIC.replace('about', 'abandon'), 'invalid_secret'],
    [IMPORT, MNEMONIC.replace('about', 'abandoned'), 'invalid_secret'],
    [IMPORT, key.slice(0, -1), 'invalid_secret'],
    [[...IMPORT, ...MNEMONIC.split(' ')], '', 'invalid_arguments'],
    [[...IMPORT, `--private-key=${key}`], '', 'invalid_arguments'],
    [['account', key], '', 'invalid_arguments'],
  ]) {
    const error = await home.refusal(args, { stdin });
    expect(error).toMatchObject({ code, exit: 2 });
    expect(JSON.stringify(error)).not.toMatch(new RegExp(`abandon|${key.slice(2, 18)}`));
  }
});

test('delete refuses while there are funds, open requests or no other copy of the key, and then removes the key', async () => {
  const { home, chain, agent, server, accountId, address } = await startWorld();
  const remove = ['account', 'delete', accountId];
  const inUse = (why) => ({ code: 'account_in_use', message: expect.stringContaining(why), exit: 1 });
  const { requestId } = await agent.simulate('invoice-17');

  expect(await home.refusal(remove)).toMatchObject(inUse('funds'));
  await chain.fund(address, '0');
  expect(await home.refusal(remove)).toMatchObject(inUse('open request'));
  await server.call('cancel_transaction', { requestId });
  expect(await home.refusal(remove)).toMatchObject(inUse('only copy'));
  await home.json(['account', 'export', accountId]);
  expect(await home.json(remove)).toMatchObject({ accountId, deleted: true });

  expect((await server.call('list_accounts')).accounts).toEqual([]);
  expect(filesUnder(home.path)[home.vaultFile]).not.toContain(accountId);
});

test('delete refuses when it cannot see the funds, and --force deletes and cancels what is unsigned', async () => {
  const { home, chain, agent, accountId } = await startWorld();
  const remove = ['account', 'delete', accountId];
  const simulated = await agent.simulate('invoice-17');

  await chain.stop();
  expect((await home.refusal(remove)).code).toBe('chain_unreachable');
  home.configure('');
  expect((await home.refusal(remove)).code).toBe('account_in_use');
  await home.json([...remove, '--force']);

  expect((await agent.status(simulated)).state).toBe('cancelled');
  expect((await home.refusal(['account', 'export', accountId])).code).toBe('account_not_found');
});
