import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress, startChain } from '../support/chain.js';
import { holds, unshrunk } from '../support/fuzz/holds.js';
import { breaking, declaredOutcome } from '../support/fuzz/schemas.js';
import { POLICY, WalletModel } from '../support/fuzz/wallet-model.js';
import { makeHome } from '../support/home.js';
import { useBinary } from '../support/in-process.js';
import { configFor, payer } from '../support/world.js';

const WAIT = 45;

const call = (run, tool, input) => declaredOutcome(run.server, tool, input);

/** Holds an outcome to the model's word, and learns the ids and fees that the model cannot know. */
function agree({ value, error }, { code, request }) {
  expect(error?.code, JSON.stringify(error ?? value)).toBe(code);
  if (!request) return;
  request.requestId ??= (value ?? error).requestId;
  if (error) return;
  expect([value.requestId, value.state, value.nonce]).toEqual([
    request.requestId,
    request.state,
    request.nonce,
  ]);
  request.intentDigest ??= value.preflight.intentDigest;
  if (value.feePaidBaseUnits) request.fee = BigInt(value.feePaidBaseUnits);
}

const approval = ({ requestId, intentDigest }) => ({ simulationId: requestId, intentDigest });

/** Counts back from the newest request that has a digest, since those are the likeliest to be open. */
function recent({ model }, back) {
  const shown = model.requests.filter(({ intentDigest }) => intentDigest);
  return shown.at(-1 - (back % shown.length));
}

async function simulate(run, asked) {
  const { key, account, to, amount } = asked;
  const input = payer(run.server, account.accountId, run.chain.id, to).input(key, { amount });
  agree(await call(run, 'simulate_transaction', input), run.model.simulate(asked));
}

async function execute(run, request) {
  const predicted = run.model.execute(request);
  const input = { ...approval(request), waitSeconds: 'nonce' in request ? WAIT : 0 };
  agree(await call(run, 'execute_transaction', input), predicted);
}

async function status(run, request) {
  const waitSeconds = 'nonce' in request ? WAIT : 0;
  agree(await call(run, 'get_transaction_status', { requestId: request.requestId, waitSeconds }), {
    request,
  });
}

async function restart(run, how) {
  await run.server[how]();
  run.server = await run.home.server();
}

const STEPS = {
  simulate: (run, { key, account, to, amount }) =>
    simulate(run, {
      key: `invoice-${key}`,
      account: run.model.accounts[account],
      to: run.payees[to],
      amount,
    }),

  simulateAgain: (run, { back }) => {
    const { key, account, to, amount } = recent(run, back);
    return simulate(run, { key, account, to, amount });
  },

  execute: (run, { back }) => execute(run, recent(run, back)),

  async executeWrongDigest(run, { back }) {
    const input = approval({ ...recent(run, back), intentDigest: `sha256:${'0'.repeat(64)}` });
    agree(await call(run, 'execute_transaction', input), { code: 'digest_mismatch' });
  },

  async executeKilled(run, { back, pauseMs }) {
    const request = recent(run, back);
    const lost = run.server.attempt('execute_transaction', approval(request)).catch(() => undefined);
    await delay(pauseMs);
    await restart(run, 'kill');
    await lost;
    await execute(run, request);
  },

  /** Executes while no block is mined, and replaces the transaction if there is one. */
  async executeAndAmend(run, { back, amendment }) {
    const request = recent(run, back);
    const wasSigned = 'nonce' in request;
    const predicted = run.model.execute(request, amendment === 'cancel' ? 'cancelled' : 'confirmed');
    await run.chain.automine(false);
    const result = await call(run, 'execute_transaction', approval(request));
    if (wasSigned || !('nonce' in request)) agree(result, predicted);
    else {
      const amended = await call(run, `${amendment}_transaction`, { requestId: request.requestId });
      expect(amended.value).toMatchObject({ state: 'broadcast', attempts: { length: 2 } });
    }
    await run.chain.mine();
    await run.chain.automine(true);
    await status(run, request);
  },

  async cancel(run, { back }) {
    const request = recent(run, back);
    agree(await call(run, 'cancel_transaction', { requestId: request.requestId }), run.model.cancel(request));
  },

  async speedUpTooLate(run, { back }) {
    const { requestId } = recent(run, back);
    agree(await call(run, 'speed_up_transaction', { requestId }), { code: 'request_not_pending' });
  },

  async statusByKey(run, { key }) {
    const idempotencyKey = `invoice-${key}`;
    const request = run.model.latest(idempotencyKey);
    const result = await call(run, 'get_transaction_status', { idempotencyKey });
    agree(result, request ? { request } : { code: 'request_not_found' });
  },

  async malformed(run, { malformed: [tool, input] }) {
    expect((await call(run, tool, input)).error?.code).toMatch(/^invalid_(arguments|amount)$/);
  },

  restart: (run, { how }) => restart(run, how),
};

