import { parseEther, parseTransaction } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { hyperEvm, l1Fees } from '../support/faults/nodes.js';
import { on, rpcError } from '../support/faults/proxy.js';
import { PAID, startFaultyWorld, waitingFor } from '../support/faults/world.js';

describe('on Base', () => {
  const L1 = { quoted: parseEther('0.001'), charged: parseEther('0.0008') };

  async function startBase(options) {
    const world = await startFaultyWorld({ chainId: 8453, ...options });
    world.proxy.use(l1Fees(L1));
    return world;
  }

  test('the L1 fee is in the ceiling, is called an estimate, and is added to the fee paid', async () => {
    const { chain, pay } = await startBase();

    const { preflight, attempts, transactionId, feePaid } = await pay('invoice');

    const { gasUsed, effectiveGasPrice } = await chain.rpc('eth_getTransactionReceipt', transactionId);
    expect(parseEther(feePaid)).toBe(BigInt(gasUsed) * BigInt(effectiveGasPrice) + L1.charged);
    expect(parseEther(attempts[0].worstCaseFee)).toBeGreaterThan(L1.quoted);
    expect(preflight.warnings).toEqual([
      expect.stringContaining('estimate'),
      expect.stringContaining('no policy'),
    ]);
  });

  test('the L1 fee counts against maxFee and the balance', async () => {
    const { server, agent } = await startBase({ funds: '0.0105' });

    const refusals = [
      await server.refusal('simulate_transaction', agent.input('capped', { maxFee: '0.0005' })),
      await server.refusal('simulate_transaction', agent.input('short')),
    ];

    expect(refusals).toMatchObject([{ code: 'fee_above_max' }, { code: 'insufficient_funds' }]);
  });

  test('an oracle that cannot be read is not taken for a fee of zero', async () => {
    const { server, agent, proxy } = await startBase();
    proxy.use(
      on('eth_call', (call, next) => (call.params[0].from ? next(call) : rpcError('header not found'))),
    );

    expect(await server.refusal('simulate_transaction', agent.input('invoice'))).toMatchObject({
      code: 'chain_unreachable',
    });
  });
});

describe('on HyperEVM', () => {
  async function startHyperEvm() {
    const world = await startFaultyWorld({ chainId: 999 });
    const { rule, refused } = hyperEvm();
    world.proxy.use(rule);
    return { ...world, refused };
  }

  test('twelve payments go out eight at a time, and only the latest state is read', async () => {
    const { agent, chain, proxy, refused, land, payments } = await startHyperEvm();

    const sent = await Promise.all(Array.from({ length: 12 }, (_, index) => agent.send(`invoice ${index}`)));

    const last = sent.find(({ nonce }) => nonce === 11);
    expect(last).toMatchObject({ state: 'signed', ...waitingFor('queued') });
    expect(last.preflight.warnings[0]).toContain('only its latest state');
    expect(proxy.sent().map((raw) => parseTransaction(raw).nonce ?? 0)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
    await chain.mine();
    expect(await land(last)).toMatchObject(PAID);
    expect(await payments()).toBe(12);
    expect(refused).toEqual([]);
  });

  test("a stranger's transaction is found and named with no old state to search", async () => {
    const { agent, chain, refused, stranger, until } = await startHyperEvm();
    const sent = await agent.send('invoice');
    const replacedBy = await stranger(0);

    await chain.mine(40);

    await until(sent, { state: 'replaced', final: true, replacedBy });
    expect(refused).toEqual([]);
  });
});
