import { parseEther } from 'viem';
import { type Chain, newAddress, startChain } from './support/chain.js';
import { BIN, makeHome, type Server, startServer } from './support/home.js';
import { alternate, elapsedMs, figure, type Measure } from './support/measure.js';
import { AMOUNT, newAccount, settle } from './support/payments.js';
import { scoped } from './support/scope.js';

type Row = { to: string; amount: string; invoice: string };
type Status = { requestId: string; state: string; preflight: { intentDigest: string } };
type Pay = (server: Server, accountId: string, rows: Row[]) => Promise<unknown>;

async function untilPaid(server: Server, first: Status): Promise<void> {
  for (let { requestId, state } = first; state !== 'confirmed'; ) {
    if (!['approved', 'signed', 'broadcast'].includes(state)) throw new Error(`A payment ended ${state}.`);
    ({ state } = await server.call<Status>('get_transaction_status', { requestId, waitSeconds: 45 }));
  }
}

const execute = async (server: Server, { requestId, preflight }: Status) =>
  untilPaid(
    server,
    await server.call('execute_transaction', {
      simulationId: requestId,
      intentDigest: preflight.intentDigest,
      waitSeconds: 45,
    }),
  );

const asPayout: Pay = async (server, accountId, rows) =>
  execute(server, await server.call('simulate_payout', { accountId, asset: 'native', rows }));

const byPay: Pay = (server, accountId, rows) =>
  Promise.all(
    rows.map(async ({ invoice, ...row }) =>
      untilPaid(
        server,
        await server.call('pay', {
          ...row,
          accountId,
          asset: 'native',
          idempotencyKey: invoice,
          waitSeconds: 45,
        }),
      ),
    ),
  );

const inTwoCalls: Pay = (server, accountId, rows) =>
  Promise.all(
    rows.map(async ({ invoice, ...row }) => {
      const operation = { type: 'transfer', asset: 'native', ...row };
      return execute(
        server,
        await server.call('simulate_transaction', { accountId, operation, idempotencyKey: invoice }),
      );
    }),
  );

/** From the first call until every payment is confirmed. */
async function timed(chain: Chain, server: Server, pay: Pay, count: number): Promise<number> {
  await chain.reset();
  const accountId = await newAccount(server, chain);
  await settle(server, accountId);
  const rows = Array.from({ length: count }, (_, index) => ({
    to: newAddress(),
    amount: AMOUNT,
    invoice: `${accountId}-${index}`,
  }));
  const ms = await elapsedMs(() => pay(server, accountId, rows));
  for (const { to } of rows)
    if ((await chain.balance(to)) !== parseEther(AMOUNT)) throw new Error('A row was not paid once.');
  return ms;
}

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const [few, many] = quick ? [20, 200] : [100, 1000];
    const chain = await startChain(scope);
    const server = await startServer(scope, makeHome(scope, chain.url).env, [
      BIN,
      'mcp',
      '--tools',
      'payments,wallet,payouts',
    ]);
    const ms = await alternate(
      { rounds: quick ? 1 : 5, warmUp: 1 },
      {
        few: () => timed(chain, server, asPayout, few),
        many: () => timed(chain, server, asPayout, many),
        byPay: () => timed(chain, server, byPay, many),
        inTwoCalls: () => timed(chain, server, inTwoCalls, many),
      },
    );
    const row = (baseline: string, other: number, atMost: number) => ({
      measure: `A payout of ${figure(many)} rows`,
      baseline,
      value: ms.many / other,
      target: { atMost },
      detail: `${figure(ms.many / 1000)} and ${figure(other / 1000)} s`,
    });
    return [
      row(`one of ${few} rows`, ms.few, 11),
      row('the same payments at once, by `pay`', ms.byPay, 1.2),
      row('the same at once, by simulate and execute', ms.inTwoCalls, 1.2),
    ];
  });
