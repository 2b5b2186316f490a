import * as z from 'zod';
import { invalidArgument } from '../../core/errors.js';
import { DigestArgument, Hash, Memo } from '../../core/fields.js';
import {
  assertNotEnded,
  assertSuspected,
  awaitsOperator,
  chooseSuspect,
  current,
  finalPayment,
  isCancelling,
  markPaid,
  NO_WAIT,
  payAgain,
  reject,
} from '../../engine/index.js';
import { defineCommand, flag, OneRequest, OperatorName } from '../../tools/commands/command.js';
import { approveAsOperator, linesToDecide } from '../../tools/commands/decide.js';
import { EXIT } from '../../tools/commands/exit.js';
import { awaitOutcome, showRequest, WaitByDefault } from '../../tools/commands/outcome.js';
import { watchInbox } from '../inbox/watch.js';

export const decisionCommands = [
  defineCommand({
    path: 'requests approve',
    summary:
      "Show a request, sign its digest as an operator, and carry it through to the chain. Reads: the operator's passphrase.",
    example: 'waybill requests approve <request-id>',
    input: OneRequest.extend({
      digest: DigestArgument.optional().describe('Approve only if this is the digest.'),
      yes: flag('Ask for the passphrase only.'),
      operator: OperatorName,
      wait: WaitByDefault,
    }),
    positional: ['requestId'],
    async run(cli, input) {
      const session = await cli.open('adopt');
      const { engine } = session;
      const request = await approveAsOperator(cli, session, input);
      const goal = isCancelling(request) ? 'cancelled' : 'confirmed';
      const whole = await current(engine, request.intent.step?.of ?? request.id);
      // The other operators may take hours.
      return awaitOutcome(cli, session, whole, awaitsOperator(whole) ? 0 : input.wait, goal);
    },
  }),

  defineCommand({
    path: 'requests reject',
    summary: 'Refuse a request that is not signed, or a higher fee ceiling for one that is.',
    example: 'waybill requests reject <request-id> --reason "wrong invoice"',
    input: OneRequest.extend({ reason: Memo.default('No reason was given.').describe('The agent sees it.') }),
    positional: ['requestId'],
    async run(cli, { requestId, reason }) {
      const session = await cli.open('ignore');
      if ((await current(session.engine, requestId)).state === 'rejected')
        cli.terminal.err(['It had already been rejected, so the earlier reason stands.']);
      return showRequest(session, await reject(session.engine, session.actor, requestId, reason));
    },
  }),

  defineCommand({
    path: 'requests watch',
    summary:
      'Show what awaits an operator, live, and approve or reject it. Off a terminal, print a line as each request arrives and leaves.',
    example: 'waybill requests watch',
    input: z.strictObject({ operator: OperatorName }),
    async run(cli, { operator }) {
      await watchInbox(cli, operator);
      return cli.interrupted.aborted ? EXIT.interrupted : EXIT.done;
    },
  }),

  defineCommand({
    path: 'requests resolve',
    summary:
      "Decide on a possible duplicate: say that the transaction which it names was this payment, or pay again. Reads: the operator's passphrase, if the home has one.",
    example: 'waybill requests resolve <request-id> --paid',
    input: OneRequest.extend({
      paid: flag('That transaction was this payment. The request is confirmed, and its key is bound to it.'),
      transaction: Hash.optional().describe('With --paid: which one, if the request names several.'),
      payAgain: flag('It was another payment. Sign and send this one.'),
      dismiss: flag('With --pay-again: do not hold later requests for those transactions either.'),
      yes: flag('Do not ask.'),
      operator: OperatorName,
      wait: WaitByDefault,
    }),
    positional: ['requestId'],
    async run(cli, input) {
      const { paid, transaction, dismiss } = input;
      if (paid ? input.payAgain || dismiss : !input.payAgain || transaction !== undefined)
        throw invalidArgument(
          'Give either --paid, with --transaction if need be, or --pay-again, with --dismiss if need be.',
        );
      const session = await cli.open(paid ? 'read' : 'adopt');
      const { engine, actor } = session;
      const request = assertSuspected(assertNotEnded(await current(engine, input.requestId)));
      const shown = await linesToDecide(engine, request);
      if (!paid) {
        if (!(await cli.agrees(input, 'Pay it again?', shown))) return EXIT.failed;
        const operator = await cli.operatorIfAny(session, input.operator);
        const noWait = { ...NO_WAIT, signal: cli.interrupted };
        const sent = await payAgain(engine, actor, request, { dismiss, operator }, noWait);
        return awaitOutcome(cli, session, sent, awaitsOperator(sent) ? 0 : input.wait);
      }
      const hash = await engine.read((state) => chooseSuspect(state, request, transaction));
      const payment = await finalPayment(engine, request, hash);
      const minedAt = new Date(payment.block.timestamp * 1000).toISOString();
      if (!(await cli.agrees(input, `Count ${hash}, mined at ${minedAt}, as its payment?`, shown)))
        return EXIT.failed;
      const operator = await cli.operatorIfAny(session, input.operator);
      return showRequest(session, await markPaid(engine, actor, request, payment, operator));
    },
  }),
];
