import * as z from 'zod';
import { cancel } from '../../engine/amend.js';
import type { Request } from '../../engine/archive.js';
import { approveByHand, broadcastByHand, execute, signByHand } from '../../engine/execute.js';
import { status } from '../../engine/follow.js';
import { outcomeReported } from '../../engine/idempotency.js';
import { simulate } from '../../engine/simulate.js';
import type { Session } from '../../home.js';
import { Asset, Digest, Hash, Id, IdempotencyKey, Memo } from '../../operations/fields.js';
import { requestRef } from '../../operations/transactions.js';
import { AccountAndChain, chooseLane } from '../choose.js';
import { defineCommand, flag, type Result } from '../command.js';
import { EXIT } from '../exit.js';
import { awaitOutcome, showRequest, showSent, Wait, WaitByDefault } from '../outcome.js';
import { assetAndAmount, inWholeUnits } from '../units.js';

const AT_ONCE = { until: 0 };

const Payment = z.strictObject({
  ...AccountAndChain,
  to: z.string().max(128).describe('The recipient.'),
  amount: z
    .string()
    .max(128)
    .describe('With its unit, such as 0.25ETH, 30gwei or 12.5USDC. A token with no name takes 12.5tokens.'),
  asset: Asset.optional().describe("A token's name or address. Needed only when the unit does not name it."),
  maxFee: z.string().max(128).optional().describe('The most to spend on the network fee, with its unit.'),
  idempotencyKey: IdempotencyKey.optional().describe('Names what is being paid. One key pays at most once.'),
  memo: Memo.optional().describe('Kept in the journal. It does not go on chain.'),
});

export const OneRequest = z.strictObject({ requestId: Id.describe('From `waybill requests list`.') });

async function simulatePayment({ engine, actor }: Session, input: z.infer<typeof Payment>) {
  const lane = await chooseLane(engine, input);
  const { info } = engine.driver(lane.chain);
  const { to, idempotencyKey, memo } = input;
  const operation = { type: 'transfer', to, ...assetAndAmount(input.amount, input.asset, info) };
  const maxFee = input.maxFee === undefined ? undefined : inWholeUnits(input.maxFee, info, '--max-fee');
  return simulate(engine, actor, { ...lane, operation, maxFee, idempotencyKey, memo });
}

/** Once the payer has seen the outcome, the same payment with no key is a deliberate repeat. */
function reporting({ engine, actor }: Session, result: Result & { request?: Request }): Result {
  const { request } = result;
  if (!request) return result;
  // If this cannot be recorded, a repeat is taken for a retry, which is the safe mistake.
  return { ...result, afterwards: () => outcomeReported(engine, actor, request).catch(() => undefined) };
}

export const transferCommands = [
  defineCommand({
    path: 'transfer send',
    summary: 'Simulate a payment, ask, send it and wait for its outcome.',
    example:
      'waybill transfer send --to 0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045 --amount 0.01ETH --idempotency-key invoice-17',
    input: Payment.extend({
      dryRun: flag('Stop after the simulation.'),
      yes: flag('Do not ask. Policy still applies.'),
      wait: WaitByDefault,
    }),
    async run(cli, input) {
      if (!input.yes && !input.dryRun) cli.assertCanAsk('--yes to pay, or --dry-run to simulate only');
      const session = await cli.open('adopt');
      const { engine, actor } = session;
      const { request, deduplicated } = await simulatePayment(session, input);
      const preview = await showRequest(session, request, { deduplicated });
      if (input.dryRun) return preview;
      if (deduplicated)
        cli.terminal.err([
          `This is request ${request.id}, which was made earlier. It will not be paid twice.`,
        ]);
      if (request.nonce === undefined && !request.settled) {
        if (!cli.terminal.json) cli.terminal.err([...preview.lines, '']);
        if (!input.yes && !(await cli.terminal.confirm('Send it?').catch(() => false))) {
          const declined = deduplicated
            ? request
            : await cancel(engine, actor, { requestId: request.id }, AT_ONCE);
          return { ...(await showRequest(session, declined)), exit: EXIT.failed };
        }
      }
      const sent = await execute(engine, actor, request.id, request.digest, {
        ...AT_ONCE,
        signal: cli.interrupted,
      });
      const outcome = await awaitOutcome(cli, session, sent, sent.nonce === undefined ? 0 : input.wait);
      return reporting(session, { ...outcome, value: { ...outcome.value, deduplicated } });
    },
  }),

  defineCommand({
    path: 'transfer simulate',
    summary: 'Simulate a payment, and print its request id and digest.',
    example:
      'waybill transfer simulate --to 0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045 --amount 0.01ETH --idempotency-key invoice-17',
    input: Payment,
    async run(cli, input) {
      const session = await cli.open('adopt');
      const { request, deduplicated } = await simulatePayment(session, input);
      return showRequest(session, request, { deduplicated });
    },
  }),

  defineCommand({
    path: 'transfer status',
    summary: 'Ask the chain about a request, carry it on, and show where it stands.',
    example: 'waybill transfer status <request-id> --wait 60',
    input: z.strictObject({
      requestId: OneRequest.shape.requestId.optional(),
      idempotencyKey: IdempotencyKey.optional().describe('Find it by its key instead.'),
      transactionId: Hash.optional().describe('Find it by the hash of any attempt instead.'),
      wait: Wait,
    }),
    positional: ['requestId'],
    async run(cli, input) {
      const ref = requestRef(input);
      const session = await cli.open('read');
      const request = await status(session.engine, ref, AT_ONCE);
      const result =
        input.wait === undefined
          ? { ...(await showRequest(session, request)), request }
          : await awaitOutcome(cli, session, request, input.wait);
      // An agent's request is not answered by the operator's looking at it.
      return request.askedBy.kind === 'cli' ? reporting(session, result) : result;
    },
  }),

  defineCommand({
    path: 'transfer approve',
    summary:
      "Approve a simulation by its digest, as an agent does, without signing it. This is not an operator's approval.",
    example: 'waybill transfer approve <request-id> --digest sha256:<digest>',
    input: OneRequest.extend({ digest: Digest.describe('The digest that the simulation gave.') }),
    positional: ['requestId'],
    async run(cli, { requestId, digest }) {
      const session = await cli.open('adopt');
      const request = await approveByHand(session.engine, session.actor, requestId, digest);
      return {
        ...(await showRequest(session, request)),
        exit: request.state === 'simulated' ? EXIT.unknown : EXIT.done,
      };
    },
  }),

  defineCommand({
    path: 'transfer sign',
    summary:
      'Revalidate and sign an approved request. It then holds its lane until it is broadcast or expires.',
    example: 'waybill transfer sign <request-id>',
    input: OneRequest,
    positional: ['requestId'],
    async run(cli, { requestId }) {
      const session = await cli.open('adopt');
      const request = await signByHand(session.engine, session.actor, requestId);
      return {
        ...(await showRequest(session, request)),
        exit: request.nonce === undefined ? EXIT.unknown : EXIT.done,
      };
    },
  }),

  defineCommand({
    path: 'transfer broadcast',
    summary: 'Send a signed request.',
    example: 'waybill transfer broadcast <request-id> --wait 60',
    input: OneRequest.extend({ wait: Wait }),
    positional: ['requestId'],
    async run(cli, { requestId, wait }) {
      const session = await cli.open('adopt');
      const request = await broadcastByHand(session.engine, session.actor, requestId, {
        ...AT_ONCE,
        signal: cli.interrupted,
      });
      return reporting(session, await showSent(cli, session, request, wait, 'confirmed'));
    },
  }),
];
