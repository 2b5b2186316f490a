import { invalidArgument } from '../../core/errors.js';
import { Hash } from '../../core/fields.js';
import {
  assertNotEnded,
  assertSuspected,
  chooseSuspect,
  current,
  finalPayment,
  markPaid,
  NO_WAIT,
  payAgain,
} from '../../engine/index.js';
import { viewToDecide } from '../../queries/story.js';
import { defineCommand, flag, OneRequest, OperatorName } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { awaitOutcome, showRequest, WaitByDefault } from '../../tools/commands/outcome.js';
import { requestLines } from '../../tools/commands/render.js';

export const requestsResolve = defineCommand({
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
    const shown = requestLines(
      await engine.read((state) => viewToDecide(state, request, engine.clock.now())),
    );
    if (!paid) {
      if (!(await cli.agrees(input, 'Pay it again?', shown))) return EXIT.failed;
      const operator = await cli.operatorIfAny(session, input.operator);
      const sent = await payAgain(
        engine,
        actor,
        request,
        { dismiss, operator },
        { ...NO_WAIT, signal: cli.interrupted },
      );
      return awaitOutcome(cli, session, sent, input.wait);
    }
    const hash = await engine.read((state) => chooseSuspect(state, request, transaction));
    const payment = await finalPayment(engine, request, hash);
    const minedAt = new Date(payment.block.timestamp * 1000).toISOString();
    if (!(await cli.agrees(input, `Count ${hash}, mined at ${minedAt}, as its payment?`, shown)))
      return EXIT.failed;
    const operator = await cli.operatorIfAny(session, input.operator);
    return showRequest(session, await markPaid(engine, actor, request, payment, operator));
  },
});
