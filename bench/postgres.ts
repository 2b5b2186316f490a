import { startPostgres } from '../scripts/postgres-server.js';
import { type Chain, startChain } from './support/chain.js';
import { type Env, makeHome, type Server, startServer } from './support/home.js';
import { alternate, figure, type Measure, type Row } from './support/measure.js';
import { newAccount, payInTwoCalls, rateAtOnce, rateInTurn, settle } from './support/payments.js';
import { type Scope, scoped } from './support/scope.js';

/** Servers with a home each, which take turns to payInTwoCalls from one account. */
async function startHosts(scope: Scope, chain: Chain, count: number, env: Env = {}) {
  const home = makeHome(scope, chain.url, env);
  const first = await startServer(scope, home.env);
  const shared = { ...env, WAYBILL_MASTER_KEY: home.env.WAYBILL_MASTER_KEY ?? '' };
  const servers: Server[] = [first];
  while (servers.length < count)
    servers.push(await startServer(scope, makeHome(scope, chain.url, shared).env));
  return async (rateOf: typeof rateAtOnce, payments: number) => {
    // Anvil slows as its history grows, which would hide the stores' difference.
    await chain.reset();
    const accountId = await newAccount(first, chain);
    for (const server of servers) await settle(server, accountId);
    const rate = await rateOf(chain, payments, (to, index) =>
      payInTwoCalls(servers[index % count] ?? first, accountId, to),
    );
    await settle(first, accountId);
    return rate;
  };
}

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const [inTurn, atOnce] = quick ? [30, 100] : [50, 500];
    const postgres = await startPostgres();
    scope.defer(() => postgres.stop());
    const chain = await startChain(scope);
    const onDatabase = async (count: number) =>
      startHosts(scope, chain, count, { WAYBILL_DATABASE_URL: await postgres.newDatabase() });
    const file = await startHosts(scope, chain, 1);
    const [one, two, four] = [await onDatabase(1), await onDatabase(2), await onDatabase(4)];
    const rates = await alternate(
      { rounds: quick ? 1 : 3, warmUp: 1 },
      {
        file: () => file(rateAtOnce, atOnce),
        one: () => one(rateAtOnce, atOnce),
        two: () => two(rateAtOnce, atOnce),
        four: () => four(rateAtOnce, atOnce),
        fileInTurn: () => file(rateInTurn, inTurn),
        oneInTurn: () => one(rateInTurn, inTurn),
      },
    );
    const row = (measure: string, rate: number, baseline: number, target?: Row['target']): Row => ({
      measure,
      baseline: 'one process on a file',
      value: rate / baseline,
      target,
      detail: `${figure(rate)} and ${figure(baseline)} a second`,
    });
    const half = { atLeast: 0.5 };
    return [
      row(`${atOnce} at once on PostgreSQL, one process`, rates.one, rates.file, half),
      row(`${atOnce} at once on PostgreSQL, two processes`, rates.two, rates.file, half),
      row(`${atOnce} at once on PostgreSQL, four processes`, rates.four, rates.file, half),
      row('One at a time on PostgreSQL', rates.oneInTurn, rates.fileInTurn),
    ];
  });
