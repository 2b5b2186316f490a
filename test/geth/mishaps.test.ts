import { parseEther } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { firstTime, on, RESET, SEND } from '../support/faults/proxy.js';
import { FORKS, startGethWorld } from './world.js';

const NO_BLOCKS = { period: 3600 };

describe.each(FORKS)('$fork', ({ amsterdam }) => {
  test("a speed-up and a cancel each take a transaction's place in the pool", async () => {
    const { chain, agent, recipient, untilState, reconciles } = await startGethWorld({ amsterdam });
    await chain.restart(NO_BLOCKS);
    const [slow, unwanted] = [await agent.send('slow'), await agent.send('unwanted')];

    const faster = await agent.server.call('speed_up_transaction', { requestId: slow.requestId });
    const cancelling = await agent.server.call('cancel_transaction', { requestId: unwanted.requestId });
    await chain.restart();

    for (const { attempts } of [faster, cancelling])
      expect(attempts.at(-1)).toMatchObject({ nodeReply: 'accepted' });
    await untilState(slow, 'confirmed');
    await untilState(unwanted, 'cancelled');
    expect(await agent.status(slow)).toMatchObject({ transactionId: faster.attempts[1].transactionId });
    expect(await chain.balance(recipient)).toBe(parseEther('0.01'));
    await reconciles(2);
  });

  test('payments are made once, whether the server is killed as it sends or the node with them in its pool', async () => {
    const { chain, proxy, newAgent, recipient, untilState, reconciles } = await startGethWorld({ amsterdam });
    for (const arrives of [false, true]) {
      const doomed = await newAgent();
      const kill = async (call, next) => {
        if (arrives) await next(call);
        await doomed.server.kill();
        return RESET;
      };
      const lift = proxy.use(on(SEND, kill));
      await expect(doomed.send(`arrives ${arrives}`)).rejects.toThrow(/closed/);
      lift();
      const heir = await newAgent();
      expect(await heir.send(`arrives ${arrives}`, { waitSeconds: 45 })).toMatchObject({
        state: 'confirmed',
      });
    }
    const agent = await newAgent();
    await chain.restart({ ...NO_BLOCKS, flags: ['--txpool.nolocals'] });
    const forgotten = await agent.send('forgotten');

    await chain.stop('SIGKILL');
    await chain.start();

    await untilState(forgotten, 'confirmed', agent);
    expect(await chain.balance(recipient)).toBe(parseEther('0.03'));
    await reconciles(3);
  });
});

test('a node that has pruned its index of transactions still settles and reconciles', async () => {
  const { chain, proxy, agent, newAgent, recipient, untilState, reconciles } = await startGethWorld({
    amsterdam: false,
  });
  const old = await agent.send('old', { waitSeconds: 45 });
  const kill = (call, next) => agent.server.kill().then(() => next(call));
  proxy.use(on(SEND, firstTime(kill)));
  const unwatched = await agent.simulate('unwatched');
  await expect(agent.execute(unwatched)).rejects.toThrow(/closed/);
  await expect.poll(() => chain.balance(recipient)).toBe(parseEther('0.02'));

  await chain.restart({ flags: ['--history.transactions', '2'] });
  // geth would cache a look-up that was made before then.
  const height = await chain.height();
  await expect.poll(() => chain.height()).toBeGreaterThan(height + 6);

  expect(await chain.rpc('eth_getTransactionReceipt', old.transactionId)).toBeNull();
  await untilState(unwatched, 'confirmed', await newAgent());
  await reconciles(2);
});

test('an account with delegated code sends one payment a block, and none is bumped', async () => {
  const { chain, agent, home, signer, till, recipient, proxy } = await startGethWorld({
    amsterdam: false,
    settings: 'final_depth = 1\nbump_after_blocks = 8',
  });
  const authorization = await signer.signAuthorization({
    chainId: chain.chainId,
    nonce: 0,
    address: till.address,
  });
  await chain.send({ to: newAddress(), authorizationList: [authorization] });

  await Promise.all(Array.from({ length: 12 }, (_, index) => agent.send(`invoice-${index}`)));

  await expect.poll(() => chain.balance(recipient)).toBe(parseEther('0.12'));
  expect(home.entries().filter(({ event }) => event.type === 'Resigned')).toEqual([]);
  expect(proxy.sent().length).toBeLessThan(12 * 4);
});
