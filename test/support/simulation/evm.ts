import { privateKeyToAddress } from 'viem/accounts';
import { getAddress } from 'viem/utils';
import { evmDriver } from '../../../src/chains/evm/driver.js';
import { sha256 } from '../../../src/core/digest.js';
import { evmSwap } from '../../../src/features/swap/index.js';
import { paraswap } from '../../../src/features/swap/paraswap/service.js';
import { wallet } from '../../../src/features/wallet/index.js';
import type { SimulatedChain } from './chain.js';
import { DOLLAR, DOLLARS_PER_DAY } from './dollar.js';
import { BASE_FEE, EvmBlocks, GAS, TIP } from './evm-blocks.js';
import { EvmNode, LIES } from './evm-node.js';
import { BOUGHT, Market, SILENT, SOLD, UNIT } from './market.js';

const CHAIN_ID = 1;
const KEY = sha256('the simulated account');
const ADDRESS = privateKeyToAddress(`0x${KEY}`);
const URL_TOKEN = 'Zq7tokenOfTheUrl';

const SOLD_PER_DAY = 500n * UNIT;
const SERVICE = { url: new URL('https://swaps.invalid'), secrets: [], intervalMs: 200, timeoutMs: 4000 };

const addressOf = (name) => getAddress(`0x${sha256(name).slice(0, 40)}`);

export function simulatedEvm(world, { nodes: nodeCount, sendWindow, legacy, allowance = 0 }): SimulatedChain {
  const market = new Market(world, ADDRESS, BigInt(allowance) * UNIT);
  const chain = new EvmBlocks(world.time, market, (hash) => world.audit.isLost(hash));
  const urls = Array.from({ length: nodeCount }, (_, index) => `https://n${index}.invalid/${URL_TOKEN}`);
  const nodes = urls.map((url) => new EvmNode(world, chain, { url, chainId: CHAIN_ID, from: ADDRESS }));
  const config = {
    chainId: CHAIN_ID,
    rpcUrls: urls.map((url) => new URL(url)),
    feeMode: legacy ? 'legacy' : undefined,
    sendWindow,
    bumpAfterBlocks: 2,
    rpcTimeoutMs: 4000,
  };

  return {
    id: `eip155:${CHAIN_ID}`,
    decimals: 18,
    account: { secret: { type: 'private_key', value: `0x${KEY}` }, address: ADDRESS },
    secrets: [KEY, URL_TOKEN],
    usualCeiling: 2n * GAS * (2n * BASE_FEE + TIP),
    recipient: (index) => addressOf(`recipient ${index}`),
    driver: (process) =>
      evmDriver(config, process.clock, ({ href }) => nodes[urls.indexOf(href)].transport(process), {
        ...wallet.open().evmKinds(),
        swap: evmSwap(paraswap(SERVICE, process.clock, market.fetch(process))),
      }),
    market,
    soldPerDay: SOLD_PER_DAY,
    blocks: chain,
    tokens: {
      [SOLD.toLowerCase()]: { decimals: 6, perDay: `${SOLD_PER_DAY}` },
      [BOUGHT.toLowerCase()]: { decimals: 6 },
      [SILENT.toLowerCase()]: { decimals: 6 },
      [DOLLAR.toLowerCase()]: { decimals: 6, perDay: `${DOLLARS_PER_DAY}` },
    },
    mined: () =>
      chain.blocks.flatMap(({ receipts, hash, number, timestamp }) =>
        receipts.map((receipt) => ({
          ...receipt,
          blockHash: hash,
          timeMs: timestamp * 1000,
          final: number <= chain.finalHeight,
        })),
      ),

    mine: () => chain.mine(),
    reorg: (depth, lost) => chain.reorg(depth, lost),
    forgetPool: () => chain.pool.clear(),
    resurrect() {
      const old = world.random.pick(
        [...chain.seen.values()].filter(({ nonce }) => nonce >= chain.head.nonce),
      );
      if (old) chain.pool.set(old.nonce, old);
    },
    stranger({ outbids, drains }) {
      const cap = 20n * BASE_FEE;
      chain.submit({
        hash: chain.newHash(),
        nonce: outbids ? chain.head.nonce : chain.pendingNonce,
        to: addressOf('stranger'),
        data: '0x',
        amount: drains ? (chain.head.balance * 98n) / 100n : 1n,
        cap,
        tip: cap,
        worstCaseFee: GAS * cap,
        secrets: [],
      });
    },
    refusePayments: (recipient, ms) => chain.refusing.cast(recipient, ms),
    raiseFees: (percent, ms) => chain.feePercent.cast(percent, ms),
    hideLogs: (where, ms) => chain.hiddenLogs.cast(where, ms),
    congest: (ms) => chain.congested.cast(true, ms),
    lie: ({ node, lie, percent, ms }) =>
      nodes[node % nodes.length].lie.cast({ lie: LIES[lie % LIES.length], percent }, ms),
    calm() {
      for (const spell of [
        chain.refusing,
        chain.feePercent,
        chain.congested,
        chain.hiddenLogs,
        market.pricePercent,
        market.outage,
      ])
        spell.lift();
      for (const { lie } of nodes) lie.lift();
      chain.staysFunded = true;
    },
  };
}
