import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { ExactEvmScheme } from '@x402/evm/exact/client';
import { wrapFetchWithPayment, x402Client } from '@x402/fetch';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';

import { startChain } from './support/chain.js';
import { BIN, makeHome, startServer } from './support/home.js';
import { alternate, figure, type Measure, perSecond } from './support/measure.js';
import { scoped } from './support/scope.js';

// By a computed path, which keeps the tests' untyped support from the type checker.
const load = (path: string) => import(new URL(path, import.meta.url).href);

const { CHAIN_ID, placeUsdc } = await load('../test/support/purchases/usdc.js');

const TRIALS = 10;
const PRICE_BASE_UNITS = 10_000;

type Buy = (key: string) => Promise<unknown>;

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const [id, count] = [`eip155:${Number(CHAIN_ID)}` as const, quick ? 10 : 50];
    const chain = { ...(await startChain(scope, ['--chain-id', `${CHAIN_ID}`])), id, chainId: CHAIN_ID };
    const usdc = await placeUsdc(chain);
    const seller = fork(new URL('./support/seller.ts', import.meta.url), [chain.url, `${CHAIN_ID}`]);
    scope.defer(() => seller.kill());
    const [{ url, payTo }] = await once(seller, 'message');
    const takings = async () => Number(await usdc.balanceOf(payTo)) / PRICE_BASE_UNITS;

    const account = privateKeyToAccount(generatePrivateKey());
    await usdc.mint(account.address, '100');
    const paying = wrapFetchWithPayment(fetch, new x402Client().register(id, new ExactEvmScheme(account)));
    const official: Buy = async () => (await paying(url)).text();

    async function fundedHome() {
      const { path, env } = makeHome(scope, chain.url);
      appendFileSync(
        join(path, 'config.toml'),
        `[chains."${id}"]\nrpc_url = "${chain.url}"\n[fetch]\nallow_private = ["${new URL(url).origin}"]\n`,
      );
      const server = await startServer(scope, env, [BIN, 'mcp', '--tools', 'wallet,fetch']);
      const { addresses } = await server.call<{ addresses: { evm: string } }>('create_wallet', {});
      await usdc.mint(addresses.evm, '100');
      return { env, server };
    }
    const [forTool, forLibrary] = [await fundedHome(), await fundedHome()];
    await forLibrary.server.close();
    const { createWaybill } = await load('../dist/index.js');
    const waybill = await createWaybill({ env: forLibrary.env });
    scope.defer(waybill.close);
    const library: Buy = async (idempotencyKey) =>
      (await waybill.fetch(url, { maxAmount: '0.01', idempotencyKey })).text();
    const tool: Buy = (idempotencyKey) =>
      forTool.server.call('pay_url', { url, maxAmount: '0.01', idempotencyKey });

    async function charges(work: () => Promise<unknown>): Promise<number> {
      const before = await takings();
      await work();
      return (await takings()) - before;
    }

    const rateOf = (buy: Buy) => async () => {
      let rate = 0;
      const paid = await charges(async () => {
        rate = await perSecond(count, async () => {
          for (let index = 0; index < count; index++) await buy(randomUUID());
        });
      });
      if (paid !== count) throw new Error(`${paid} purchases were paid, of ${count}.`);
      return rate;
    };

    async function doubleCharges(buy: Buy): Promise<number> {
      let doubled = 0;
      for (let trial = 0; trial < TRIALS; trial++) {
        const key = randomUUID();
        seller.send('lose a reply');
        await once(seller, 'message');
        const paid = await charges(async () => {
          await buy(key).catch(() => undefined);
          await buy(key);
        });
        if (paid === 0) throw new Error('A trial paid nothing.');
        if (paid > 1) doubled++;
      }
      return doubled;
    }

    const rates = await alternate(
      { rounds: quick ? 1 : 5, warmUp: 1 },
      { official: rateOf(official), library: rateOf(library), tool: rateOf(tool) },
    );
    const baseline = '`@x402/fetch`';
    const row = (measure: string, rate: number) => ({
      measure,
      baseline,
      value: rate / rates.official,
      detail: `${figure(rate)} and ${figure(rates.official)} a second`,
    });
    return [
      {
        ...row("Purchases, one at a time, by the library's `fetch`", rates.library),
        target: { atLeast: 0.8 },
      },
      row('The same by `pay_url`, which also reads the payment from the chain', rates.tool),
      {
        measure: `Double charges in ${TRIALS} trials of a lost reply and a retry`,
        baseline,
        value: await doubleCharges(library),
        unit: '',
        target: { atMost: 0 },
        detail: `${await doubleCharges(official)} by ${baseline}`,
      },
    ];
  });
