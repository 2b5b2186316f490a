import { randomBytes, randomUUID } from 'node:crypto';
import { type Hex, toHex } from 'viem';
import { REGISTRY } from '../../src/app/product.js';
import { evmDriver } from '../../src/chains/evm/driver.js';
import type { Clock } from '../../src/core/clock.js';
import { Vault } from '../../src/custody/vault.js';
import { memoryVaultStore } from '../../src/custody/vault-file.js';
import { addAccount } from '../../src/engine/admin/accounts.js';
import { execute } from '../../src/engine/commands/execute.js';
import { simulate } from '../../src/engine/commands/simulate.js';
import { Engine } from '../../src/engine/engine.js';
import { Watcher } from '../../src/engine/watcher.js';
import { wallet } from '../../src/features/wallet/index.js';
import { MemoryStore } from '../../src/journal/memory-store.js';
import { Time } from '../../test/support/simulation/time.js';
import { NETWORKS, type Network, TimedChain } from './timed-chain.js';

// What payments cost in calls to a node. The real engine runs on simulated time, so every run gives the same figures.

const ACTOR = { kind: 'library' } as const;
const MINUTE = 60_000;

/** Each of `nodes` stands behind a URL. */
export async function startServer(network: Network, nodes = [(chain: TimedChain) => chain.transport]) {
  const time = new Time();
  const clock: Clock = {
    now: () => time.trueNow,
    elapsed: () => time.elapsed,
    sleep: (ms, options) => time.sleep(ms, options?.signal),
  };
  const chain = new TimedChain(network, time);
  const key = randomBytes(32);
  const config = {
    chainId: network.chainId,
    rpcUrls: nodes.map((_, index) => new URL(`http://node.invalid/${index}`)),
    rpcTimeoutMs: 8000,
  };
  const engine = await Engine.open({
    registry: REGISTRY,
    store: new MemoryStore(clock),
    vault: new Vault(memoryVaultStore(), { existing: () => key, forNewVault: () => key }, ''),
    drivers: [
      evmDriver(
        config,
        clock,
        (url) => nodes[Number(url.pathname.slice(1))]?.(chain) ?? chain.transport,
        wallet.open().evmKinds(),
      ),
    ],
    clock,
    newId: randomUUID,
    expiryMs: { caller: 5 * MINUTE, operator: 5 * MINUTE },
    report(message) {
      throw new Error(message);
    },
  });
  /** Lets time pass until the work is done. */
  async function until<T>(work: Promise<T>): Promise<T> {
    let isDone = false;
    const watched = work.finally(() => (isDone = true));
    watched.catch(() => undefined);
    await time.run(60 * MINUTE, () => isDone);
    if (!isDone) throw new Error('It did not end within a simulated hour.');
    return watched;
  }
  const secret = { type: 'private_key', value: toHex(randomBytes(32)) } as const;
  // These load modules, which takes real time while simulated time would run on.
  const { accountId, addresses } = await addAccount(engine, ACTOR, secret, {
    label: 'payer',
    origin: 'created',
    shared: false,
  });
  await engine.custody.unlock(accountId, engine.driver(`eip155:${network.chainId}`).info);
  chain.sender = addresses.evm as Hex;
  new Watcher(engine, { acquire: async () => true, release: async () => undefined });
  async function pay(waitMs: number, asset = 'native') {
    const operation = { type: 'transfer', asset, to: toHex(randomBytes(20)), amount: '1' };
    const { request } = await simulate(engine, ACTOR, {
      accountId,
      chain: `eip155:${network.chainId}`,
      operation,
      idempotencyKey: randomUUID(),
    });
    return execute(engine, ACTOR, request.id, request.digest, { until: time.elapsed + waitMs });
  }
  return {
    time,
    chain,
    until,
    pay,
    async confirmed(asset?: string) {
      const { state } = await until(pay(45_000, asset));
      if (state !== 'confirmed') throw new Error(`The payment is ${state}.`);
    },
    open: () => until(engine.read(({ open }) => open.size)),
    /** What is used in each minute, on average. */
    async rate(minutes: number) {
      const before = { ...chain.used };
      await time.run(minutes * MINUTE);
      return {
        calls: (chain.used.calls - before.calls) / minutes,
        requests: (chain.used.requests - before.requests) / minutes,
      };
    },
  };
}

/** From its simulation until it is final, with a caller who waits for it to be confirmed. */
export async function callsForOnePayment(network: Network, asset?: string): Promise<number> {
  const { time, chain, confirmed, open } = await startServer(network);
  await confirmed(asset);
  await time.run(network.finalityMs + 5 * MINUTE);
  if ((await open()) > 0) throw new Error('The payment did not become final.');
  return chain.used.calls;
}

/** Each is in a block of its own. The ten minutes begin when the last is confirmed. */
export async function callsAwaitingFinality(count: number): Promise<number> {
  const { confirmed, rate, open } = await startServer(NETWORKS.base);
  for (let paid = 0; paid < count; paid++) await confirmed();
  const { calls } = await rate(10);
  if ((await open()) !== count) throw new Error('Some became final too soon.');
  return calls;
}

/** The longest that a waiting caller hears of its block late, over payments that begin at ten points of a block. */
export async function confirmationDelayMs(network: Network): Promise<number> {
  const { time, chain, confirmed } = await startServer(network);
  const delays: number[] = [];
  for (let tenth = 0; tenth < 10; tenth++) {
    await time.run(12_000 - (time.elapsed % 12_000) + (network.blockMs * tenth) / 10);
    await confirmed();
    delays.push(time.elapsed - chain.minedAt);
  }
  return Math.max(...delays);
}

/** In the first minute, with a caller who waits all the while and fees that are bumped. */
export async function requestsWhilePending(): Promise<number> {
  const { chain, pay, rate } = await startServer(NETWORKS.hyperEvm);
  chain.isFull = true;
  const paying = pay(2 * MINUTE);
  return (await Promise.race([rate(1), paying.then(() => Promise.reject(new Error('It ended.')))])).requests;
}

/** In a minute, once the node has refused a payment for ten. */
export async function callsWhileRefused(): Promise<number> {
  const { chain, pay, rate, until } = await startServer(NETWORKS.base);
  chain.refusesSends = true;
  await until(pay(0));
  await rate(10);
  return (await rate(10)).calls;
}
