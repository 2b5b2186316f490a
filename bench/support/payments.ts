import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatEther, parseEther } from 'viem/utils';
import { CHAIN, type Chain, newAddress } from './chain.js';
import type { Server } from './home.js';
import { perSecond } from './measure.js';

export const AMOUNT = '0.0001';

const STUCK_AFTER_MS = 60_000;

/** Makes a funded account, and gives its id. */
export async function newAccount(server: Server, chain: Chain): Promise<string> {
  const { accountId, addresses } = await server.call<{ accountId: string; addresses: { evm: string } }>(
    'create_wallet',
    { label: randomUUID() },
  );
  await chain.fund(addresses.evm);
  return accountId;
}

/** Simulates and executes one payment. Returns its id once it has been sent or, with `waitSeconds`, mined. */
export async function payInTwoCalls(
  server: Server,
  accountId: string,
  to: string,
  waitSeconds?: number,
): Promise<string> {
  const { preflight } = await server.call<{ preflight: { simulationId: string; intentDigest: string } }>(
    'simulate_transaction',
    {
      accountId,
      chain: CHAIN,
      operation: { type: 'transfer', asset: 'native', to, amount: AMOUNT },
      idempotencyKey: randomUUID(),
    },
  );
  const { simulationId, intentDigest } = preflight;
  await server.call('execute_transaction', { simulationId, intentDigest, waitSeconds });
  return simulationId;
}

/** One call of `pay`. Amounts differ by a wei, since it stops at a payment that repeats another. */
export const pay = (server: Server, accountId: string, to: string, index = 0, waitSeconds?: number) =>
  server.call('pay', {
    to,
    amount: formatEther(parseEther(AMOUNT) + BigInt(index)),
    asset: 'native',
    accountId,
    idempotencyKey: randomUUID(),
    waitSeconds,
  });

/** Pays once and waits. Before a timing that unlocks the key, and after one it leaves the server nothing to record. */
export const settle = (server: Server, accountId: string) =>
  payInTwoCalls(server, accountId, newAddress(), 45);

/** Resolves once `to` holds exactly `count` payments. */
export async function landed(chain: Chain, to: string, count: number): Promise<void> {
  for (const deadline = Date.now() + STUCK_AFTER_MS; ; await sleep(2)) {
    const paid = (await chain.balance(to)) / parseEther(AMOUNT);
    if (paid === BigInt(count)) return;
    if (paid > count || Date.now() > deadline) throw new Error(`${paid} payments landed, of ${count}.`);
  }
}

type Send = (to: `0x${string}`, index: number) => Promise<unknown>;

/** Payments a second that reach the chain, when each is asked for after the last was sent. */
export function rateInTurn(chain: Chain, count: number, send: Send): Promise<number> {
  const to = newAddress();
  return perSecond(count, async () => {
    for (let index = 0; index < count; index++) await send(to, index);
    await landed(chain, to, count);
  });
}

/** Payments a second that reach the chain, when all are asked for together. */
export function rateAtOnce(chain: Chain, count: number, send: Send): Promise<number> {
  const to = newAddress();
  return perSecond(count, async () => {
    await Promise.all(Array.from({ length: count }, (_, index) => send(to, index)));
    await landed(chain, to, count);
  });
}
