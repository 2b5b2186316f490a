import { generatePrivateKey } from 'viem/accounts';
import { expect, test } from 'vitest';
import { moment } from '../../src/core/clock.js';
import { signerFromSeed } from '../../src/core/ed25519.js';
import { systemClock } from '../../src/util/timers.js';
import { on, rpcError } from '../support/faults/proxy.js';
import { startFaultyWorld } from '../support/faults/world.js';
import { limits, SIGNED } from '../support/operator/office.js';
import { initOperator } from '../support/set-up.js';
import { openDesk } from '../support/token-desk.js';
import { payer, startWorld } from '../support/world.js';

test('a request signed by hand does not hold its address once its account is deleted and imported again', async () => {
  const { chain, home, server, recipient } = await startWorld();
  const stdin = generatePrivateKey();
  const imported = () => home.json(['account', 'import'], { stdin });
  const { accountId, addresses } = await imported();
  await chain.fund(addresses.evm);
  const { requestId, preflight } = await payer(server, accountId, chain.id, recipient).simulate('held');
  await home.json(['transfer', 'approve', requestId, '--digest', preflight.intentDigest]);
  await home.json(['transfer', 'sign', requestId]);
  await home.json(['account', 'delete', accountId, '--force']);
  const agent = payer(server, (await imported()).accountId, chain.id, recipient);

  expect(await home.json(['requests', 'cancel', requestId, '--wait', '25'])).toMatchObject({
    state: 'cancelled',
  });
  expect(await agent.send('next', { waitSeconds: 25 })).toMatchObject({ state: 'confirmed', nonce: 1 });
});

test("one request's signing error is not the status of another", async () => {
  const { home, agent, proxy, until } = await startFaultyWorld({ policy: limits() });
  await initOperator(home);
  const sent = await agent.send('sent');
  const asked = await agent.send('asked', { amount: '0.5' });
  proxy.use(on('eth_call', () => rpcError('the node is busy')));

  await home.run(['requests', 'approve', asked.requestId, '--yes', '--wait', '0'], SIGNED);

  await until(asked, { state: 'approved', waiting: { reason: 'lane_blocked' } });
  await until(sent, { state: 'broadcast', waiting: { reason: 'block' } });
});

/** An engine in this process that has unlocked the account's key, and an order that its custody would sign. */
async function startCustody() {
  const world = await startWorld();
  const { engine } = await openDesk(world.home);
  const { requestId } = await world.agent.simulate('invoice');
  const request = await engine.read((state) => state.request(requestId));
  const driver = engine.driver(world.chain.id);
  await engine.custody.unlock(world.accountId, driver.info);
  const reading = { block: request.intent.block, observedAt: moment(systemClock) };
  const order = { purpose: 'original', fees: request.intent.fees, nonce: 0, reading };
  return {
    ...world,
    engine,
    request,
    sign: (approval) => engine.custody.sign({ ...request, approval }, order, driver),
  };
}

test("custody refuses an approval that is soundly signed by a key that is no operator's", async () => {
  const { request, sign } = await startCustody();
  const stranger = signerFromSeed(new Uint8Array(32).fill(1));
  const forged = {
    by: 'operator',
    operator: 'operator',
    publicKey: stranger.publicKey,
    signature: stranger.sign(request.digest),
  };

  expect(sign({ by: 'caller' })).toHaveProperty('hash');
  expect(() => sign(forged)).toThrow("not an operator's");
});

test('a key that another process deletes is wiped from this one', async () => {
  const { home, engine, accountId, sign } = await startCustody();

  await home.json(['account', 'delete', accountId, '--force']);
  await engine.read(() => undefined);

  expect(() => sign({ by: 'caller' })).toThrow('was unlocked');
  expect(engine.custody.accountIds()).toEqual([]);
});
