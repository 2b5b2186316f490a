import { createWalletClient, http, parseEther } from 'viem';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { anvil } from 'viem/chains';
import { bundled } from './support/bundle.js';
import { type Chain, startChain } from './support/chain.js';
import { BIN, makeHome, startServer } from './support/home.js';
import { alternate, figure, type Measure } from './support/measure.js';
import { AMOUNT, newAccount, pay, rateAtOnce, rateInTurn } from './support/payments.js';
import { type Scope, scoped } from './support/scope.js';

async function viemSender(chain: Chain) {
  const account = privateKeyToAccount(generatePrivateKey());
  await chain.fund(account.address);
  const wallet = createWalletClient({ account, chain: anvil, transport: http(chain.url) });
  return (to: `0x${string}`) => wallet.sendTransaction({ to, value: parseEther(AMOUNT) });
}

async function waybillSender(scope: Scope, chain: Chain, nodeArgs: string[] = []) {
  const server = await startServer(scope, makeHome(scope, chain.url).env, [...nodeArgs, BIN, 'mcp']);
  const accountId = await newAccount(server, chain);
  return (to: string) => pay(server, accountId, to);
}

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const [inTurn, atOnce] = quick ? [30, 100] : [100, 500];
    const chain = await startChain(scope);
    const viem = await viemSender(chain);
    const fast = await waybillSender(scope, chain);
    const slow = await waybillSender(scope, chain, ['--import', await bundled(scope, 'slow-sync')]);
    const rates = await alternate(
      { rounds: quick ? 1 : 5, warmUp: 1 },
      {
        viem: () => rateInTurn(chain, inTurn, viem),
        inTurn: () => rateInTurn(chain, inTurn, fast),
        atOnce: () => rateAtOnce(chain, atOnce, fast),
        slowInTurn: () => rateInTurn(chain, inTurn, slow),
        slowAtOnce: () => rateAtOnce(chain, atOnce, slow),
      },
    );
    const row = (measure: string, rate: number, atLeast: number) => ({
      measure,
      baseline: 'a viem `sendTransaction` loop',
      value: rate / rates.viem,
      target: { atLeast },
      detail: `${figure(rate)} and ${figure(rates.viem)} a second`,
    });
    return [
      row('Payments a second, one at a time', rates.inTurn, 0.5),
      row(`${atOnce} at once, from one account`, rates.atOnce, 2),
      row('One at a time, with 4 ms added to each sync', rates.slowInTurn, 0.15),
      row(`${atOnce} at once, with 4 ms added to each sync`, rates.slowAtOnce, 1),
    ];
  });
