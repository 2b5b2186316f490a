import { parseEther } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { gethPool } from '../support/faults/nodes.js';
import { httpError, on, rpcError, SEND } from '../support/faults/proxy.js';
import { PAID, startCongestedWorld, startFaultyWorld, waitingFor } from '../support/faults/world.js';
import { approvalOf } from '../support/world.js';

const CANCELLED = { state: 'cancelled', final: true };

describe('a cancel before signing', () => {
  test('costs nothing, needs no node and blocks nothing', async () => {
    const { server, agent, proxy, cancel } = await startCongestedWorld();
    const simulated = await agent.simulate('invoice');
    const calls = proxy.calls.length;

    const cancelled = await server.call(...cancel(simulated));

    expect(cancelled).toMatchObject(CANCELLED);
    expect(await server.call(...cancel(simulated))).toEqual(cancelled);
    expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject({
      code: 'request_cancelled',
    });
    expect(proxy.calls).toHaveLength(calls);
    expect(await agent.send('invoice')).toMatchObject({ state: 'broadcast', nonce: 0 });
  });
});

describe('a cancel after signing', () => {
  test('moves no value, ends the request once mined, and lets the next payment through', async () => {
    const { server, agent, chain, address, until, payments } = await startFaultyWorld();
    const [first, second] = [await agent.send('first'), await agent.send('second')];
    const cancel = () => server.call('cancel_transaction', { requestId: first.requestId });

    const { transactionId } = await cancel();
    expect(await cancel()).toMatchObject({ transactionId, cancellation: 'pending', final: false });
    await chain.mine();

    const cancelled = await until(first, { ...CANCELLED, cancellation: 'won', transactionId });
    const paid = await until(second, PAID);
    const spent = parseEther('0.01') + parseEther(cancelled.feePaid) + parseEther(paid.feePaid);
    expect(await chain.balance(address)).toBe(parseEther('10') - spent);
    expect(await agent.simulate('first')).toMatchObject({ ...CANCELLED, requestId: first.requestId });
    expect(await payments()).toBe(1);
  });

  test('is not blocked by the daily limit, and frees the amount only when it has won', async () => {
    const { server, agent, pool, cancel, until } = await startCongestedWorld({
      policy: 'assets.native = { per_day = "0.015" }',
    });
    const sent = await agent.send('first');

    const { transactionId } = await server.call(...cancel(sent, { maxFee: '0.01' }));

    expect(await server.refusal('simulate_transaction', agent.input('second'))).toMatchObject({
      code: 'policy_denied',
    });
    await pool.mine(transactionId);
    await until(sent, CANCELLED);
    expect(await agent.send('second')).toMatchObject({ nonce: 1 });
  });

  test('above the ceiling needs a higher maxFee', async () => {
    const { server, agent, cancel } = await startCongestedWorld();
    const sent = await agent.send('invoice', { maxFee: '0.00005' });

    const { code, minimumFee } = await server.refusal(...cancel(sent));

    expect(code).toBe('fee_above_ceiling');
    expect(await server.call(...cancel(sent, { maxFee: minimumFee }))).toMatchObject({
      feeCeiling: minimumFee,
      attempts: [{}, { purpose: 'cancel', nodeReply: 'accepted' }],
    });
  });

  test('is signed while no node answers, and sent when one does', async () => {
    const { server, agent, proxy, pool, cancel } = await startCongestedWorld();
    const sent = await agent.send('invoice');
    const lift = proxy.use(() => httpError(502));

    const { cancellation, transactionId } = await server.call(...cancel(sent));
    lift();

    expect(cancellation).toBe('pending');
    await expect.poll(() => pool.accepted.at(-1)).toMatchObject({ hash: transactionId, value: 0n });
  });

  test('stays a cancel when it is sped up, by hand or unasked', async () => {
    const { server, agent, chain, pool, cancel, speedUp } = await startCongestedWorld({
      settings: 'bump_after_blocks = 1',
    });
    const sent = await agent.send('invoice');
    await server.call(...cancel(sent));

    await server.call(...speedUp(sent));
    await chain.mine();

    await expect
      .poll(() => pool.accepted.map(({ value }) => value))
      .toEqual([parseEther('0.01'), 0n, 0n, 0n]);
  });

  test.each([
    ['wins', 1, 0, 'cancelled'],
    ['loses', 0, 1, 'confirmed'],
  ])('from the command line that %s says so by its exit code', async (_, mined, exit, state) => {
    const { agent, home, pool } = await startCongestedWorld();
    const { requestId } = await agent.send('invoice');

    const cancelling = home.json(['requests', 'cancel', requestId, '--wait', '60'], { exit });
    await expect.poll(() => pool.accepted).toHaveLength(2);
    await pool.mine(pool.accepted[mined].hash);

    expect(await cancelling).toMatchObject({ state });
  });
});

describe('an abandoned request', () => {
  async function abandoned() {
    const world = await startFaultyWorld();
    const { agent, proxy, home } = world;
    const lift = proxy.use(on(SEND, () => rpcError('insufficient funds for gas * price + value')));
    const stuck = await agent.send('stuck');
    expect(stuck).toMatchObject(waitingFor('unfunded'));
    expect(await home.json(['requests', 'abandon', stuck.requestId])).toMatchObject({
      state: 'broadcast',
      ...waitingFor('abandoned'),
    });
    await agent.status(stuck);
    lift();
    return { ...world, stuck };
  }

  test('is sent no more, gives its nonce to the next, and is replaced by it', async () => {
    const { chain, address, stuck, pay, until, afterSomePasses, payments } = await abandoned();

    await afterSomePasses(stuck);
    expect(await chain.count(address, 'pending')).toBe(0);
    const next = await pay('next');

    expect(next).toMatchObject({ ...PAID, nonce: 0 });
    await until(stuck, { state: 'replaced', final: true, replacedBy: next.transactionId });
    expect(await pay('after that')).toMatchObject({ nonce: 1 });
    expect(await payments()).toBe(2);
  });

  test('stays watched: if it is mined after all it is confirmed, and its heir is replaced', async () => {
    const { agent, chain, proxy, stuck, until, payments } = await abandoned();
    proxy.use(gethPool(chain).rule);
    const heir = await agent.send('heir');

    await chain.rpc(SEND, proxy.sent()[0]);
    await chain.mine();

    await until(stuck, PAID);
    await until(heir, { state: 'replaced', final: true, replacedBy: stuck.transactionId });
    expect(await payments()).toBe(1);
  });

  test('leaves a gap that later payments name, until the next one fills it', async () => {
    const { agent, chain, home, land, until, payments } = await startFaultyWorld();
    const [stuck, behind] = [await agent.send('stuck'), await agent.send('behind')];

    await home.json(['requests', 'abandon', stuck.requestId]);
    await chain.rpc('anvil_dropAllTransactions');

    await until(behind, waitingFor('nonce_gap'));
    expect(await agent.send('filler')).toMatchObject({ nonce: 0 });
    expect(await land(behind)).toMatchObject(PAID);
    expect(await payments()).toBe(2);
  });

  test('must be one that is signed and not yet mined', async () => {
    const { agent, home, pay } = await startFaultyWorld();

    for (const { requestId } of [await agent.simulate('unsigned'), await pay('paid')]) {
      expect(await home.refusal(['requests', 'abandon', requestId])).toMatchObject({
        code: 'request_not_pending',
      });
    }
  });
});
