import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { formatEther, parseEther } from 'viem/utils';
import { beforeEach, expect, test } from 'vitest';
import { newAddress, startChain } from '../../support/chain.js';
import { makeHome } from '../../support/home.js';
import { useBinary } from '../../support/in-process.js';
import { initOperator } from '../../support/set-up.js';
import { approvalOf, configFor, payer, startWorld } from '../../support/world.js';

beforeEach(useBinary);

const WALLET_TOOLS = [
  'create_wallet',
  'list_accounts',
  'get_account',
  'get_addresses',
  'get_wallet_capabilities',
  'get_balance',
  'simulate_transaction',
  'execute_transaction',
  'get_transaction_status',
];

const aTime = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/);
const aHash = expect.stringMatching(/^0x[0-9a-f]{64}$/);
const digits = expect.stringMatching(/^\d+$/);

test("mcp-wallet's documented flow pays once, with its variables, arguments and result shapes", async () => {
  const node = await startChain({ chainId: 1 });
  const chain = 'eip155:1';
  const home = makeHome({
    env: {
      CRYPTO_MCP_ETHEREUM_RPC_URL: node.url,
      CRYPTO_MCP_ETHEREUM_CHAIN_ID: '1',
      CRYPTO_MCP_ETHEREUM_FEE_MODE: 'eip1559',
    },
  });
  const server = await home.server();

  const { next: _next, ...account } = await server.call('create_wallet', { label: 'primary-agent-wallet' });
  const { accountId, addresses } = account;
  expect(account).toEqual({
    accountId,
    label: 'primary-agent-wallet',
    createdAt: aTime,
    addresses,
    canPayFrom: ['evm'],
  });
  expect(Object.keys(addresses).sort()).toEqual(['bitcoin', 'evm', 'gno', 'solana', 'tron']);
  expect((await server.call('list_accounts')).accounts).toEqual([account]);
  expect(await server.call('get_account', { accountId })).toMatchObject(account);
  expect(await server.call('get_addresses', { accountId })).toMatchObject({ accountId, addresses });

  expect((await server.call('get_wallet_capabilities')).chains).toMatchObject([
    {
      chain,
      family: 'evm',
      assets: [
        { asset: 'native', decimals: 18 },
        ...['USDC', 'USDT', 'DAI', 'EURC'].map((assetName) => ({ assetName })),
      ],
      operations: WALLET_TOOLS.slice(5),
      transactionTypes: ['transfer', 'swap'],
      contractRecipients: false,
      preflight: { required: true, completeness: 'complete', executionRevalidation: true },
    },
  ]);

  const [from, to] = [addresses.evm, newAddress()];
  await node.fund(from, '1.25');
  expect(await server.call('get_balance', { accountId, chain, asset: 'native' })).toMatchObject({
    accountId,
    chain,
    asset: 'native',
    address: from,
    balance: '1.25',
    balanceBaseUnits: '1250000000000000000',
    decimals: 18,
  });

  const agent = payer(server, accountId, chain, to);
  const simulated = await agent.simulate('pay-invoice-001', { amount: '0.001', maxFee: '0.0002' });
  const { requestId, preflight } = simulated;
  const head = await node.rpc('eth_getBlockByNumber', 'latest', false);
  const coin = { asset: 'native', assetName: 'ETH' };
  const sum = { asset: 'native', amount: '0.001', amountBaseUnits: '1000000000000000' };
  const ceiling = BigInt(preflight.outflows[1].amountBaseUnits);
  const fee = { ...coin, amount: formatEther(ceiling), amountBaseUnits: `${ceiling}` };
  expect(simulated).toMatchObject({
    state: 'simulated',
    accountId,
    chain,
    operation: { type: 'transfer', to, ...sum },
    maxFeeBaseUnits: '200000000000000',
    createdAt: aTime,
    expiresAt: new Date(Date.parse(simulated.createdAt) + 5 * 60_000).toISOString(),
  });
  expect(preflight).toEqual({
    simulationId: requestId,
    intentDigest: expect.stringMatching(/^sha256:[0-9a-f]{64}$/),
    status: 'succeeded',
    simulatedAt: aTime,
    blockReference: `${Number(head.number)}`,
    blockHash: head.hash,
    blockTimestamp: `${Number(head.timestamp)}`,
    simulationCompleteness: 'complete',
    summary: `Send 0.001 native asset units from ${from} to ${to} on ${chain}. Maximum network fee: ${fee.amount} native asset units.`,
    outflows: [
      { kind: 'transfer', from, to, ...coin, ...sum, certainty: 'exact' },
      { kind: 'network_fee', from, to: 'network', ...fee, certainty: 'maximum' },
    ],
    warnings: [expect.stringContaining('no policy')],
    notes: [expect.stringContaining('new recipient')],
  });
  expect(await node.count(from, 'pending')).toBe(0);

  const executed = await agent.execute(simulated);
  expect(executed).toMatchObject({
    requestId,
    preflight,
    revalidatedAt: aTime,
    revalidationBlockReference: digits,
    revalidationBlockHash: aHash,
    revalidationBlockTimestamp: digits,
    transactionId: aHash,
  });

  const confirmed = await agent.status(simulated, 45);
  const receipt = await node.rpc('eth_getTransactionReceipt', executed.transactionId);
  expect(confirmed).toMatchObject({ state: 'confirmed', blockReference: `${Number(receipt.blockNumber)}` });
  expect(await node.balance(to)).toBe(parseEther('0.001'));
  const feePaid = parseEther('1.249') - (await node.balance(from));
  expect(confirmed.feePaidBaseUnits).toBe(`${feePaid}`);
  expect(feePaid).toBeLessThanOrEqual(ceiling);
  for (const { structuredContent } of server.results) expect(structuredContent.next).toMatch(/\w/);
});

