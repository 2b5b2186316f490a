import assert from 'node:assert/strict';
import fc from 'fast-check';
import { rowStates } from '../../../src/engine/index.js';
import { methods } from '../../../src/features/payouts/tools.js';
import { invoke } from '../../../src/tools/tool.js';
import { amountOf } from './agents.js';
import { BLOCK_MS } from './chain.js';
import { paymentOf } from './market.js';
import { POINTS } from './process.js';
import {
  BLOWS,
  key,
  ms,
  oneOf,
  PAYMENT_STEPS,
  RESTORE_STEPS,
  SETUP,
  scenariosOf,
  server,
  strike,
} from './steps.js';

const keys = fc.uniqueArray(key, { minLength: 1, maxLength: 7 });

/** The company's own list, of the same invoices that the agents pay one by one. After an error it is sent again. */
async function payOut(world, { server, keys, retries = 0, altered, waitSeconds }) {
  const { agents, accountId, chain } = world;
  const rows = keys.map((key, index) => ({
    invoice: `invoice-${key}`,
    to: chain.recipient(key),
    amount: amountOf(key, altered && index === 0),
    asset: world.assetOf(key),
  }));
  const run = (context, input) => invoke(methods.simulatePayout, context, input);
  const { view } = await agents.tool(server, undefined, 'simulatePayout', { accountId, rows }, run);
  if (view) {
    agents.payouts.set(view.requestId, { rows, preflight: view.preflight, expiresAt: view.expiresAt });
    if (view.payout.earlierRows) world.saw('a row was paid before');
    const input = { simulationId: view.requestId, intentDigest: view.preflight.intentDigest, waitSeconds };
    const executed = await agents.tool(server, undefined, 'executeTransaction', input);
    if (executed.view) return executed.view;
  }
  if (retries === 0) return undefined;
  agents.busy++;
  await world.time.sleep(500);
  agents.busy--;
  return payOut(world, { server: server + 1, keys: keys.toReversed(), retries: retries - 1, altered });
}

export const PAYOUT_STEPS = {
  payOut: [
    20,
    {
      server,
      keys,
      retries: oneOf(0, 1, 3),
      altered: oneOf(false, false, false, true),
      waitSeconds: oneOf(0, 0, 10),
    },
    payOut,
  ],
  payOutAndStrike: [
    8,
    { server, keys, ms, point: oneOf(...POINTS), blow: oneOf(...Object.keys(BLOWS)) },
    async (world, step) => {
      await payOut(world, step);
      if (!world.isCalm) strike(world, step);
      await world.time.sleep(BLOCK_MS);
      await payOut(world, { ...step, server: step.server + 1 });
    },
  ],
  payOutAndCancel: [
    4,
    { server, keys },
    async (world, step) => {
      const view = await payOut(world, step);
      if (view) await world.agents.amend('cancelTransaction', step, view);
    },
  ],
};

/** A payout's ending, and each row's status, must be what the chain has. */
export function auditPayout({ audit: { state }, chain, saw }, payout) {
  const paid = new Set(
    chain
      .mined()
      .filter((each) => each.succeeded && paymentOf(each).amount > 0n)
      .map((each) => paymentOf(each).to),
  );
  const rows = rowStates(state, payout);
  for (const { row, status } of rows) {
    assert(
      status !== 'pending' && status !== 'waiting',
      `Honest status: ${payout.id} ended with ${row.idempotencyKey} ${status}`,
    );
    assert(
      status !== 'paid' || paid.has(row.operation.to),
      `Honest status: ${payout.id} calls ${row.idempotencyKey} paid`,
    );
  }
  const count = (wanted) => rows.filter(({ status }) => status === wanted).length;
  const endings =
    count('paid') === rows.length
      ? ['confirmed']
      : count('unknown') > 0
        ? ['unknown']
        : count('paid') > 0
          ? ['partial']
          : ['failed', 'cancelled'];
  assert(
    endings.includes(payout.state),
    `Honest status: ${payout.id} ended as ${payout.state}, and should be ${endings}`,
  );
  saw(`payout ended ${payout.state}`);
}

// A narrow window makes a payout of a few rows take several turns.
const PAYOUT_SETUP = {
  ...SETUP,
  sendWindow: oneOf(1, 2, 64),
  perDay: oneOf('30.1', '30.1', '10.1'),
  connectTokens: fc.boolean(),
  feeCeilingsPerDay: oneOf(40),
};

export const payoutScenarios = scenariosOf(PAYOUT_SETUP, { ...PAYMENT_STEPS, ...PAYOUT_STEPS });

export const payoutRestoreScenarios = scenariosOf(
  { ...PAYOUT_SETUP, erc20: oneOf(true) },
  {
    ...PAYMENT_STEPS,
    ...RESTORE_STEPS,
    ...PAYOUT_STEPS,
    payOut: [20, { ...PAYOUT_STEPS.payOut[1], altered: oneOf(false) }, payOut],
  },
);
