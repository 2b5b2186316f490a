import { beforeEach, describe, expect, test } from 'vitest';
import { MINUTE, resume, untilPaused } from '../support/faults/machine.js';
import { firstTime, on } from '../support/faults/proxy.js';
import { PAID, startFaultyWorld } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';
import { approvalOf } from '../support/world.js';

beforeEach(useBinary);

/** Runs `act` when the next signing has asked the node for the balance, which is answered as it was before. */
function duringRevalidation({ proxy }, act) {
  const rule = async (call, next) => {
    const answer = await next(call);
    await act();
    return answer;
  };
  proxy.use(on('eth_getBalance', firstTime(rule)));
}

describe('a process paused with the lock', () => {
  test('is not overrun: waiters get lock_timeout, and all is paid once after it wakes', async () => {
    const { server, agent, machine, home, proxy, newAgent, land, payments } = await startFaultyWorld({
      top: 'lock_timeout_seconds = 1',
    });
    const other = await newAgent();
    const [mine, theirs] = [await agent.simulate('mine'), await other.simulate('theirs')];
    machine.pauseAt(server, 'after writing Signed');
    const executing = agent.execute(mine);
    await untilPaused(server);
    const entries = home.entries();

    const [refusal, frozen] = await Promise.all([
      other.server.refusal('execute_transaction', approvalOf(theirs)),
      home.refusal(['transfer', 'status', mine.requestId]),
    ]);

    expect([refusal.code, frozen.code]).toEqual(['lock_timeout', 'lock_timeout']);
    expect(home.entries()).toEqual(entries);
    expect(proxy.sent()).toEqual([]);
    resume(server);
    expect(await executing).toMatchObject({ nonce: 0 });
    expect(await land(await other.execute(theirs))).toMatchObject({ ...PAID, nonce: 1 });
    expect(await payments()).toBe(2);
  });

  test('signs nothing on waking if the approval has expired meanwhile', async () => {
    const world = await startFaultyWorld();
    const { server, agent, machine, home, proxy, events } = world;
    const simulated = await agent.simulate('invoice');
    duringRevalidation(world, async () => {
      // Another's line makes it sync as it takes the lock, which is before it decides.
      machine.pauseAt(server, 'before syncing what it found');
      process.kill(server.pid, 'SIGSTOP');
      await home.json(['account', 'create']);
      resume(server);
    });
    const executing = server.refusal('execute_transaction', approvalOf(simulated));
    await expect.poll(() => machine.steps(server).at(-1)).toBe('before syncing what it found');
    await untilPaused(server);

    machine.setClock(6 * MINUTE);
    resume(server);

    expect(await executing).toMatchObject({ code: 'simulation_expired' });
    expect(events(simulated)).toEqual(['Simulated', 'Expired']);
    expect(proxy.sent()).toEqual([]);
  });
});

describe('a process paused without the lock', () => {
  async function pausedAfterReadingTheChain() {
    const world = await startFaultyWorld();
    const { server, agent } = world;
    const simulated = await agent.simulate('invoice');
    duringRevalidation(world, () => process.kill(server.pid, 'SIGSTOP'));
    const executing = server.attempt('execute_transaction', approvalOf(simulated));
    await untilPaused(server);
    const wake = () => {
      resume(server);
      return executing;
    };
    return { ...world, simulated, wake };
  }

  test('holds nobody up, and on waking does not repeat what another has paid', async () => {
    const { newAgent, pay, wake, proxy, payments } = await pausedAfterReadingTheChain();

    const { transactionId } = await pay('invoice', {}, await newAgent());

    expect((await wake()).value).toMatchObject({ ...PAID, transactionId });
    expect(new Set(proxy.sent()).size).toBe(1);
    expect(await payments()).toBe(1);
  });

  test('does not reuse on waking the nonce that another has taken', async () => {
    const { newAgent, pay, wake, land, payments } = await pausedAfterReadingTheChain();

    await pay('another invoice', {}, await newAgent());

    expect(await land((await wake()).value)).toMatchObject({ ...PAID, nonce: 1 });
    expect(await payments()).toBe(2);
  });

  test('does not sign on waking what was cancelled meanwhile', async () => {
    const { home, simulated, wake, proxy } = await pausedAfterReadingTheChain();

    await home.json(['requests', 'cancel', simulated.requestId]);

    expect((await wake()).error).toMatchObject({ code: 'request_cancelled' });
    expect(proxy.sent()).toEqual([]);
  });

  test('reads the chain again after a long pause, rather than sign on an old balance', async () => {
    const { chain, address, machine, simulated, wake, events } = await pausedAfterReadingTheChain();

    await chain.fund(address, '0');
    machine.setClock(MINUTE);

    expect((await wake()).error).toMatchObject({ code: 'insufficient_funds' });
    expect(events(simulated)).toEqual(['Simulated', 'Refused']);
  });

  test('loses the watch to another, and its late send pays nothing more', async () => {
    const { server, agent, machine, chain, address, newAgent, events, payments } = await startFaultyWorld();
    await newAgent();
    machine.pauseAt(server, 'before sending');
    const sending = agent.send('invoice');
    await untilPaused(server);

    await expect.poll(() => chain.count(address, 'pending')).toBe(1);
    await chain.mine();
    await expect.poll(events).toContain('Finalized');
    resume(server);

    expect(await sending).toMatchObject(PAID);
    await chain.mine();
    expect(await payments()).toBe(1);
  });
});
