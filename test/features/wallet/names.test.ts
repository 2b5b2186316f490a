import { expect, test } from 'vitest';
import { newAddress, startChain } from '../../support/chain.js';
import { makeHome } from '../../support/home.js';
import { openDesk } from '../../support/token-desk.js';
import { configFor, startWorld } from '../../support/world.js';

const WAIT = { waitSeconds: 25 };

test('an account is named by its id, label or address, and a chain by its id or name, or by nothing', async () => {
  const { server, home, accountId, address, chain } = await startWorld({ chainId: 84532 });
  const found = { accountId, chain: chain.id, balance: '10' };

  for (const [account, name] of [
    [accountId.toUpperCase(), 'eip155:84532'],
    ['Payer', 'Base Sepolia'],
    [address.toLowerCase(), 'base-sepolia'],
    [address, '84532'],
  ]) {
    expect(await server.call('get_balance', { accountId: account, chain: name })).toMatchObject(found);
    expect(await home.json(['balance', '--account', account, '--chain', name])).toMatchObject(found);
  }
  expect(await server.call('get_balance')).toMatchObject(found);
  expect(await server.call('get_addresses')).toMatchObject({ accountId });
  expect(await home.json(['account', 'show'])).toMatchObject({ accountId });
  expect((await server.refusal('get_balance', { chain: 'base' })).code).toBe('unsupported_chain');
  expect((await server.refusal('get_balance', { chain: 'mainnet' })).code).toBe('invalid_arguments');
  expect((await server.refusal('list_transactions', { accountId: 'nobody' })).code).toBe('account_not_found');
});

test('a label never takes the place of another account, and a retry outlasts a second account', async () => {
  const { server, agent, accountId, address, recipient } = await startWorld();
  const paid = await agent.pay('invoice', WAIT);
  for (const label of [accountId, address, 'PAYER']) await server.call('create_wallet', { label });

  for (const name of [accountId, address])
    expect(await server.call('get_account', { accountId: name })).toMatchObject({ accountId });
  expect(await server.refusal('get_account', { accountId: 'payer' })).toMatchObject({
    message: '2 accounts have that name.',
    hint: expect.stringContaining(accountId),
  });
  expect(await agent.pay('invoice')).toEqual(paid);
  const another = { to: recipient, amount: '1', asset: 'native', idempotencyKey: 'another' };
  expect((await server.refusal('pay', another)).message).toBe(
    'There are several accounts, so accountId is needed.',
  );
});

test("a connect token's account is implied, and it learns nothing of other accounts' names", async () => {
  const { server, home, accountId } = await startWorld();
  await server.call('create_wallet', { label: 'treasury' });
  const agent = await (await openDesk(home)).issue('agent', { accountId });

  expect(await agent.call('get_balance')).toMatchObject({ accountId });
  expect(await agent.call('get_balance', { accountId: 'payer' })).toMatchObject({ accountId });
  const refusal = await agent.refusal('get_balance', { accountId: 'treasury' });
  expect(refusal.code).toBe('token_forbidden');
  expect(await agent.refusal('get_balance', { accountId: 'nobody' })).toEqual(refusal);
});

test("the CLI takes the start of a request's id if no other has it, with or without the key", async () => {
  const { agent, home } = await startWorld();
  const settled = (await agent.pay('paid', WAIT)).requestId;
  const open = (await agent.simulate('open', { to: newAddress() })).requestId;
  const keyless = { env: { WAYBILL_MASTER_KEY: undefined } };

  for (const requestId of [settled, open]) {
    const start = requestId.slice(0, -4).toUpperCase();
    expect(await home.json(['requests', 'show', start])).toMatchObject({ requestId });
    expect(await home.json(['replay', start], keyless)).toMatchObject({ requestId });
  }
  expect((await home.refusal(['requests', 'cancel', open.slice(0, 4)])).hint).toContain(settled);
  expect((await home.refusal(['requests', 'cancel', open.slice(0, 3)])).code).toBe('request_not_found');
  const audited = await home.json(['audit', 'export', '--account', 'payer', '--chain', 'anvil'], keyless);
  expect(audited.requests).toHaveLength(2);
});

test("config.toml takes chains' names, once each", async () => {
  const { url } = await startChain({ chainId: 8453 });
  const config = configFor('base', url, { policy: 'assets.USDC = { per_day = "5" }' });

  expect((await makeHome({ config }).json(['policy', 'apply'])).chains).toHaveProperty(['eip155:8453']);
  const twice = await makeHome({ config: config + configFor('eip155:8453', url) }).refusal([
    'policy',
    'apply',
  ]);
  expect(twice).toMatchObject({
    code: 'invalid_config',
    message: expect.stringContaining('names eip155:8453 twice'),
  });
});