test('three executions at once, and a retry of the whole payment, pay once', async () => {
  const { agent, chain, address, recipient, events } = await startWorld();
  const simulations = await Promise.all([1, 2, 3].map(() => agent.simulate('invoice-17')));

  const results = await Promise.all(simulations.map((simulated) => agent.execute(simulated, 45)));
  results.push(await agent.send('invoice-17'));

  const { requestId, transactionId } = results[0];
  expect(results).toMatchObject(Array(4).fill({ requestId, transactionId, state: 'confirmed' }));
  expect(events().filter((type) => type === 'Signed')).toHaveLength(1);
  expect(await chain.count(address, 'pending')).toBe(1);
  expect(await chain.balance(recipient)).toBe(parseEther('0.01'));
});

test('an abandoned simulation holds neither a nonce nor funds', async () => {
  const { agent } = await startWorld({ funds: '1' });
  const abandoned = await agent.simulate('preview', { amount: '0.9' });

  const paid = await agent.send('invoice-17', { amount: '0.9', waitSeconds: 45 });

  expect(paid).toMatchObject({ state: 'confirmed', nonce: 0 });
  expect((await agent.server.refusal('execute_transaction', approvalOf(abandoned))).code).toBe(
    'insufficient_funds',
  );
});

test('a request is found by its id, its key or its hash, also from another server', async () => {
  const world = await startWorld();
  const { requestId, transactionId } = await world.agent.send('invoice 17 ✓', { waitSeconds: 45 });
  const { server } = await world.newAgent();

  for (const ref of [
    { requestId },
    { idempotencyKey: 'invoice 17 ✓' },
    { transactionId },
    { transactionId: `0x${transactionId.slice(2).toUpperCase()}` },
  ]) {
    expect(await server.call('get_transaction_status', ref)).toMatchObject({ requestId, state: 'confirmed' });
  }
  for (const [ref, code] of [
    [{ idempotencyKey: 'invoice 18' }, 'request_not_found'],
    [{}, 'invalid_arguments'],
    [{ requestId, transactionId }, 'invalid_arguments'],
  ]) {
    expect((await server.refusal('get_transaction_status', ref)).code).toBe(code);
  }
});

