import { parseEther, toHex } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { stuckAt } from '../support/faults/nodes.js';
import { on, rpcError, SEND } from '../support/faults/proxy.js';
import { PAID, SEPOLIA, startFaultyWorld, waitingFor } from '../support/faults/world.js';

const FINAL_AT_3 = { settings: 'final_depth = 3\nbump_after_blocks = 100' };
const PROVISIONAL = { state: 'broadcast', ...waitingFor('finality') };
const REVERTS = '0x60006000fd';

describe('a payment', () => {
  test('is confirmed at the configured depth, and final at the final depth', async () => {
    const { agent, chain, afterSomePasses } = await startFaultyWorld({
      settings: 'confirmations = 2\nfinal_depth = 4',
    });
    const sent = await agent.send('invoice');
    const afterABlock = () => chain.mine().then(() => afterSomePasses(sent));

    expect(await afterABlock()).toMatchObject({ state: 'broadcast', ...waitingFor('confirmations') });
    expect(await afterABlock()).toMatchObject({ state: 'confirmed', ...waitingFor('finality') });
    expect(await afterABlock()).toMatchObject({ state: 'confirmed', final: false });
    expect(await afterABlock()).toMatchObject(PAID);
  });

  test('on a real chain is final when the finalized tag reaches its block', async () => {
    const { chain, pay, afterSomePasses, until } = await startFaultyWorld({
      chainId: SEPOLIA,
      args: ['--slots-in-an-epoch', '2'],
    });
    const paid = await pay('invoice');

    await chain.mine(3);
    expect(await afterSomePasses(paid)).toMatchObject({ state: 'confirmed', ...waitingFor('finality') });
    await chain.mine();

    await until(paid, PAID);
  });

  test('is never final on a node with no finalized tag, and the status says what to set', async () => {
    const { chain, proxy, pay, afterSomePasses } = await startFaultyWorld({ chainId: SEPOLIA });
    proxy.use((call, next) => (call.params[0] === 'finalized' ? rpcError('invalid block tag') : next(call)));
    const paid = await pay('invoice');

    await chain.mine(70);

    expect(await afterSomePasses(paid)).toMatchObject({ state: 'confirmed', ...waitingFor('no_finality') });
  });
});

describe('a reorg', () => {
  test('that removes a confirmed payment takes it back to broadcast, and the same bytes land once', async () => {
    const { chain, proxy, pay, land, until, events, payments } = await startFaultyWorld(FINAL_AT_3);
    const paid = await pay('invoice');

    await chain.rpc('anvil_reorg', 1, []);

    expect(await until(paid, { state: 'broadcast' })).not.toHaveProperty('blockHash');
    expect(await payments()).toBe(0);
    expect((await land(paid)).blockHash).not.toBe(paid.blockHash);
    await chain.mine(2);
    await until(paid, { ...PAID, transactionId: paid.transactionId });
    expect(events(paid)).toContain('Reorged');
    expect(new Set(proxy.sent()).size).toBe(1);
    expect(await payments()).toBe(1);
  });

  test('that moves a payment to another block is followed there', async () => {
    const { chain, proxy, pay, until, payments } = await startFaultyWorld(FINAL_AT_3);
    const paid = await pay('invoice');
    await chain.mine();

    await chain.rpc('anvil_reorg', 2, [[proxy.sent()[0], 1]]);

    const blockReference = `${Number(paid.blockReference) + 1}`;
    await until(paid, { state: 'confirmed', final: false, blockReference });
    expect(await payments()).toBe(1);
  });

  test('to a shorter chain gets the payment sent again', async () => {
    const { chain, address, pay, land, payments } = await startFaultyWorld(FINAL_AT_3);
    const paid = await pay('invoice');

    await chain.rpc('anvil_rollback', 1);

    await expect.poll(() => chain.count(address, 'pending')).toBe(1);
    expect(await land(paid)).toMatchObject({ transactionId: paid.transactionId });
    expect(await payments()).toBe(1);
  });
});

describe('a receipt with status 0', () => {
  async function reverted() {
    const world = await startFaultyWorld(FINAL_AT_3);
    const { agent, chain, recipient, until } = world;
    const sent = await agent.send('invoice');
    await chain.rpc('anvil_setCode', recipient, REVERTS);
    await chain.mine();
    await until(sent, { ...PROVISIONAL, provisionalState: 'failed' });
    return { ...world, sent };
  }

  test('is failed only once final, with the fee that was paid', async () => {
    const { chain, home, address, sent, until } = await reverted();
    const status = ['transfer', 'status', sent.requestId, '--wait', '0'];
    await home.json(status, { exit: 5 });

    await chain.mine(2);

    const { feePaid } = await until(sent, { state: 'failed', final: true });
    expect(parseEther(feePaid)).toBe(parseEther('10') - (await chain.balance(address)));
    await home.json(status, { exit: 1 });
  });

  test('can still become a payment through a reorg', async () => {
    const { chain, recipient, sent, land, events, payments } = await reverted();

    await chain.rpc('anvil_reorg', 1, []);
    await chain.rpc('anvil_setCode', recipient, '0x');

    await expect.poll(() => events(sent)).toContain('Reorged');
    expect(await land(sent)).not.toHaveProperty('provisionalState');
    expect(await payments()).toBe(1);
  });
});

