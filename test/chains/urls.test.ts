import { describe, expect, test } from 'vitest';
import { startChain } from '../support/chain.js';
import { MINUTE } from '../support/faults/machine.js';
import { stuckAt } from '../support/faults/nodes.js';
import { firstTime, httpError, on, RESET, rpcError, SEND, SILENCE } from '../support/faults/proxy.js';
import { PAID, SEPOLIA, startFaultyWorld, startOtherHistory, waitingFor } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';

describe('when the first URL', () => {
  test.each([
    ['resets connections', RESET],
    ['never answers', SILENCE],
    ['answers HTTP 500', httpError(500)],
    ['answers with errors', rpcError('daily quota exceeded')],
    ['answers nonsense', { result: 'maintenance' }],
  ])('%s, the second one pays', async (_, answer) => {
    const { proxies, pay, payments } = await startFaultyWorld({
      urls: 2,
      settings: 'rpc_timeout_seconds = 1',
    });
    proxies[0].use(() => answer);

    expect(await pay('invoice')).toMatchObject(PAID);

    expect(proxies[0].sent()).toEqual([]);
    expect(await payments()).toBe(1);
  });

  test('takes the transaction and loses the reply, the second gets the same bytes', async () => {
    const { agent, proxies, land, payments } = await startFaultyWorld({ urls: 2 });
    proxies[0].use(on(SEND, (call, next) => next(call).then(() => RESET)));

    const sent = await agent.send('invoice');

    expect(sent.attempts).toMatchObject([{ nodeReply: 'known' }]);
    expect(proxies[1].sent()).toEqual(proxies[0].sent());
    await land(sent);
    expect(await payments()).toBe(1);
  });

  test('has stopped following the chain, the second one sees the payment through', async () => {
    useBinary();
    const { agent, chain, machine, proxies, until } = await startFaultyWorld({
      urls: 2,
      chainId: SEPOLIA,
      settings: 'final_depth = 1',
    });
    const sent = await agent.send('invoice');
    proxies[0].use(stuckAt(Number(sent.revalidationBlockReference)));

    await chain.rpc('evm_increaseTime', 180);
    await chain.rpc('evm_mine');
    machine.setClock(3 * MINUTE);

    await until(sent, PAID);
  });

  test('asks for a long wait, it is left alone while the second one works', async () => {
    const { proxies, pay } = await startFaultyWorld({ urls: 2 });
    proxies[0].use(() => httpError(429, { 'retry-after': '200' }));
    await pay('first');
    const calls = proxies[0].calls.length;

    await pay('second');

    expect(proxies[0].calls).toHaveLength(calls);
  });
});

describe('with one URL', () => {
  test('Retry-After is waited out, and the call then succeeds', async () => {
    const { agent, proxy } = await startFaultyWorld();
    proxy.use(firstTime(() => httpError(429, { 'retry-after': '2' })));

    expect(await agent.simulate('invoice')).toMatchObject({ state: 'simulated' });

    const [refused, repeated] = proxy.calls.filter(({ method }) => method === 'eth_chainId');
    expect(repeated.at - refused.at).toBeGreaterThanOrEqual(2000);
  });

  test('a silent node gives a coded error, and the same key works once it answers', async () => {
    const { server, agent, proxy, pay } = await startFaultyWorld({ settings: 'rpc_timeout_seconds = 1' });
    const lift = proxy.use(() => SILENCE);

    expect(await server.refusal('simulate_transaction', agent.input('invoice'))).toMatchObject({
      code: 'chain_unreachable',
      untrustedNodeText: expect.stringContaining('ETIMEDOUT'),
    });

    lift();
    expect(await pay('invoice')).toMatchObject(PAID);
  });

  test('an outage after signing ends nothing, and the status names it', async () => {
    const { agent, proxy, until, land } = await startFaultyWorld();
    const sent = await agent.send('invoice');
    const lift = proxy.use(() => RESET);

    const waiting = { reason: 'lane_blocked', cause: { code: 'chain_unreachable' } };
    await until(sent, { state: 'broadcast', waiting });

    lift();
    expect(await land(sent)).toMatchObject(PAID);
  });
});