test('execution returns once the bytes have left, and waitSeconds waits for the block within a bound', async () => {
  const { agent, server, chain, address } = await startWorld();
  await chain.automine(false);

  const sent = await agent.send('invoice-17');
  expect(sent).toMatchObject({ state: 'broadcast', final: false, waiting: { reason: 'block' } });
  expect(await chain.count(address, 'pending')).toBe(1);
  expect((await agent.status(sent, 0.2)).state).toBe('broadcast');
  const tooLong = { requestId: sent.requestId, waitSeconds: 3600 };
  expect((await server.refusal('get_transaction_status', tooLong)).code).toBe('invalid_arguments');

  const waits = [agent.status(sent, 45), agent.execute(sent, 45)];
  // Once a later call has been answered, the two waits have begun.
  await agent.status(sent, 0.2);
  await chain.mine();
  expect(await Promise.all(waits)).toMatchObject(Array(2).fill({ state: 'confirmed', final: true }));
});

test('a server that is told to stop while it watches a payment first answers the call that waits', async () => {
  const { agent, server, chain, home } = await startWorld();
  await chain.automine(false);
  const sent = await agent.send('invoice-17');
  // The library behind the watcher's lease listens for signals too.
  const isLease = (name) => name.endsWith('.lock') && statSync(join(home.path, name)).isDirectory();
  await expect.poll(() => readdirSync(home.path, { recursive: true }).some(isLease)).toBe(true);
  const waiting = agent.status(sent, 45);
  await agent.status(sent);

  process.kill(server.pid, 'SIGTERM');

  expect((await waiting).state).toBe('broadcast');
  await server.closed;
});

test("an operator replays an agent's payment with its memo, which stays off the chain", async () => {
  const { agent, home, chain } = await startWorld();
  const memo = 'March rent';
  const { requestId, transactionId } = await agent.send('invoice-17', { memo, waitSeconds: 45 });

  const story = await home.json(['replay', requestId], { env: { WAYBILL_MASTER_KEY: undefined } });

  expect(story).toMatchObject({ memo, askedBy: 'mcp:test-agent', state: 'confirmed', transactionId });
  const lines = home.entries().filter(({ request }) => request === requestId);
  expect(story.transitions).toMatchObject(lines.map(({ seq, time }) => ({ seq, time })));
  expect([...new Set(story.transitions.map(({ state }) => state))]).toEqual([
    'simulated',
    'approved',
    'signed',
    'broadcast',
    'confirmed',
  ]);
  expect((await home.run(['replay', requestId])).stdout).toMatch(/Z +mcp:test-agent +Signed +signed/);
  expect((await chain.rpc('eth_getTransactionByHash', transactionId)).input).toBe('0x');
});

test("the wallet toolset is mcp-wallet's nine tools, and the default list is portable and at most 10 KB", async () => {
  // With an operator, and a chain that has swaps, every kind of write is listed.
  const home = makeHome({ config: configFor('base', 'http://127.0.0.1:1') });
  await initOperator(home);
  const [wallet, all] = await Promise.all([
    home.server({ args: ['mcp', '--tools', 'wallet'] }),
    home.server(),
  ]);

  expect((await wallet.client.listTools()).tools.map(({ name }) => name)).toEqual(WALLET_TOOLS);
  await expect(wallet.attempt('list_transactions')).rejects.toMatchObject({ data: { code: 'unknown_tool' } });

  const list = await all.client.listTools();
  expect(Buffer.byteLength(JSON.stringify(list))).toBeLessThanOrEqual(10_000);
  // Each of these makes some client drop the tool.
  expect(JSON.stringify(list)).not.toMatch(/"(\$schema|\$ref|\$defs|oneOf|anyOf|allOf)"/);
  for (const { name, inputSchema, annotations } of list.tools) {
    expect(inputSchema, name).toMatchObject({ type: 'object' });
    expect(Object.keys(annotations), name).toHaveLength(4);
  }
});
