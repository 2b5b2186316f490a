import { expect, test } from 'vitest';
import { firstTime, on, SEND } from '../support/faults/proxy.js';
import { PAID, startFaultyWorld } from '../support/faults/world.js';

test('a transaction that anvil leaves queued when its turn has come is replaced, and paid once', async () => {
  const { agent, chain, proxy, address, pay, payments, until } = await startFaultyWorld();
  await pay('first');
  // As when a send races the mining of the one before: anvil waits for a nonce that is already used.
  const strand = async (call, next) => {
    await chain.rpc('anvil_setNonce', address, '0x0');
    const answer = await next(call);
    await chain.rpc('anvil_setNonce', address, '0x1');
    return answer;
  };
  proxy.use(on(SEND, firstTime(strand)));
  await chain.automine(true);

  const { attempts } = await until(await agent.send('second'), PAID);

  expect(attempts.map(({ purpose }) => purpose)).toEqual(['original', 'bump']);
  expect(await payments()).toBe(2);
});
