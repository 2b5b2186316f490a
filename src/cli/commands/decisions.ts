import * as z from 'zod';
import { DigestArgument, Memo } from '../../core/fields.js';
import {
  approve,
  current,
  isCancelling,
  NO_WAIT,
  type Request,
  reject,
  sealedKeyOf,
} from '../../engine/index.js';
import { suspectsOf } from '../../machines/context.js';
import { viewToDecide } from '../../queries/story.js';
import { defineCommand, flag, OneRequest, OperatorName } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { awaitOutcome, showRequest, WaitByDefault } from '../../tools/commands/outcome.js';
import { requestLines } from '../../tools/commands/render.js';
import { Declined } from '../../tools/commands/terminal.js';
import { watchInbox } from '../inbox.js';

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
      const { engine, actor } = session;
      async function confirm(request: Request) {
        const key = await sealedKeyOf(engine, input.operator);
        cli.terminal.err([
          ...requestLines(await engine.read((state) => viewToDecide(state, request, engine.clock.now()))),
          suspectsOf(request).length > 0 &&
            `To approve is to pay again. If that transaction was this payment, run \`waybill requests resolve ${request.id} --paid\`.`,
          request.state === 'simulated' &&
            !request.asked &&
            'Its caller has only simulated this, and has not asked for it to be executed.',
          '',
        ]);
        if (!(await cli.agrees(input, 'Approve it?'))) {
          cli.terminal.err(['Not approved. It still waits: `waybill requests reject` refuses it.']);
          throw new Declined();
        }
        return cli.unlock(key);
      }
      const decision = { requestId: input.requestId, shown: { digest: input.digest }, confirm };
      // Ctrl-C is taken over only once the prompts are done.
      const request = await approve(engine, actor, decision, {
        ...NO_WAIT,
        get signal() {
          return cli.interrupted;
        },
      });
      const goal = isCancelling(request) ? 'cancelled' : 'confirmed';
      const whole = await current(engine, request.intent.step?.of ?? request.id);
      return awaitOutcome(cli, session, whole, input.wait, goal);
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
      return showRequest(session, await reject(session.engine, session.actor, requestId, reason));
    },
  }),

  defineCommand({
    path: 'requests watch',
    summary:
      'Show what awaits an operator, live. Off a terminal, print a line as each request arrives and leaves.',
    example: 'waybill requests watch',
    input: z.strictObject({}),
    async run(cli) {
      const stop = cli.interrupted;
      await watchInbox((await cli.open('ignore')).engine, cli.terminal, stop);
      return EXIT.interrupted;
    },
  }),
];
