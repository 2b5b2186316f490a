import { formatEther, parseEther, parseGwei, toHex } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { on, rpcError, SEND } from '../support/faults/proxy.js';
import { PAID, startCongestedWorld, startFaultyWorld, waitingFor } from '../support/faults/world.js';

const BUMP_AT_ONCE = 'bump_after_blocks = 1';
const times = (amount, factor) => formatEther(parseEther(amount) * factor);
const purposes = ({ attempts }) => attempts.map(({ purpose }) => purpose);

describe('automatic bumps', () => {
  test('wait for the configured blocks, then outbid the original and are paid once', async () => {
    const { agent, chain, pool, until, afterSomePasses, payments } = await startCongestedWorld({
      settings: 'bump_after_blocks = 3',
    });
    const sent = await agent.send('slow');

    await chain.mine(2);
    expect(purposes(await afterSomePasses(sent))).toEqual(['original']);
    await chain.mine();
    await expect.poll(() => pool.accepted).toHaveLength(2);
    const { hash } = pool.accepted[1];
    await pool.mine(hash);

    expect(purposes(await until(sent, { ...PAID, transactionId: hash }))).toEqual(['original', 'bump']);
    expect(await payments()).toBe(1);
  });

  test("pass geth's 10% rule each time, stop within the ceiling, and leave room for a cancel", async () => {
    const { server, agent, chain, pool, cancel, until, payments } = await startCongestedWorld({
      settings: BUMP_AT_ONCE,
    });
    const sent = await agent.send('stuck');

    const afterABlock = () => chain.mine().then(() => agent.status(sent));
    await expect.poll(afterABlock).toMatchObject(waitingFor('ceiling_reached'));
    const cancelling = await server.call(...cancel(sent));

    expect(purposes(cancelling).join(' ')).toMatch(/^original (bump ){2,}cancel$/);
    expect(cancelling.feeCeiling).toBe(sent.feeCeiling);
    expect(pool.refused).toEqual([]);
    for (const { gas, maxFeePerGas } of pool.accepted)
      expect(gas * maxFeePerGas).toBeLessThanOrEqual(parseEther(sent.feeCeiling));
    await pool.mine(cancelling.transactionId);
    await until(sent, { state: 'cancelled', final: true });
    expect(await payments()).toBe(0);
  });

  test('are made once however many servers watch', async () => {
    const { agent, chain, newAgent, afterSomePasses } = await startCongestedWorld({ settings: BUMP_AT_ONCE });
    const agents = [agent, await newAgent()];
    const sent = await agent.send('slow');

    await chain.mine();
    await Promise.all(agents.map((each) => afterSomePasses(sent, each)));

    expect(purposes(await agent.status(sent))).toEqual(['original', 'bump']);
  });

  test('answer a node that finds the fee too low', async () => {
    const { agent, proxy, land, until, payments } = await startFaultyWorld();
    proxy.use(
      on(SEND, (call, next) =>
        call.params[0] === proxy.sent()[0] ? rpcError('transaction underpriced') : next(call),
      ),
    );

    const sent = await agent.send('cheap');

    await land(sent);
    await until(sent, { ...PAID, attempts: [{ nodeReply: 'underpriced' }, { purpose: 'bump' }] });
    expect(await payments()).toBe(1);
  });

  test('follow a base fee that has overtaken the transaction', async () => {
    const { agent, chain, land, until } = await startFaultyWorld({
      args: ['--base-fee', `${parseGwei('10')}`],
    });
    const sent = await agent.send('overtaken');
    const { maxFeePerGas } = await chain.rpc('eth_getTransactionByHash', sent.transactionId);

    await chain.rpc('anvil_setNextBlockBaseFeePerGas', toHex((BigInt(maxFeePerGas) * 13n) / 10n));
    await chain.mine();

    await until(sent, { attempts: [{ purpose: 'original' }, { purpose: 'bump', nodeReply: 'accepted' }] });
    const { feePaid } = await land(sent);
    expect(parseEther(feePaid)).toBeLessThanOrEqual(parseEther(sent.feeCeiling));
  });

  test('that a tight maxFee rules out are not made, and the status says so', async () => {
    const { agent, chain, afterSomePasses } = await startCongestedWorld({ settings: BUMP_AT_ONCE });
    const { maxFeeBaseUnits } = await agent.simulate('a look at the price');
    const sent = await agent.send('tight', { maxFee: formatEther(BigInt(maxFeeBaseUnits) / 2n) });

    await chain.mine(5);

    expect(await afterSomePasses(sent)).toMatchObject({
      ...waitingFor('ceiling_reached'),
      attempts: [{ purpose: 'original' }],
    });
  });
});

