import { startPostgres } from '../scripts/postgres-server.js';
import { type Chain, startChain } from './support/chain.js';
import { type Env, makeHome, type Server, startServer } from './support/home.js';
import { alternate, figure, type Measure, type Row } from './support/measure.js';
import { newAccount, pay, rateAtOnce, rateInTurn } from './support/payments.js';
import { type Scope, scoped } from './support/scope.js';

/** Servers with a home each, which take turns to pay from one account. */
async function startHosts(scope: Scope, chain: Chain, count: number, env: Env = {}) {
  const home = makeHome(scope, chain.url, env);
  const first = await startServer(scope, home.env);
  const accountId = await newAccount(first, chain);
  const shared = { ...env, WAYBILL_MASTER_KEY: home.env.WAYBILL_MASTER_KEY ?? '' };
  const servers: Server[] = [first];
  while (servers.length < count)
    servers.push(await startServer(scope, makeHome(scope, chain.url, shared).env));
  return (to: string, index: number) => pay(servers[index % count] ?? first, accountId, to);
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
        file: () => rateAtOnce(chain, atOnce, file),
        one: () => rateAtOnce(chain, atOnce, one),
        two: () => rateAtOnce(chain, atOnce, two),
        four: () => rateAtOnce(chain, atOnce, four),
        fileInTurn: () => rateInTurn(chain, inTurn, file),
        oneInTurn: () => rateInTurn(chain, inTurn, one),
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