describe('a URL that serves', () => {
  const startFork = ({ chain }) => startChain({ args: ['--fork-url', chain.url, '--no-storage-caching'] });

  test('another chain gets no transaction', async () => {
    const { proxies, address, pay } = await startFaultyWorld({ urls: 2 });
    const other = await startChain({ chainId: 1337 });
    await other.fund(address);
    proxies[0].target = other.url;

    expect(await pay('invoice')).toMatchObject(PAID);

    expect(proxies[0].sent()).toEqual([]);
  });

  test('another first block is not used, even while the right one is down', async () => {
    const world = await startFaultyWorld({ urls: 2 });
    const { agent, proxies, stranger, until, land, pay } = world;
    const other = await startOtherHistory(world);
    await stranger(0, other);
    const sent = await agent.send('invoice');
    proxies[0].target = other.url;
    const sends = proxies[0].sent().length;

    const lift = proxies[1].use(() => RESET);
    await until(sent, { state: 'broadcast', ...waitingFor('lane_blocked') });
    lift();

    expect(await land(sent)).toMatchObject(PAID);
    expect(await pay('next')).toMatchObject({ ...PAID, nonce: 1 });
    expect(proxies[0].sent()).toHaveLength(sends);
  });

  test.each([
    ['is listed first, against two that agree', 3, 0],
    ['is listed second of two', 2, 1],
  ])('another first block and %s does not get a new lane', async (_, urls, wrong) => {
    const world = await startFaultyWorld({ urls });
    const { agent, proxies, land } = world;
    proxies[wrong].target = (await startOtherHistory(world)).url;

    const sent = await agent.send('invoice');

    expect(proxies[wrong].sent()).toEqual([]);
    expect(await land(sent)).toMatchObject(PAID);
  });

  test('a fork from before our last payment is not used', async () => {
    const world = await startFaultyWorld({ urls: 2 });
    const { proxies, pay, stranger, payments } = world;
    const fork = await startFork(world);
    await pay('first');
    for (const nonce of [0, 1, 2]) await stranger(nonce, fork);
    await fork.mine(5);
    proxies[0].target = fork.url;

    expect(await pay('second')).toMatchObject({ ...PAID, nonce: 1 });

    expect(proxies[0].sent()).toHaveLength(1);
    expect(await payments()).toBe(2);
  });

  describe('a fork on which a stranger took our nonce', () => {
    /** The fork has the same past up to the signature, and its next block is the stranger's. */
    async function forked(urls, { blocksAhead = 0, strangerNonces = [0] } = {}) {
      const world = await startFaultyWorld({ urls });
      const { agent, chain, proxies, stranger } = world;
      const sent = await agent.send('invoice');
      const fork = await startFork(world);
      await fork.mine(blocksAhead);
      for (const nonce of strangerNonces) await stranger(nonce, fork);
      await fork.mine();
      const lift = proxies[0].use(stuckAt(Number(sent.revalidationBlockReference)));
      proxies[0].target = fork.url;
      await chain.mine();
      lift();
      return { ...world, sent };
    }

    test('ends no request against the word of one other node', async () => {
      const { sent, afterSomePasses } = await forked(2);

      expect((await afterSomePasses(sent)).state).toMatch(/broadcast|confirmed/);
    });

    test('ends no request by being longer than the real chain', async () => {
      const { sent, afterSomePasses } = await forked(2, { blocksAhead: 5 });

      expect((await afterSomePasses(sent)).state).toMatch(/broadcast|confirmed/);
    });

    test('is outvoted by two others, which see the payment through', async () => {
      const { sent, until, pay } = await forked(3, { strangerNonces: [0, 1] });

      await until(sent, { ...PAID, transactionId: sent.transactionId });
      expect(await pay('next')).toMatchObject({ ...PAID, nonce: 1 });
    });
  });
});