describe('the original is mined after all', () => {
  test('after a bump: it is confirmed with the hash that was mined', async () => {
    const { server, agent, pool, speedUp, until, payments } = await startCongestedWorld();
    const sent = await agent.send('invoice');
    const bump = await server.call(...speedUp(sent));

    await pool.mine(sent.transactionId);

    const paid = await until(sent, { ...PAID, transactionId: sent.transactionId });
    expect(await server.call('get_transaction_status', { transactionId: bump.transactionId })).toEqual(paid);
    expect(await payments()).toBe(1);
  });

  test('after a cancel: it is confirmed, and says that the cancel lost', async () => {
    const { server, agent, pool, cancel, until, payments } = await startCongestedWorld();
    const sent = await agent.send('invoice');
    expect(await server.call(...cancel(sent))).toMatchObject({ state: 'broadcast', cancellation: 'pending' });

    await pool.mine(sent.transactionId);

    const paid = await until(sent, { ...PAID, transactionId: sent.transactionId, cancellation: 'lost' });
    expect(paid.next).toContain('The cancel came too late');
    expect(await payments()).toBe(1);
  });
});

describe('speed_up_transaction', () => {
  test('signs once for one key, and again for another', async () => {
    const { server, agent, pool, speedUp } = await startCongestedWorld();
    const sent = await agent.send('invoice');
    const once = speedUp(sent, { idempotencyKey: 'hurry' });

    const [first, twin] = await Promise.all([server.call(...once), server.call(...once)]);
    const second = await server.call(...speedUp(sent, { idempotencyKey: 'hurry more' }));

    expect(twin.transactionId).toBe(first.transactionId);
    expect(purposes(second)).toEqual(['original', 'bump', 'bump']);
    expect(pool.accepted.map(({ nonce }) => nonce)).toEqual([0, 0, 0]);
  });

  test('is refused before signing, and once the payment is mined', async () => {
    const { server, agent, speedUp, pool, until } = await startCongestedWorld();
    const simulated = await agent.simulate('invoice');

    const early = await server.refusal(...speedUp(simulated));
    await pool.mine((await agent.execute(simulated)).transactionId);
    const late = await server.refusal(...speedUp(simulated));

    expect([early, late]).toMatchObject([
      { code: 'request_not_pending', state: 'simulated' },
      { code: 'request_not_pending', state: 'confirmed' },
    ]);
    expect(purposes(await until(simulated, PAID))).toEqual(['original']);
  });

  test('needs a new approval above the ceiling, and the error names a fee that is enough', async () => {
    const { server, agent, pool, speedUp, events, until } = await startCongestedWorld();
    const sent = await agent.send('invoice', { maxFee: '0.00005' });

    const { code, minimumFee } = await server.refusal(...speedUp(sent));
    const raised = await server.call(...speedUp(sent, { maxFee: minimumFee }));

    expect(code).toBe('fee_above_ceiling');
    expect(raised).toMatchObject({ feeCeiling: minimumFee, attempts: [{}, { nodeReply: 'accepted' }] });
    expect(events(sent).slice(4, 7)).toEqual(['CeilingProposed', 'CeilingApproved', 'Resigned']);
    await pool.mine(raised.transactionId);
    await until(sent, PAID);
  });

  test('is not blocked by a daily limit that the payment itself has used up', async () => {
    const { server, agent, speedUp } = await startCongestedWorld({
      policy: 'assets.native = { per_day = "0.011" }',
    });
    const sent = await agent.send('invoice');

    const raised = await server.call(...speedUp(sent, { maxFee: times(sent.feeCeiling, 2n) }));

    expect(purposes(raised)).toEqual(['original', 'bump']);
  });

  test('from the command line takes a fee with its unit', async () => {
    const { agent, home, pool } = await startCongestedWorld();
    const { requestId } = await agent.send('invoice');

    const raised = await home.json(['requests', 'speed-up', requestId, '--max-fee', '0.002ETH']);

    expect(raised).toMatchObject({ feeCeiling: '0.002', transactionId: pool.accepted[1].hash });
  });
});

test("a ceiling above the policy's max_fee is refused to a bump and a cancel, and journalled", async () => {
  const { server, agent, home, pool, speedUp, cancel, events, until } = await startCongestedWorld({
    policy: 'max_fee = "0.001"',
  });
  const sent = await agent.send('invoice');

  const refusals = [
    await server.refusal(...speedUp(sent, { maxFee: '0.002' })),
    await server.refusal(...cancel(sent, { maxFee: '0.002' })),
    await home.refusal(['requests', 'speed-up', sent.requestId, '--max-fee', '0.002ETH']),
  ];

  const refused = { code: 'fee_above_policy', rule: 'max_fee' };
  expect(refusals).toMatchObject([refused, refused, { ...refused, exit: 3 }]);
  expect(events(sent).slice(4)).toEqual(['CeilingProposed', 'CeilingProposed', 'CeilingProposed']);
  expect(await agent.status(sent)).toMatchObject({ ...waitingFor('block'), feeCeiling: sent.feeCeiling });
  await pool.mine(sent.transactionId);
  await until(sent, PAID);
});
