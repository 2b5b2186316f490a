import { parseEther } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { RECENT_BLOCKS } from '../../src/core/chain-view.js';
import { startProvider } from '../support/faults/provider.js';
import { on, rpcError, SEND } from '../support/faults/proxy.js';
import { PAID, SEPOLIA, startFaultyWorld, startOtherHistory } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';
import { SIGNED } from '../support/operator/office.js';
import { initOperator } from '../support/set-up.js';
import { startTokenWorld, WITHOUT_SIMULATION } from '../support/token-world.js';
import { placeContract } from '../support/tokens.js';
import { approvalOf, startWorld } from '../support/world.js';

const failing = (code, message) => (id) => ({ jsonrpc: '2.0', id, error: { code, message } });
const nope = failing(31, 'not on this plan');

describe('a batch that is too large', () => {
  test.each([
    ['an error for each call', 3, (calls) => ({ status: 500, body: calls.map(({ id }) => nope(id)) })],
    ['one error', 3, () => ({ body: nope(null) })],
    [
      'a missing method',
      1,
      (calls) => ({ body: calls.map(({ id }) => failing(-32601, 'Method not found')(id)) }),
    ],
    ['a page', 2, () => ({ status: 413, body: '<html>Too large</html>' })],
    ['a rate limit', 3, () => ({ status: 429 })],
    ['a closed connection', 1, () => 'hang up'],
    ['answers to the first few', 3, async (calls, forward) => ({ body: await forward(calls.slice(0, 3)) })],
    [
      'errors for the last few',
      3,
      async (calls, forward) => ({
        body: [...(await forward(calls.slice(0, 3))), ...calls.slice(3).map(({ id }) => nope(id))],
      }),
    ],
  ])('and gets %s is split, and the size is remembered', async (_what, most, reply) => {
    let provider = null;
    const { agent, chain, recipient } = await startWorld({
      async via({ url }) {
        provider = await startProvider(url, (calls, _headers, forward) =>
          calls.length > most ? reply(calls, forward) : undefined,
        );
        return provider.url;
      },
    });

    for (const key of ['first', 'second'])
      expect(await agent.send(key, { waitSeconds: 25 })).toMatchObject(PAID);
    provider.batches.length = 0;
    expect(await agent.send('third', { waitSeconds: 25 })).toMatchObject(PAID);

    expect(Math.max(...provider.batches)).toBeLessThanOrEqual(most);
    expect(await chain.balance(recipient)).toBe(parseEther('0.03'));
  });
});

describe('an error that passes', () => {
  const METHODS = ['eth_simulateV1', 'eth_estimateGas', 'eth_call', 'eth_getCode', 'eth_getTransactionCount'];

  test('once or twice, in any words, changes nothing', async () => {
    const { proxy, simulate, pay } = await startTokenWorld();

    for (const method of METHODS) {
      for (let left of [1, 2]) {
        const lift = proxy.use(
          on(method, (call, next) => (left-- > 0 ? rpcError(`upstream ${method} had a hiccup`) : next(call))),
        );
        const { preflight, policy } = await simulate(pay('1'));
        expect([preflight.simulationCompleteness, policy.decision], method).toEqual(['complete', 'allow']);
        lift();
      }
    }
  });

  test("is the node's for as long as it lasts, and the same key then pays", async () => {
    const { proxy, server, accountId, chain, simulate, execute, pay } = await startTokenWorld();
    await simulate(pay('1'));
    const input = { accountId, chain: chain.id, operation: pay('2'), idempotencyKey: 'invoice' };

    for (const method of METHODS.filter((each) => each !== 'eth_getCode')) {
      for (const error of [
        rpcError('come back tomorrow'),
        { error: { code: -32005, message: 'slow down' } },
      ]) {
        const lift = proxy.use(on(method, () => error));
        expect(await server.refusal('simulate_transaction', input), method).toMatchObject({
          code: 'chain_unreachable',
        });
        lift();
      }
    }

    expect(await execute(await server.call('simulate_transaction', input))).toMatchObject(PAID);
  });

  test('and was taken for a missing method leaves no request waiting for an operator', async () => {
    const { proxy, server, accountId, address, chain, execute, pay, home } = await startTokenWorld();
    const unnamed = await placeContract(chain, 'PlainToken');
    await unnamed.send('mint', address, 10n);
    const operation = pay('5', { asset: unnamed.address });
    const retry = () =>
      server.call('simulate_transaction', {
        accountId,
        chain: chain.id,
        operation,
        idempotencyKey: 'invoice',
      });
    const lift = proxy.use(WITHOUT_SIMULATION);
    const partial = await execute(await retry());
    expect(partial).toMatchObject({ waiting: { reason: 'operator' } });
    expect(await retry()).toMatchObject({ requestId: partial.requestId });

    lift();

    expect(await execute(await retry())).toMatchObject(PAID);
    expect(await server.refusal('execute_transaction', approvalOf(partial))).toMatchObject({
      code: 'simulation_expired',
    });
    expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, transactions: 1 });
  });
});

