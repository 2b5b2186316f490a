import { type Chain, newAddress, startChain } from './support/chain.js';
import { makeHome, type Server, startServer } from './support/home.js';
import { alternate, elapsedMs, figure, type Measure, type Row } from './support/measure.js';
import { landed, newAccount, payInTwoCalls, settle } from './support/payments.js';
import { scoped } from './support/scope.js';

/** The time for one payment from each of `payers`, all asked for together, to reach the chain. */
async function msToPay(chain: Chain, server: Server, payers: string[]): Promise<number> {
  const to = newAddress();
  const ms = await elapsedMs(async () => {
    await Promise.all(payers.map((accountId) => payInTwoCalls(server, accountId, to)));
    await landed(chain, to, payers.length);
  });
  await Promise.all([...new Set(payers)].map((accountId) => settle(server, accountId)));
  return ms;
}

/** Each size has a chain, a home and a server of its own. */
function tenfold(
  what: string,
  size: number,
  rounds: number,
  payersOf: (size: number, newPayer: () => Promise<string>) => Promise<string[]>,
): Promise<Row> {
  return scoped(async (scope) => {
    async function contender(count: number, warmUps: number) {
      const chain = await startChain(scope);
      const server = await startServer(scope, makeHome(scope, chain.url).env);
      const payers = await payersOf(count, () => newAccount(server, chain));
      // Both servers have made as many payments before they are timed, or the small one would be the colder.
      for (let round = 0; round < warmUps; round++) await msToPay(chain, server, payers);
      return () => msToPay(chain, server, payers);
    }
    const ms = await alternate(
      { rounds },
      { few: await contender(size, 10), many: await contender(10 * size, 1) },
    );
    return {
      measure: `Ten times the ${what}: ${10 * size}, paying at once`,
      baseline: `${size}`,
      value: ms.many / ms.few,
      target: { atMost: 11 },
      detail: `${figure(ms.many)} and ${figure(ms.few)} ms`,
    };
  });
}

export const measure: Measure = async ({ quick }) => [
  await tenfold('requests', quick ? 20 : 100, quick ? 1 : 3, async (count, newPayer) =>
    Array<string>(count).fill(await newPayer()),
  ),
  await tenfold('accounts', quick ? 3 : 10, quick ? 1 : 5, async (count, newPayer) => {
    const payers: string[] = [];
    while (payers.length < count) payers.push(await newPayer());
    return payers;
  }),
];
