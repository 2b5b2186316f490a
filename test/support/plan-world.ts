import { onTestFinished } from 'vitest';
import { createWaybill } from '../../src/index.js';
import { newAddress, startChain } from './chain.js';
import { makeHome } from './home.js';
import { startParaswap } from './paraswap.js';
import { deployRouter, deployToken, sendAs } from './tokens.js';
import { configFor } from './world.js';

/** A market where 1 `usd`, which is like USDT, buys 0.5 `gold`, and an outside wallet that holds 1000 `usd`. */
export async function startPlanWorld({ chainId = 31337, args, settings, swap = '' } = {}) {
  const chain = await startChain({ chainId, args });
  const usd = await deployToken(chain, 'usdt');
  const gold = await deployToken(chain, 'plain', { decimals: 18 });
  const router = await deployRouter(chain);
  const api = await startParaswap(chain);
  const user = newAddress();
  await router.setRate(usd, gold, '0.5');
  await usd.mint(user, '1000');
  await chain.fund(user);
  const home = makeHome({
    config: `${settings ? configFor(chain.id, chain.url, { settings }) : ''}\n${api.config}${swap}`,
    env: { PARASWAP_ALLOWED_CHAINS: `${chainId}`, [`PARASWAP_RPC_URLS_${chainId}`]: chain.url },
  });
  const order = (more, src = usd, dest = gold) => ({
    chain_id: chainId,
    src_token: src.address,
    src_decimals: src.decimals,
    dest_token: dest.address,
    dest_decimals: dest.decimals,
    amount: '200',
    user_address: user,
    ...more,
  });
  return {
    chain,
    usd,
    gold,
    router,
    api,
    user,
    home,
    order,
    /** What the wallet does with a plan's transactions. It gives their hashes. */
    async send(...transactions) {
      const hashes = [];
      for (const each of transactions) hashes.push((await sendAs(chain, user, each)).transactionHash);
      return hashes;
    },
    /** The tools in this process. */
    async library() {
      const waybill = await createWaybill({ env: home.env, watch: false });
      onTestFinished(waybill.close);
      return {
        ...waybill,
        build: (...how) => waybill.buildSwapTransaction(order(...how)),
        track: ({ request_id }, transaction_hashes, wait_seconds) =>
          waybill.trackSwap({ request_id, transaction_hashes, wait_seconds }),
      };
    },
  };
}
