import { execFileSync } from 'node:child_process';
import { newAddress, startChain } from './support/chain.js';
import { history } from './support/history.js';
import { BIN, type Home, makeHome, startServer } from './support/home.js';
import { alternate, elapsedMs, figure, type Measure } from './support/measure.js';
import { landed, newAccount, payInTwoCalls } from './support/payments.js';
import { scoped } from './support/scope.js';
import { scales } from './support/weigh.js';

// A home that has been in use since its index was built.
const RECENT_PAYMENTS = 40;

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const length = quick ? 100_000 : 1_000_000;
    const chain = await startChain(scope);
    const scale = await scales(scope);
    let megabytes = 0;

    async function starter({ env }: Home, payments: number) {
      // Any command builds the index, which the first server would otherwise do.
      execFileSync(process.execPath, [BIN, 'account', 'list'], { env, stdio: 'ignore' });
      const first = await startServer(scope, env);
      const accountId = await newAccount(first, chain);
      for (let paid = 0; paid < payments; paid++) await payInTwoCalls(first, accountId, newAddress());
      await first.close();
      return () =>
        scoped(async (round) => {
          const to = newAddress();
          const began = performance.now();
          const server = await startServer(round, { ...env, ...scale.env }, [...scale.args, BIN, 'mcp']);
          await payInTwoCalls(server, accountId, to);
          await landed(chain, to, 1);
          const ms = performance.now() - began;
          await server.close();
          megabytes = Math.max(megabytes, scale.megabytes());
          return ms;
        });
    }

    const long = await history(chain, length);
    const ms = await alternate(
      { rounds: quick ? 3 : 7, warmUp: 1 },
      {
        empty: await starter(makeHome(scope, chain.url), 0),
        tenth: await starter(await history(chain, length / 10), RECENT_PAYMENTS),
        long: await starter(long, RECENT_PAYMENTS),
      },
    );
    const server = await startServer(scope, long.env);
    const search = () => elapsedMs(() => server.call('list_transactions', { state: 'replaced' }));
    const { searchMs } = await alternate({ rounds: 3, warmUp: 1 }, { searchMs: search });
    const lines = `${length.toLocaleString('en')} lines`;
    return [
      {
        measure: `Start and first payment, on ${lines}`,
        baseline: 'an empty journal',
        value: ms.long / ms.empty,
        target: { atMost: 1.5 },
        detail: `${figure(ms.long)} and ${figure(ms.empty)} ms`,
      },
      { measure: 'Its peak memory', value: megabytes, unit: 'MB', target: { atMost: 200 } },
      {
        measure: 'Ten times the history: start and first payment',
        baseline: 'a tenth of the lines',
        value: ms.long / ms.tenth,
        target: { atMost: 11 },
        detail: `${figure(ms.long)} and ${figure(ms.tenth)} ms`,
      },
      { measure: `\`list_transactions\` that searches all ${lines} in vain`, value: searchMs, unit: 'ms' },
    ];
  });
