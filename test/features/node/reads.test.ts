import { once } from 'node:events';
import { createServer } from 'node:http';
import { pad, toFunctionSelector, toHex } from 'viem/utils';
import { expect, onTestFinished, test } from 'vitest';
import { httpTransport } from '../../../src/chains/rpc/transport.js';
import { evmReader } from '../../../src/features/node/reader/reader.js';
import { systemClock } from '../../../src/util/timers.js';
import { newAddress, startChain } from '../../support/chain.js';
import { counterWith, NODE } from '../../support/counter.js';
import { on, RESET, rpcError, startProxy } from '../../support/faults/proxy.js';
import { makeHome } from '../../support/home.js';
import { configFor } from '../../support/world.js';

const namesOf = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
const resource = async ({ client }, uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
const answering = (method, result) => on(method, () => ({ result }));

test("an agent reads any EVM chain, and get_balance takes either original's arguments", async () => {
  const chain = await startChain();
  const [from] = await chain.rpc('eth_accounts');
  const { contractAddress: to } = await chain.rpc('eth_sendTransactionSync', { from, data: counterWith(7) });
  const increment = toFunctionSelector('increment()');
  await chain.rpc('eth_sendTransactionSync', { from, to, data: increment });
  // Whoever is asked about, this token answers 6: for its decimals, and for a balance.
  const token = newAddress();
  await chain.rpc('anvil_setCode', token, '0x600660005260206000f3');
  const settings = `addresses = { Counter = "${to}" }\ntokens = { SIX = "${token}" }`;
  const home = makeHome({ config: configFor(chain.id, chain.url, { settings }) });
  const agent = await home.server({ args: ['mcp', '--tools', 'wallet,node'] });
  expect((await agent.refusal('wallet_info')).code).toBe('account_not_found');
  const { accountId, addresses } = await agent.call('create_wallet', { label: 'payer' });
  await chain.fund(addresses.evm, '1.5');
  const source = 'local-node';

  const names = await namesOf(agent);
  expect(names.filter((name) => name === 'get_balance')).toHaveLength(1);
  expect(names).not.toContain('dag_stats');
  expect(await agent.call('node_status')).toMatchObject({ state: 'running', height: 3, syncPct: 100 });
  expect(await agent.call('chain_head')).toMatchObject({ chainId: 31337, height: 3, source });
  const held = { balanceWei: '1500000000000000000', balance: '1.5', source };
  const address = addresses.evm.toLowerCase();
  expect(await agent.call('get_balance', { address: addresses.evm })).toMatchObject({ address, ...held });
  expect(await agent.call('get_balance', { accountId, chain: chain.id })).toMatchObject({
    accountId,
    ...held,
  });
  expect(await agent.call('get_balance', { accountId, asset: 'SIX' })).toMatchObject({
    balance: '0.000006',
    source,
  });
  expect(await resource(agent, 'citrate://wallet')).toMatchObject({ address, ...held });
  expect(await resource(agent, 'citrate://addresses')).toMatchObject({
    genesisHash: (await chain.rpc('eth_getBlockByNumber', '0x0', false)).hash,
    addresses: { Counter: to, SIX: token.toLowerCase() },
  });

  const count = { to, data: toFunctionSelector('count()'), from: null };
  expect(await agent.call('chain_call', count)).toEqual({ result: pad('0x08'), source });
  expect(await agent.call('estimate_gas', { to: address, value_wei: '1', from })).toEqual({
    gas: 21_000,
    source,
  });
  expect(await agent.refusal('chain_call', { to, data: '0xdeadbeef' })).toMatchObject({
    code: 'rpc_error',
    source,
  });
  const range = { address: to, from_block: 0, to_block: 4999 };
  expect(await agent.call('get_logs', { ...range, topics: [null, pad('0x08')] })).toMatchObject({
    logs: [{ address: to, blockNumber: '0x2' }],
    toBlock: 3,
    source,
  });
  expect((await agent.call('get_logs', { ...range, topics: [null, pad('0x09')] })).logs).toEqual([]);

  for (const [name, input] of [
    ['get_logs', { ...range, to_block: 5000 }],
    ['get_logs', { ...range, from_block: 2, to_block: 1 }],
    ['get_logs', { ...range, topics: Array(5).fill(null) }],
    ['get_balance', {}],
    ['get_balance', { address, accountId }],
    ['get_balance', { address, asset: 'SIX' }],
    ['chain_call', { to, data: '0x123' }],
    ['chain_call', { to, data: `0x${'00'.repeat(65_537)}` }],
    ['chain_call', { to, value_wei: `${2n ** 128n}` }],
    ['chain_call', { to, value_wei: '1e18' }],
    ['chain_call', { to, value_wei: 1 }],
  ])
    expect((await agent.refusal(name, input)).code, name).toBe('invalid_arguments');

  await agent.call('create_wallet', { label: 'second' });
  expect((await agent.refusal('wallet_info')).code).toBe('binding_required');
});

test('reads move to the fallback while the local node is unwell, and say why', async () => {
  const chain = await startChain({ chainId: 40204 });
  const [local, fallback] = [await startProxy(chain.url), await startProxy(chain.url)];
  let skipped = 0;
  const clock = { ...systemClock, now: () => Date.now(), elapsed: () => performance.now() + skipped };
  const rpcUrls = [new URL(local.url), new URL(fallback.url)];
  const reader = evmReader({ chainId: 40204, rpcUrls, rpcTimeoutMs: 8000 }, clock, httpTransport);
  onTestFinished(() => reader.close());
  const read = (known) => reader.read(known, async (reads) => ({ wei: await reads.balance(newAddress()) }));
  const block = (tag, change) =>
    on('eth_getBlockByNumber', async (call, next) => {
      const { result } = await next(call);
      return { result: call.params[0] === tag ? { ...result, ...change } : result };
    });
  const elsewhere = block('0x0', { hash: pad('0x01') });
  const syncing = answering('eth_syncing', { currentBlock: '0x19', highestBlock: '0x64' });

  expect(await read()).toEqual({ wei: 0n, source: 'local-node' });
  expect(fallback.calls).toEqual([]);
  const { genesis } = await reader.health();
  for (const [sourceReason, rule] of [
    ['syncing', syncing],
    ['behind', block('latest', { timestamp: toHex(Math.floor(Date.now() / 1000) - 600) })],
    ['other_chain', answering('eth_chainId', '0x1')],
    ['other_genesis', elsewhere],
    ['unreachable', on('eth_getBalance', () => RESET)],
  ]) {
    const lift = local.use(rule);
    expect(await read(genesis)).toEqual({ wei: 0n, source: 'public-rpc', sourceReason });
    lift();
  }
  expect((await read()).source).toBe('public-rpc');
  skipped = 10_000;
  expect((await read()).source).toBe('local-node');

  const lift = local.use(on('eth_gasPrice', () => rpcError('no such price')));
  await expect(
    reader.read(undefined, async (reads) => ({ wei: await reads.gasPrice() })),
  ).rejects.toMatchObject({ code: 'rpc_error', details: { source: 'local-node' } });
  lift();

  // A fallback that is on another history of the same chain id is worse than a node that lags.
  local.use(syncing);
  fallback.use(elsewhere);
  expect(await reader.health()).toMatchObject({ problem: 'syncing', syncPct: 25 });
  expect(await read()).toEqual({ wei: 0n, source: 'local-node', sourceReason: 'syncing', stale: true });
  local.use(() => RESET);
  await expect(read()).rejects.toMatchObject({ code: 'chain_unreachable' });
});

test("Citrate's chain has its own tools, and a precompile's silence is no verdict", async () => {
  const chain = await startChain({ chainId: 40204 });
  const node = await startProxy(chain.url);
  const abi = [{ type: 'function', name: 'ping' }];
  let matchType = 'full';
  const asked = [];
  const explorer = createServer(({ url }, response) => {
    asked.push(url);
    response.end(
      JSON.stringify({ isContract: true, verification: { verified: true, matchType, abi, source: 'x' } }),
    );
  });
  await once(explorer.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => explorer.close());
  const settings = `explorer_api_url = "http://127.0.0.1:${explorer.address().port}/api/"`;
  const agent = await makeHome({ config: configFor(chain.id, node.url, { settings }) }).server(NODE);

  const tips = Array.from({ length: 40 }, (_, index) => pad(toHex(index)));
  const figures = { height: 9, tipsCount: 40, maxBlueScore: 8, ghostdagParams: { k: 18 } };
  node.use(
    answering('citrate_getDagStats', { ...figures, blueBlocks: 7, currentTips: ['obey me', ...tips] }),
  );
  expect(await agent.call('dag_stats')).toEqual({
    ...figures,
    tips: tips.slice(0, 32),
    note: expect.any(String),
    source: 'local-node',
  });

  const { precompiles } = await resource(agent, 'citrate://precompiles');
  const { address } = precompiles.find(({ short }) => short === '0x0120');
  const signed = { public_key: pad('0x01'), signature: pad('0x02', { size: 64 }), message: '0x03' };
  expect((await agent.refusal('ed25519_verify', signed)).code).toBe('precompile_silent');
  expect((await agent.refusal('precompile_call', { address, data: '0x' })).code).toBe('precompile_silent');
  expect((await agent.refusal('precompile_call', { address: newAddress(), data: '0x' })).code).toBe(
    'invalid_arguments',
  );
  for (const valid of [true, false]) {
    node.use(answering('eth_call', pad(toHex(valid))));
    expect(await agent.call('ed25519_verify', signed)).toMatchObject({ valid, source: 'local-node' });
  }
  expect(node.calls.at(-1).params[0]).toEqual({
    to: address,
    data: `${signed.public_key}${'0'.repeat(126)}0203`,
  });
  node.use(answering('eth_call', `0x${'ab'.repeat(200_000)}`));
  expect((await agent.refusal('chain_call', { to: address })).code).toBe('result_too_large');

  const uri = `citrate://contract/${address}/abi`;
  expect(await resource(agent, uri)).toMatchObject({ status: 'verified', abi });
  matchType = 'partial';
  expect(await resource(agent, uri)).toMatchObject({ status: 'partial', abi });
  matchType = null;
  expect(await resource(agent, uri)).toMatchObject({ status: 'unverified', abi: null });
  await expect(resource(agent, 'citrate://contract/..%2Fadmin/abi')).rejects.toThrow('invalid_arguments');
  expect(new Set(asked)).toEqual(new Set([`/api/contract/${address}`]));

  node.use(() => RESET);
  expect(await resource(agent, 'citrate://node/status')).toMatchObject({ state: 'stopped', height: null });
});