test('a verdict on the request, in any words, is not called an unreachable node', async () => {
  const { proxy, refusal, pay, token, server, accountId, chain } = await startTokenWorld();
  const judging = (method) =>
    proxy.use(
      on(method, (call, next) =>
        call.params[0].to === token.address ? rpcError('the interpreter gave up') : next(call),
      ),
    );

  judging('eth_estimateGas');
  expect(await refusal(pay('1'))).toMatchObject({
    code: 'simulation_failed',
    untrustedNodeText: 'the interpreter gave up',
  });
  judging('eth_call');
  expect(await server.refusal('get_balance', { accountId, chain: chain.id, asset: 'CASH' })).toMatchObject({
    code: 'unsupported_asset',
  });
});

test('a node whose estimates take no block is asked without one from then on', async () => {
  const { proxy, pay } = await startFaultyWorld();
  proxy.use(
    on('eth_estimateGas', (call, next) =>
      call.params.length > 1 ? rpcError('one argument, please') : next(call),
    ),
  );

  await pay('first');
  proxy.calls.length = 0;
  await pay('second');

  const estimates = proxy.calls.filter(({ method }) => method === 'eth_estimateGas');
  expect(new Set(estimates.map(({ params }) => params.length))).toEqual(new Set([1]));
});

describe('a node that has pruned', () => {
  const without =
    (...methods) =>
    (call, next) =>
      methods.includes(call.method) ? { result: null } : next(call);
  const INDEX = ['eth_getTransactionReceipt', 'eth_getTransactionByHash'];
  const blocksBelow = (height) =>
    on('eth_getBlockByNumber', (call, next) =>
      Number(call.params[0]) < height ? { error: { code: 4444, message: 'pruned' } } : next(call),
    );

  test("its first block, and then the lane's last, goes on serving the account", async () => {
    const { proxy, chain, pay, payments, until } = await startFaultyWorld({
      chainId: SEPOLIA,
      settings: 'final_depth = 1',
    });
    await until(await pay('before'), PAID);

    proxy.use(blocksBelow(1));
    await until(await pay('without the first'), PAID);
    await chain.mine(3);
    proxy.use(blocksBelow(Number(await chain.rpc('eth_blockNumber'))));
    await pay('without the last');

    expect(await payments()).toBe(3);
  });

  test("its first block is still told from another history, by the lane's last", async () => {
    const world = await startFaultyWorld({ chainId: SEPOLIA, settings: 'final_depth = 1' });
    const { proxy, pay, until, server, agent } = world;
    await until(await pay('before'), PAID);
    const other = await startOtherHistory(world);
    await other.mine(5);

    proxy.use(blocksBelow(1));
    proxy.target = other.url;

    expect(await server.refusal('simulate_transaction', agent.input('after'))).toMatchObject({
      code: 'history_mismatch',
    });
  });

  test('its receipts too settles an old payment of the coin, and reconcile says what it could not check', async () => {
    useBinary();
    const { proxy, chain, agent, server, newAgent, until, home } = await startFaultyWorld();
    const sent = await agent.send('invoice');
    await server.kill();
    await chain.mine(RECENT_BLOCKS + 2);
    proxy.use(without(...INDEX));
    const restoreReceipts = proxy.use(without('eth_getBlockReceipts'));
    const kinds = async (exit) =>
      (await home.json(['audit', 'reconcile'], { exit })).discrepancies.map(({ kind }) => kind);

    await until(sent, PAID, await newAgent());

    expect(await kinds(1)).toEqual(['unchecked']);
    restoreReceipts();
    expect(await kinds(0)).toEqual([]);
    proxy.use(without('eth_getBlockReceipts'));
    proxy.use(
      on('eth_getBlockByNumber', async (call, next) => ({
        result: { ...(await next(call)).result, transactions: [] },
      })),
    );
    expect(await kinds(1)).toEqual(['missing']);
  });

  test('its receipts does not prove a payment to an address that may have had code', async () => {
    useBinary();
    const { proxy, chain, agent, server, newAgent, until, recipient } = await startFaultyWorld();
    const sent = await agent.send('invoice');
    await server.kill();
    await chain.rpc('anvil_setNonce', recipient, '0x2');
    await chain.mine(RECENT_BLOCKS + 2);
    proxy.use(without(...INDEX, 'eth_getBlockReceipts'));

    await until(sent, { waiting: { reason: 'effect_unseen' } }, await newAgent());
  });

  test('nothing, and only fails to show receipts for a while, settles nothing meanwhile', async () => {
    useBinary();
    const { proxy, chain, agent, server, newAgent, until } = await startFaultyWorld();
    const sent = await agent.send('invoice');
    await server.kill();
    await chain.mine(RECENT_BLOCKS + 2);
    const lift = proxy.use((call, next) =>
      call.method.includes('Receipt') ? rpcError('no upstream') : next(call),
    );
    const later = await newAgent();

    await until(sent, { state: 'broadcast', waiting: { reason: 'receipt' } }, later);
    lift();

    await until(sent, { ...PAID, feePaid: expect.any(String) }, later);
  });

  test('the state that showed what a token did is no discrepancy, only unchecked', async () => {
    const { home, chain, proxy, address, send, pay, status } = await startTokenWorld();
    await initOperator(home);
    const silent = await placeContract(chain, 'SilentToken');
    await silent.send('setUp', 'ODD', 6);
    await silent.send('mint', address, 9_000_000n);
    const asked = await send(pay('5', { asset: silent.address }));
    await home.json(['requests', 'approve', asked.requestId], SIGNED);
    expect(await status(asked)).toMatchObject(PAID);
    const height = Number(await chain.rpc('eth_blockNumber'));
    await chain.mine(3);

    proxy.use((call, next) =>
      /eth_call|Count/.test(call.method) && Number(call.params[1]) <= height
        ? rpcError('missing trie node')
        : next(call),
    );

    expect(await home.json(['audit', 'reconcile'], { exit: 1 })).toMatchObject({
      discrepancies: [{ kind: 'unchecked' }],
    });
  });
});

