import { mnemonicToAccount } from 'viem/accounts';
import { parseEther, parseGwei } from 'viem/utils';
import { expect } from 'vitest';
import { RECENT_BLOCKS } from '../../../src/core/chain-view.js';
import { newAddress, startChain } from '../chain.js';
import { startWorld } from '../world.js';
import { faultyMachine } from './machine.js';
import { gethPool } from './nodes.js';
import { rpcError, SEND, startProxy } from './proxy.js';

export const PAID = { state: 'confirmed', final: true };
export const waitingFor = (reason) => ({ final: false, waiting: { reason } });

/** A chain id that is not a development chain's. */
export const SEPOLIA = 11155111;

/** Someone else with the key of `signer`, who outbids whatever is pending at `nonce`. Gives the hash. */
export async function spendAs(signer, chain, nonce) {
  const raw = await signer.signTransaction({
    chainId: chain.chainId,
    nonce,
    to: newAddress(),
    value: 1n,
    gas: 21_000n,
    maxFeePerGas: parseGwei('100'),
    maxPriorityFeePerGas: parseGwei('50'),
  });
  return chain.rpc(SEND, raw);
}

/**
 * A world with a proxy for each of its `urls`, on a machine that can be made to fail. Blocks are mined only
 * when the test says so, which also keeps anvil from stranding a send that races its mining.
 */
export async function startFaultyWorld({ urls = 1, args = [], ...options } = {}) {
  const machine = faultyMachine();
  const proxies = [];
  const world = await startWorld({
    ...options,
    args: ['--no-mining', ...args],
    env: machine.env,
    async via(chain) {
      while (proxies.length < urls) proxies.push(await startProxy(chain.url));
      return proxies.map(({ url }) => url);
    },
  });
  const { chain, home, agent, address, accountId, recipient } = world;
  let signer = null;

  /** Polls the status until it matches, and gives it. */
  async function until(request, expected, asker = agent) {
    const seen = [];
    await expect
      .poll(async () => {
        seen.push(await asker.status(request));
        return seen.at(-1);
      })
      .toMatchObject(expected);
    return seen.at(-1);
  }

  /** Mines once the node holds all that was signed up to this request. */
  async function land(request, asker = agent) {
    const { nonce } = await asker.status(request);
    await expect.poll(() => chain.count(address, 'pending')).toBeGreaterThan(nonce);
    await chain.mine();
    return until(request, { state: 'confirmed' }, asker);
  }

  return {
    ...world,
    machine,
    proxies,
    proxy: proxies[0],
    until,
    land,
    pay: async (key, fields, asker = agent) => land(await asker.send(key, fields), asker),
    /** How many payments of the usual amount the recipient has had. */
    payments: async (on = chain) => Number(await on.balance(recipient)) / Number(parseEther('0.01')),
    /** Each status call makes a pass over the lane, so whatever was going to happen has had its chance. */
    async afterSomePasses(request, asker = agent) {
      for (let pass = 0; pass < 3; pass++) await asker.status(request);
      return asker.status(request);
    },
    async stranger(nonce, on = chain) {
      signer ??= mnemonicToAccount((await home.json(['account', 'export', accountId])).mnemonic);
      return spendAs(signer, on, nonce);
    },
  };
}

/** A world whose node is geth with a pool that no block empties. */
export async function startCongestedWorld(options) {
  const world = await startFaultyWorld(options);
  const pool = gethPool(world.chain);
  world.proxy.use(pool.rule);
  const amend = (tool) => (request, fields) => [tool, { requestId: request.requestId, ...fields }];
  return { ...world, pool, speedUp: amend('speed_up_transaction'), cancel: amend('cancel_transaction') };
}

/** A chain with the world's id and another first block, on which its account is funded too. */
export async function startOtherHistory({ chain, address }) {
  const { timestamp } = await chain.rpc('eth_getBlockByNumber', '0x0', false);
  const other = await startChain({ chainId: chain.chainId, args: ['--timestamp', `${timestamp - 1}`] });
  await other.fund(address);
  return other;
}

/** Buries all that has been mined, and has the node lose those blocks and their state. Gives what undoes that. */
export async function pruneHistory(chain, proxy) {
  const last = Number(await chain.rpc('eth_blockNumber'));
  await chain.mine(RECENT_BLOCKS + 2);
  const isLost = (tag) => Number(tag) > 0 && Number(tag) <= last + 1;
  return proxy.use((call, next) => {
    const { method, params } = call;
    if (method === 'eth_getTransactionCount' && isLost(params[1])) return rpcError('missing trie node');
    return method === 'eth_getBlockByNumber' && params[1] && isLost(params[0])
      ? { result: null }
      : next(call);
  });
}