const WEIGHTS = { simulate: 8, execute: 5, simulateAgain: 3, executeAndAmend: 3, malformed: 2 };

const stepsWith = (tools) =>
  fc.record({
    kind: fc.oneof(
      ...Object.keys(STEPS).map((kind) => ({ arbitrary: fc.constant(kind), weight: WEIGHTS[kind] ?? 1 })),
    ),
    key: fc.nat(29),
    account: fc.nat(1),
    to: fc.nat(1),
    amount: fc.constantFrom('0.05', '0.1', '0.25', '0.5', '0.75', '0.9', '1.2'),
    back: fc.constantFrom(0, 0, 0, 1, 2, 3, 7),
    pauseMs: fc.nat(60),
    amendment: fc.constantFrom('speed_up', 'cancel'),
    how: fc.constantFrom('close', 'kill'),
    malformed: fc.oneof(
      ...tools.map(({ name, inputSchema }) => fc.tuple(fc.constant(name), breaking(inputSchema))),
    ),
  });

async function begin(chain) {
  const home = makeHome({ config: configFor(chain.id, chain.url, { policy: POLICY }) });
  const run = { chain, home, server: await home.server(), model: new WalletModel() };
  run.payees = [newAddress(), newAddress()];
  // One account runs into the daily limit, and the other out of funds.
  for (const ether of ['10', '1.03']) {
    const { accountId, addresses } = await run.server.call('create_wallet');
    await chain.fund(addresses.evm, ether);
    run.model.accounts.push({ accountId, address: addresses.evm, funds: parseEther(ether) });
  }
  await STEPS.simulate(run, { key: 0, account: 0, to: 0, amount: '0.1' });
  return run;
}

async function reconcile({ chain, home, server, model, payees }) {
  for (const to of payees) expect(await chain.balance(to)).toBe(model.paid((request) => request.to === to));
  for (const account of model.accounts) {
    const { balanceBaseUnits } = await server.call('get_balance', {
      accountId: account.accountId,
      chain: chain.id,
    });
    expect(BigInt(balanceBaseUnits)).toBe(model.balance(account));
    expect(await chain.count(account.address, 'pending')).toBe(model.signedBy(account));
  }
  const { transactions } = await server.call('list_transactions', { limit: 100 });
  expect(transactions).toMatchObject(
    model.requests.map(({ requestId, state }) => ({ requestId, state })).reverse(),
  );
  await server.close();
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, requests: model.requests.length });
}

test('any run of calls, mistakes and restarts gives the results and the balances that the model predicts', async () => {
  useBinary();
  const chain = await startChain();
  const { tools } = await (await makeHome().server()).client.listTools();

  await holds(
    fc.asyncProperty(
      fc.noBias(fc.array(stepsWith(tools), { minLength: 40, maxLength: 60 })),
      async (steps) => {
        const run = await begin(chain);
        for (const [index, step] of steps.entries()) {
          await STEPS[step.kind](run, step).catch((cause) => {
            throw new Error(`step ${index} went wrong: ${JSON.stringify(step)}`, { cause });
          });
        }
        await reconcile(run);
      },
    ),
    unshrunk(4),
  );
}, 600_000);
