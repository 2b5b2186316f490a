import { toHex } from 'viem/utils';
import { beforeEach, expect, test } from 'vitest';
import { startChain } from '../support/chain.js';
import { httpError } from '../support/faults/proxy.js';
import { PAID, SEPOLIA, startFaultyWorld } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';
import { approvalOf, configFor } from '../support/world.js';

beforeEach(useBinary);

const MONTH_MS = 30 * 86_400_000;

/** A payment whose command ended before its block, then a month in which no process runs. */
async function aMonthLater(options) {
  const world = await startFaultyWorld({ chainId: SEPOLIA, ...options });
  const { chain, home, machine, recipient, server } = world;
  await server.close();
  const send = (...more) =>
    home.json(
      ['transfer', 'send', '--to', recipient, '--amount', '0.6ETH', '--yes', '--wait', '0', ...more],
      { exit: 5 },
    );
  await send();
  await chain.mine(70);
  machine.setClock(MONTH_MS);
  await chain.rpc('evm_setNextBlockTimestamp', Math.floor((Date.now() + MONTH_MS) / 1000));
  await chain.rpc('evm_mine');
  return { send };
}

test('a daily limit lapses although nothing has watched the payment that used it', async () => {
  const { send } = await aMonthLater({ policy: 'assets.native = { per_day = "1" }' });
  expect(await send('--idempotency-key', 'next-month')).toMatchObject({ state: 'broadcast', nonce: 1 });
});

test('the same payment with no key, a month later, is a new payment', async () => {
  const { send } = await aMonthLater();
  expect(await send()).toMatchObject({ deduplicated: false, nonce: 1 });
});

test('a key whose maxFee proved too low can be simulated again with a higher one', async () => {
  const { agent, chain, server, land } = await startFaultyWorld();
  const simulated = await agent.simulate('invoice', { maxFee: '0.00005' });
  await chain.rpc('anvil_setNextBlockBaseFeePerGas', toHex(100_000_000_000n));
  await chain.mine();
  expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject({
    code: 'fee_above_ceiling',
  });

  expect(await land(await agent.send('invoice', { maxFee: '0.05' }))).toMatchObject(PAID);
});

test('an outage between simulation and execution does not move a payment to a fork', async () => {
  const args = ['--timestamp', `${Math.floor(Date.now() / 1000) - 5}`];
  const world = await startFaultyWorld({ args });
  const { chain, home, proxy, address } = world;
  const fork = await startChain({ args });
  await fork.fund(address, '11');
  await fork.mine(3);
  home.configure(configFor(chain.id, [proxy.url, fork.url]));
  await world.server.close();
  const agent = await world.newAgent();
  const simulated = await agent.simulate('invoice');

  const lift = proxy.use(() => httpError(502));
  expect(await agent.server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject({
    code: 'chain_unreachable',
  });
  lift();

  expect(await world.land(await agent.execute(simulated), agent)).toMatchObject(PAID);
  expect(await world.payments()).toBe(1);
});
