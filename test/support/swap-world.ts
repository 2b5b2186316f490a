import { expect } from 'vitest';
import { startChain } from './chain.js';
import { faultyMachine } from './faults/machine.js';
import { startProxy } from './faults/proxy.js';
import { makeHome } from './home.js';
import { startParaswap } from './paraswap.js';
import { importAccount } from './set-up.js';
import { COIN, deployRouter, deployToken, ROUTER } from './tokens.js';
import { approvalOf, configFor } from './world.js';

/**
 * An account with 1000 of a USDT-like token, SOLD, which buys 0.5 of BOUGHT and 0.001 of the coin. Blocks
 * are mined only when the test says so.
 */
export async function startSwapWorld({ policy, settings = '', allowance, soldKind = 'usdt' } = {}) {
  const chain = await startChain({ args: ['--no-mining'] });
  const sold = await deployToken(chain, soldKind);
  const bought = await deployToken(chain, 'plain', { decimals: 18 });
  const router = await deployRouter(chain);
  await router.setRate(sold, bought, '0.5');
  await router.setRate(sold, COIN, '0.001');
  await router.setRate(COIN, sold, '1000');
  await bought.mint(ROUTER, '1000000');
  await sold.mint(ROUTER, '1000000');
  const [api, proxy, machine] = [await startParaswap(chain), await startProxy(chain.url), faultyMachine()];
  const config = (policy) =>
    configFor(chain.id, proxy.url, {
      settings: `tokens = { SOLD = "${sold.address}", BOUGHT = "${bought.address}" }\n${settings}`,
      policy,
    }) + api.config;
  const home = makeHome({ config: config(policy), env: machine.env });

  // Imported, so that the nonce of an allowance that was granted beforehand is no drift.
  const key = `0x${'5a'.repeat(32)}`;
  const { accountId, addresses } = await importAccount(home, 'trader', key);
  const address = addresses.evm;
  await chain.fund(address);
  await sold.mint(address, '1000');
  if (allowance) await sold.approve(address, ROUTER, allowance);
  const firstNonce = await chain.count(address);

  const input = (idempotencyKey, fields) => ({
    accountId,
    chain: chain.id,
    operation: { type: 'swap', asset: 'SOLD', amount: '200', forAsset: 'BOUGHT', ...fields },
    idempotencyKey,
  });
  const world = {
    ...{ chain, sold, bought, router, api, proxy, machine, home, config, accountId, address, input },
    server: await home.server(),
    simulate: (key, fields) => world.server.call('simulate_transaction', input(key, fields)),
    execute: (view) => world.server.call('execute_transaction', approvalOf(view)),
    status: ({ requestId }) => world.server.call('get_transaction_status', { requestId }),
    send: async (key, fields) => world.execute(await world.simulate(key, fields)),
    /** How many of the account's transactions have been mined, or are pending too, since the set-up. */
    used: async (block) => (await chain.count(address, block)) - firstNonce,
    untilSent: (count) => expect.poll(() => world.used('pending')).toBe(count),
    /** Mines until the request has ended, and gives it. */
    async finish(view) {
      for (let blocks = 0; blocks < 200; blocks++) {
        await chain.mine();
        const latest = await world.status(view);
        if (latest.final) return latest;
      }
      throw new Error(`It never ended: ${JSON.stringify(await world.status(view))}`);
    },
    holdings: async () => ({
      sold: await sold.balanceOf(address),
      bought: await bought.balanceOf(address),
      allowance: await sold.allowance(address, ROUTER),
    }),
  };
  return world;
}

export const actionsOf = ({ steps }) => steps.map(({ action, state }) => `${action} ${state}`);