test('doctor passes a URL only if a payment would work through it, and signs nothing', async () => {
  const { proxy, home, events } = await startFaultyWorld({ chainId: SEPOLIA });
  const nodes = async (exit) =>
    (await home.json(['doctor'], { exit })).findings.filter(({ check }) => check === 'node');
  expect(await nodes(0)).toMatchObject([{ status: 'ok' }]);

  for (const [method, cannot] of [
    [SEND, 'take a transaction'],
    ['eth_estimateGas', 'price a transaction'],
    ['eth_getTransactionReceipt', 'follow a transaction'],
  ]) {
    const barred = () => ({
      error: { code: -32602, message: `not on your plan (trace ${proxy.calls.length})` },
    });
    const lift = proxy.use(on(method, barred));
    expect(await nodes(1)).toMatchObject([{ status: 'failed', message: expect.stringContaining(cannot) }]);
    lift();
  }
  proxy.use(WITHOUT_SIMULATION);
  proxy.use((call, next) => (call.params[0] === 'finalized' ? rpcError('no such tag') : next(call)));

  expect(await nodes(0)).toMatchObject([
    { status: 'warning', hint: expect.stringContaining('final_depth') },
    { status: 'warning', message: expect.stringContaining('eth_simulateV1') },
  ]);
  expect(events()).not.toContain('Signed');
});
