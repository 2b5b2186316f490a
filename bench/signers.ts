import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { addKms, DUMMY_AWS, startKms } from '../test/support/kms.js';
import { newAddress, startChain } from './support/chain.js';
import { BIN, makeHome, startServer } from './support/home.js';
import { alternate, elapsedMs, figure, type Measure } from './support/measure.js';
import { landed, pay, settle } from './support/payments.js';
import { scoped } from './support/scope.js';

const LATENCY_MS = 150;

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const count = quick ? 20 : 100;
    const [chain, kms] = await Promise.all([startChain(scope), startKms()]);
    scope.defer(kms.close);
    const { env } = makeHome(scope, chain.url, DUMMY_AWS);
    const { stdout } = await promisify(execFile)(process.execPath, [BIN, ...addKms(kms.url), '--json'], {
      env,
    });
    const { accountId } = JSON.parse(stdout);
    await chain.fund(kms.address);
    const server = await startServer(scope, env);
    kms.latencyMs = LATENCY_MS;

    async function atOnce() {
      await settle(server, accountId);
      const to = newAddress();
      return elapsedMs(async () => {
        await Promise.all(Array.from({ length: count }, (_, index) => pay(server, accountId, to, index)));
        await landed(chain, to, count);
      });
    }
    const ms = await alternate({ rounds: quick ? 1 : 5, warmUp: 1 }, { atOnce });
    const oneByOne = count * LATENCY_MS;
    return [
      {
        measure: `${count} payments at once, with a signer that takes ${LATENCY_MS} ms`,
        baseline: "the signer's time alone, one by one",
        value: ms.atOnce / oneByOne,
        target: { atMost: 0.2 },
        detail: `${figure(ms.atOnce / 1000)} and ${figure(oneByOne / 1000)} s`,
      },
    ];
  });
