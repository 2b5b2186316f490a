import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseEther } from 'viem/utils';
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
export async function pay(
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

/** Pays once and waits. Before a timing that unlocks the key, and after one it leaves the server nothing to record. */
export const settle = (server: Server, accountId: string) => pay(server, accountId, newAddress(), 45);

/** Resolves once `to` holds exactly `count` payments. */
export async function landed(chain: Chain, to: string, count: number): Promise<void> {
  const expected = BigInt(count) * parseEther(AMOUNT);
  for (const deadline = Date.now() + STUCK_AFTER_MS; ; await sleep(2)) {
    const balance = await chain.balance(to);
    if (balance === expected) return;
    if (balance > expected || Date.now() > deadline)
      throw new Error(`${balance / parseEther(AMOUNT)} payments landed, of ${count}.`);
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
