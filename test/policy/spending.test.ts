import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../support/faults/machine.js';
import { PAID, SEPOLIA, startFaultyWorld } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';
import { approvalOf } from '../support/world.js';

const ONE_A_DAY = 'assets.native = { per_day = "0.015" }';
const OVER_THE_LIMIT = { code: 'policy_denied', rule: expect.stringContaining('per_day') };

test('50 payments that race through two servers stay under the daily limit together', async () => {
  const { agent, newAgent, land, payments } = await startFaultyWorld({
    policy: 'assets.native = { per_day = "0.205" }',
  });
  const agents = [agent, await newAgent()];
  const simulated = await Promise.all(Array.from({ length: 50 }, (_, index) => agent.simulate(`${index}`)));

  const results = await Promise.all(
    simulated.map((each, index) => agents[index % 2].server.attempt('execute_transaction', approvalOf(each))),
  );

  expect(results.flatMap(({ error }) => error ?? [])).toMatchObject(Array(30).fill(OVER_THE_LIMIT));
  await land(results.find(({ value }) => value?.nonce === 19).value);
  expect(await payments()).toBe(20);
});

describe('when the clock jumps', () => {
  test('forward by days, the daily limit is not reset, nor after it returns', async () => {
    useBinary();
    const { server, agent, machine, newAgent, pay } = await startFaultyWorld({ policy: ONE_A_DAY });
    await pay('first');
    const another = (asked) => asked.refusal('simulate_transaction', agent.input('second'));

    machine.setClock(48 * HOUR);
    expect(await another(server)).toMatchObject(OVER_THE_LIMIT);
    machine.setClock(0);

    expect(await another(server)).toMatchObject(OVER_THE_LIMIT);
    expect(await another((await newAgent()).server)).toMatchObject(OVER_THE_LIMIT);
  });

  test('back as a payment is recorded, it still counts for a day from its block', async () => {
    useBinary();
    const { server, agent, machine, land } = await startFaultyWorld({ policy: ONE_A_DAY });
    const sent = await agent.send('first');

    machine.setClock(-48 * HOUR);
    expect(await land(sent)).toMatchObject(PAID);
    machine.setClock(0);

    expect(await server.refusal('simulate_transaction', agent.input('second'))).toMatchObject(OVER_THE_LIMIT);
  });

  test('with the chain, a day has passed and the limit is free again', async () => {
    useBinary();
    const { chain, machine, pay } = await startFaultyWorld({ policy: ONE_A_DAY });
    await pay('first');

    machine.setClock(25 * HOUR);
    await chain.rpc('evm_increaseTime', 25 * 3600);
    await chain.mine();

    expect(await pay('second')).toMatchObject(PAID);
  });

  test('either way on a real chain, nothing is signed until it is right', async () => {
    useBinary();
    const { server, agent, machine, pay } = await startFaultyWorld({ chainId: SEPOLIA });

    for (const offset of [HOUR, -HOUR]) {
      machine.setClock(offset);
      expect(await server.refusal('simulate_transaction', agent.input('invoice'))).toMatchObject({
        code: 'stale_block',
      });
    }

    machine.setClock(0);
    expect(await pay('invoice')).toMatchObject({ state: 'confirmed' });
  });

  test('forward and back, an approval that expired in between does not revive', async () => {
    useBinary();
    const { server, agent, machine, home, proxy } = await startFaultyWorld();
    const simulated = await agent.simulate('invoice');
    await home.json([
      'transfer',
      'approve',
      simulated.requestId,
      '--digest',
      simulated.preflight.intentDigest,
    ]);

    machine.setClock(10 * MINUTE);
    expect(await agent.status(simulated)).toMatchObject({ state: 'expired' });
    machine.setClock(0);

    const expired = { code: 'simulation_expired' };
    expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject(expired);
    expect(await home.refusal(['transfer', 'sign', simulated.requestId])).toMatchObject(expired);
    expect(proxy.sent()).toEqual([]);
  });

  test('back after an expiry that no process saw, a later journal line still proves it', async () => {
    useBinary();
    const { server, agent, machine, home, newAgent } = await startFaultyWorld();
    const simulated = await agent.simulate('invoice');
    await server.close();

    machine.setClock(10 * MINUTE);
    await home.json(['account', 'create']);
    machine.setClock(0);

    expect(
      await (await newAgent()).server.refusal('execute_transaction', approvalOf(simulated)),
    ).toMatchObject({
      code: 'simulation_expired',
    });
  });

  test('back after an expiry that no process saw, the chain shows that the clock is wrong', async () => {
    const { server, agent, chain, proxy } = await startFaultyWorld({ chainId: SEPOLIA });
    const simulated = await agent.simulate('invoice');

    // Ten minutes pass, and the clock is set back by as much.
    await chain.rpc('evm_increaseTime', 600);
    await chain.mine();

    expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject({
      code: 'stale_block',
    });
    expect(proxy.sent()).toEqual([]);
  });

  test('forward past the expiry of a signed request, only the chain ends it', async () => {
    useBinary();
    const { agent, machine, afterSomePasses, land } = await startFaultyWorld();
    const sent = await agent.send('invoice');

    machine.setClock(48 * HOUR);

    expect(await afterSomePasses(sent)).toMatchObject({ state: 'broadcast', attempts: [{}] });
    expect(await land(sent)).toMatchObject(PAID);
  });
});