describe("a stranger's transaction at our nonce", () => {
  async function overtaken() {
    const world = await startFaultyWorld(FINAL_AT_3);
    const { agent, chain, stranger, until } = world;
    const sent = await agent.send('invoice');
    const replacedBy = await stranger(0);
    await chain.mine();
    await until(sent, { ...PROVISIONAL, provisionalState: 'replaced', replacedBy });
    return { ...world, sent, replacedBy };
  }

  test('makes the request replaced once final, is named, and nothing is signed again', async () => {
    const { agent, chain, proxy, sent, replacedBy, until, payments } = await overtaken();

    await chain.mine(2);

    await until(sent, { state: 'replaced', final: true, replacedBy });
    expect(await agent.send('invoice')).toMatchObject({ requestId: sent.requestId, state: 'replaced' });
    expect(new Set(proxy.sent()).size).toBe(1);
    expect(await payments()).toBe(0);
  });

  test('that a reorg removes lets our payment land', async () => {
    const { chain, sent, land, payments } = await overtaken();

    await chain.rpc('anvil_reorg', 1, []);

    expect(await land(sent)).not.toHaveProperty('replacedBy');
    expect(await payments()).toBe(1);
  });

  test('is not outbid while it is pending', async () => {
    const { agent, chain, proxy, stranger, afterSomePasses, until } = await startFaultyWorld({
      settings: 'bump_after_blocks = 1',
    });
    const sent = await agent.send('invoice');
    await stranger(0);
    await until(sent, waitingFor('rival'));

    // Tiny blocks keep the rival pending. They would also change anvil's answer to a resend, so that is pinned.
    proxy.use(on(SEND, () => rpcError('replacement transaction underpriced')));
    await chain.rpc('evm_setBlockGasLimit', toHex(20_000));
    await chain.mine(2);

    expect(await afterSomePasses(sent)).toMatchObject(waitingFor('rival'));
    expect(new Set(proxy.sent()).size).toBe(1);
  });
});

test('a cancel that has won ends the request only once it is final', async () => {
  const { server, agent, chain, until } = await startFaultyWorld(FINAL_AT_3);
  const sent = await agent.send('invoice');
  await server.call('cancel_transaction', { requestId: sent.requestId });

  await chain.mine();
  await until(sent, { ...PROVISIONAL, provisionalState: 'cancelled' });
  await chain.mine(2);

  await until(sent, { state: 'cancelled', final: true });
});

describe('a lagging node', () => {
  test('with an old nonce and head causes no nonce to be reused', async () => {
    const { agent, proxy, pay, land, payments } = await startFaultyWorld();
    const { blockReference } = await pay('first');
    const lift = proxy.use(stuckAt(Number(blockReference) - 1));

    const second = await agent.send('second');
    lift();

    expect(second).toMatchObject({ nonce: 1 });
    await land(second);
    expect(await payments()).toBe(2);
  });

  test('with an old head does not undo a confirmation', async () => {
    const { chain, proxy, pay, afterSomePasses, until, events } = await startFaultyWorld(FINAL_AT_3);
    const paid = await pay('invoice');
    const lift = proxy.use(stuckAt(Number(paid.blockReference) - 1));

    await chain.mine(5);

    expect(await afterSomePasses(paid)).toMatchObject({ state: 'confirmed', final: false });
    lift();
    await until(paid, PAID);
    expect(events(paid)).not.toContain('Reorged');
  });

  test.each([
    ['a null receipt', { result: null }],
    ['an index that is not ready', rpcError('transaction indexing is in progress')],
  ])('with %s for a used nonce gets nothing declared replaced', async (_, answer) => {
    const { agent, chain, proxy, afterSomePasses, until } = await startFaultyWorld();
    const lifts = ['eth_getTransactionReceipt', 'eth_getTransactionByHash', 'eth_getBlockReceipts'].map(
      (method) => proxy.use(on(method, () => answer)),
    );
    const sent = await agent.send('invoice');

    await chain.mine(10);

    expect(await afterSomePasses(sent)).toMatchObject({ state: 'broadcast', ...waitingFor('receipt') });
    for (const lift of lifts) lift();
    await until(sent, { ...PAID, transactionId: sent.transactionId });
  });
});
