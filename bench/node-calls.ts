import { setTimeout as sleep } from 'node:timers/promises';
import { newAddress, startChain } from './support/chain.js';
import { makeHome, type Server, startServer } from './support/home.js';
import { alternate, figure, type Measure, median } from './support/measure.js';
import { startMeter } from './support/meter.js';
import { landed, newAccount, pay, payInTwoCalls, settle } from './support/payments.js';
import { type Scope, scoped } from './support/scope.js';

const LATENCY_MS = 20;

// A new wait polls quickly at first, which is not the steady state.
const SETTLING_MS = 1000;

async function metered(scope: Scope, latencyMs?: number) {
  const chain = await startChain(scope);
  const meter = await startMeter(scope, chain.url, latencyMs);
  const server = await startServer(scope, makeHome(scope, meter.url).env);
  return { chain, meter, server, accountId: await newAccount(server, chain) };
}

async function roundTrips(
  scope: Scope,
  send: (server: Server, accountId: string) => Promise<unknown>,
): Promise<number> {
  const { meter, server, accountId } = await metered(scope, LATENCY_MS);
  const depths: number[] = [];
  for (let round = 0; round < 5; round++) {
    const exchanges = await meter.during(() => send(server, accountId));
    const sent = exchanges.find(({ methods }) => methods.includes('eth_sendRawTransaction'));
    depths.push(sent?.depth ?? Number.NaN);
  }
  return median(depths);
}

/** Calls a second, each call of a batch counted, while every request has a caller who waits for it. */
async function callsWhileWaiting(scope: Scope, count: number, windowMs: number): Promise<number> {
  const { chain, meter, server, accountId } = await metered(scope);
  await chain.rpc('evm_setAutomine', false);
  const to = newAddress();
  const ids = await Promise.all(Array.from({ length: count }, () => payInTwoCalls(server, accountId, to)));
  const waits = Promise.all(
    ids.map((requestId) => server.call('get_transaction_status', { requestId, waitSeconds: 45 })),
  );
  await sleep(SETTLING_MS);
  const exchanges = await meter.during(() => sleep(windowMs));
  await chain.rpc('evm_mine');
  await Promise.all([waits, landed(chain, to, count)]);
  return (exchanges.flatMap(({ methods }) => methods).length * 1000) / windowMs;
}

export const measure: Measure = async ({ quick }) => {
  const [count, windowMs] = quick ? [100, 1000] : [500, 2000];
  const trips = await scoped((scope) => roundTrips(scope, settle));
  const payTrips = await scoped((scope) =>
    roundTrips(scope, (server, accountId) => pay(server, accountId, newAddress(), 0, 45)),
  );
  const calls = await alternate(
    { rounds: quick ? 1 : 3 },
    {
      one: () => scoped((scope) => callsWhileWaiting(scope, 1, windowMs)),
      many: () => scoped((scope) => callsWhileWaiting(scope, count, windowMs)),
    },
  );
  return [
    {
      measure: 'Round trips in sequence, from `pay` up to and including the send',
      value: payTrips,
      unit: '',
      target: { atMost: 3 },
    },
    { measure: 'The same, from `simulate_transaction`', value: trips, unit: '', target: { atMost: 5 } },
    {
      measure: `Node calls while ${count} requests wait and no block comes`,
      baseline: 'while 1 waits',
      value: calls.many / calls.one,
      target: { atMost: 2 },
      detail: `${figure(calls.many)} and ${figure(calls.one)} a second`,
    },
  ];
};
