import * as z from 'zod';
import { Amount, WaitSeconds } from '../../../core/fields.js';
import { transfersOf } from '../../../core/intent.js';
import type { Wording } from '../../../core/next-step.js';
import { laterWarnings, pay as payOnce, type Request } from '../../../engine/index.js';
import { briefOf } from '../../../queries/brief-view.js';
import { viewOf } from '../../../queries/transaction-view.js';
import { WRITES_ONCE } from '../../../tools/annotations.js';
import { assetNamed } from '../../../tools/commands/units.js';
import { choosePlace } from '../../../tools/implied.js';
import { BY_REPEATING, throwWorded } from '../../../tools/messages.js';
import { defineTool, waitOptionsOf } from '../../../tools/tool.js';
import { AccountArgument, AssetArgument, ChainArgument } from '../../../tools/wallet-kind.js';
import { AddressArgument } from '../kinds/shared.js';
import { PAYMENT_ARGUMENTS, SIGNING_ERRORS, SIMULATION_ERRORS } from './transactions.js';

const WORDING: Wording = {
  reader: 'agent',
  actions: (id) => ({
    ...BY_REPEATING.actions(id),
    execute:
      'It stopped unsigned, so do not repeat this call. Read the preflight and its warnings. If the user still wants it, call execute_transaction with its simulationId and intentDigest.',
  }),
};

const GIVEN_UP =
  'Nothing was signed, and pay will not try it again. To pay it after all, call simulate_transaction with the same idempotency key.';

/** Whether the simulation shows one transfer, all of which arrives. The kind has checked its recipient, asset and amount. */
function isPlain(request: Request): boolean {
  const { inflows = [], concerns = [] } = request.intent;
  const [sent, ...others] = transfersOf(request.intent);
  const arrivesWhole = inflows.every(
    ({ to, asset, amountBaseUnits }) =>
      to === sent?.to && asset === sent.asset && amountBaseUnits === sent.amountBaseUnits,
  );
  return (
    others.length === 0 &&
    arrivesWhole &&
    !concerns.includes('odd_token') &&
    request.verdict.rule !== 'completeness'
  );
}

export const pay = defineTool({
  name: 'pay',
  description:
    'Pay a coin or token. Repeat the same call to poll, and after any error or lost reply. Only state "confirmed" means paid. An unusual payment stops unsigned, with a preflight for execute_transaction.',
  input: z.strictObject({
    to: AddressArgument,
    amount: Amount.describe('Decimal string in whole units, such as "0.25", or "all".'),
    asset: AssetArgument,
    accountId: AccountArgument,
    chain: ChainArgument,
    ...PAYMENT_ARGUMENTS,
    waitSeconds: WaitSeconds,
  }),
  annotations: WRITES_ONCE,
  connectTokens: 'writing',
  namespace: 'eip155',
  errors: [...SIMULATION_ERRORS, ...SIGNING_ERRORS],
  async run(context, { to, amount, asset, waitSeconds, ...input }) {
    const { engine, actor } = context;
    const place = await choosePlace(context, input);
    // Results name the native coin by its symbol, so the symbol is accepted here too.
    const operation = {
      type: 'transfer',
      asset: assetNamed(asset, engine.driver(place.chain).info),
      to,
      amount,
    };
    const payment = { ...input, ...place, operation, isAsAsked: isPlain };
    const request = await payOnce(engine, actor, payment, waitOptionsOf(context, waitSeconds)).catch(
      throwWorded(WORDING),
    );
    const view = await viewOf(engine, request, WORDING);
    const isGivenUp =
      view.state === 'cancelled' ? !view.transactionId : view.state === 'expired' && !request.asked;
    const hasStopped = view.state === 'simulated' && !request.asked;
    const newWarnings = hasStopped
      ? await engine.read((state) => laterWarnings(state, request, engine.clock.now()))
      : [];
    return {
      ...briefOf(view),
      next: isGivenUp ? GIVEN_UP : view.next,
      policy: hasStopped ? view.policy : undefined,
      preflight: hasStopped
        ? { ...view.preflight, warnings: [...view.preflight.warnings, ...newWarnings] }
        : undefined,
    };
  },
});
