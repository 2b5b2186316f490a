import * as z from 'zod';
import type { ChainInfo } from '../../../core/driver.js';
import { invalidArgument } from '../../../core/errors.js';
import { Asset, DigestArgument, Hash, IdempotencyKey } from '../../../core/fields.js';
import { WHOLE_BALANCE } from '../../../core/intent.js';
import { approveByHand, broadcastByHand, NO_WAIT, signByHand, status } from '../../../engine/index.js';
import { AccountAndChain } from '../../../tools/commands/choose.js';
import { defineCommand, OneRequest } from '../../../tools/commands/command.js';
import { EXIT } from '../../../tools/commands/exit.js';
import { awaitOutcome, showRequest, showSent, Wait } from '../../../tools/commands/outcome.js';
import { reporting, SendFlags, send, simulateWrite, WriteFlags } from '../../../tools/commands/send.js';
import { assetAndAmount, assetNamed } from '../../../tools/commands/units.js';
import { ToleranceBps } from '../kinds/shared.js';
import { requestRef } from '../tools/transactions.js';

const Payment = z.strictObject({
  ...AccountAndChain,
  to: z.string().max(128).describe('The recipient.'),
  amount: z
    .string()
    .max(128)
    .describe(
      'With its unit, such as 0.25ETH, 30gwei or 12.5USDC. A token with no name takes 12.5tokens. With --asset, "all" sends the whole balance.',
    ),
  asset: Asset.optional().describe("A token's name or address. Needed only when the unit does not name it."),
  toleranceBps: ToleranceBps.optional().describe(
    'For a token: how much less may arrive by the time of signing, in basis points.',
  ),
  ...WriteFlags,
});

function allOf(asset: string | undefined, info: ChainInfo) {
  if (asset !== undefined) return { asset: assetNamed(asset, info), amount: WHOLE_BALANCE };
  throw invalidArgument('--amount all needs --asset.', `Add it, as in --asset ${info.native.symbol}.`);
}

const paymentOn =
  ({ to, amount, asset, toleranceBps }: z.infer<typeof Payment>) =>
  (info: ChainInfo) => ({
    type: 'transfer',
    to,
    ...(amount.toLowerCase() === WHOLE_BALANCE ? allOf(asset, info) : assetAndAmount(amount, asset, info)),
    ...(toleranceBps !== undefined && { toleranceBps: `${toleranceBps}` }),
  });

export const transferCommands = [
  defineCommand({
    path: 'transfer send',
    summary: 'Simulate a payment, ask, send it and wait for its outcome.',
    example:
      'waybill transfer send --to 0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045 --amount 0.01ETH --idempotency-key invoice-17',
    input: Payment.extend(SendFlags),
    run: (cli, input) => send(cli, input, paymentOn(input)),
  }),

  defineCommand({
    path: 'transfer simulate',
    summary: 'Simulate a payment, and print its request id and digest.',
    example:
      'waybill transfer simulate --to 0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045 --amount 0.01ETH --idempotency-key invoice-17',
    input: Payment,
    async run(cli, input) {
      const session = await cli.open('adopt');
      const { request, deduplicated } = await simulateWrite(session, input, paymentOn(input));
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
      const request = await status(session.engine, ref, NO_WAIT);
      const result =
        input.wait === undefined
          ? { ...(await showRequest(session, request)), request }
          : await awaitOutcome(cli, session, request, input.wait);
      // An operator who looks at an agent's request must not mark its outcome as reported to that agent.
      return request.askedBy.kind === 'cli' ? reporting(session, result) : result;
    },
  }),

  defineCommand({
    path: 'transfer approve',
    summary:
      "Approve a simulation by its digest, as an agent does, without signing it. This is not an operator's approval.",
    example: 'waybill transfer approve <request-id> --digest sha256:<digest>',
    input: OneRequest.extend({ digest: DigestArgument.describe('The digest that the simulation gave.') }),
    positional: ['requestId'],
    async run(cli, { requestId, digest }) {
      const session = await cli.open('adopt');
      const request = await approveByHand(session.engine, session.actor, requestId, digest);
      const exit = request.state === 'simulated' ? EXIT.unknown : EXIT.done;
      return { ...(await showRequest(session, request)), exit };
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
      const exit = request.nonce === undefined ? EXIT.unknown : EXIT.done;
      return { ...(await showRequest(session, request)), exit };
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
      const waitOptions = { ...NO_WAIT, signal: cli.interrupted };
      const request = await broadcastByHand(session.engine, session.actor, requestId, waitOptions);
      return reporting(session, await showSent(cli, session, request, wait, 'confirmed'));
    },
  }),
];
