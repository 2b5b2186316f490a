import { createWalletClient, http, parseEther } from 'viem';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { anvil } from 'viem/chains';
import { bundled } from './support/bundle.js';
import { type Chain, startChain } from './support/chain.js';
import { BIN, makeHome, type Server, startServer } from './support/home.js';
import { alternate, figure, type Measure } from './support/measure.js';
import {
  AMOUNT,
  newAccount,
  pay,
  payInTwoCalls,
  rateAtOnce,
  rateInTurn,
  settle,
} from './support/payments.js';
import { scoped } from './support/scope.js';

type Rate = typeof rateInTurn;

async function viemRate(chain: Chain, count: number): Promise<number> {
  await chain.reset();
  const account = privateKeyToAccount(generatePrivateKey());
  await chain.fund(account.address);
  const wallet = createWalletClient({ account, chain: anvil, transport: http(chain.url) });
  return rateInTurn(chain, count, (to) => wallet.sendTransaction({ to, value: parseEther(AMOUNT) }));
}

async function waybillRate(
  chain: Chain,
  server: Server,
  rateOf: Rate,
  count: number,
  calls = 1,
): Promise<number> {
  await chain.reset();
  const accountId = await newAccount(server, chain);
  await settle(server, accountId);
  const rate = await rateOf(chain, count, (to, index) =>
    calls === 1 ? pay(server, accountId, to, index) : payInTwoCalls(server, accountId, to),
  );
  await settle(server, accountId);
  return rate;
}

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const [inTurn, atOnce] = quick ? [30, 100] : [100, 500];
    const chain = await startChain(scope);
    const serverWith = (...nodeArgs: string[]) =>
      startServer(scope, makeHome(scope, chain.url).env, [...nodeArgs, BIN, 'mcp']);
    const fast = await serverWith();
    const slow = await serverWith('--import', await bundled(scope, 'slow-sync'));
    const rates = await alternate(
      { rounds: quick ? 1 : 5, warmUp: 1 },
      {
        viem: () => viemRate(chain, inTurn),
        inTurn: () => waybillRate(chain, fast, rateInTurn, inTurn),
        atOnce: () => waybillRate(chain, fast, rateAtOnce, atOnce),
        twoInTurn: () => waybillRate(chain, fast, rateInTurn, inTurn, 2),
        twoAtOnce: () => waybillRate(chain, fast, rateAtOnce, atOnce, 2),
        slowInTurn: () => waybillRate(chain, slow, rateInTurn, inTurn),
        slowAtOnce: () => waybillRate(chain, slow, rateAtOnce, atOnce),
      },
    );
    const row = (measure: string, rate: number, atLeast?: number) => ({
      measure,
      baseline: 'a viem `sendTransaction` loop',
      value: rate / rates.viem,
      target: atLeast === undefined ? undefined : { atLeast },
      detail: `${figure(rate)} and ${figure(rates.viem)} a second`,
    });
    return [
      row('`pay`, one at a time', rates.inTurn, 0.65),
      row(`\`pay\`, ${atOnce} at once from one account`, rates.atOnce, 2.2),
      row('`pay`, one at a time, with 4 ms added to each sync', rates.slowInTurn, 0.25),
      row(`\`pay\`, ${atOnce} at once, with 4 ms added to each sync`, rates.slowAtOnce, 1),
      row('Simulate and execute, one at a time', rates.twoInTurn),
      row(`Simulate and execute, ${atOnce} at once`, rates.twoAtOnce),
    ];
  });
