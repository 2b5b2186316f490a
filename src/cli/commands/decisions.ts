import * as z from 'zod';
import { sealedKeyOf } from '../../engine/admin/operators.js';
import { assertApprovable } from '../../engine/checks/precheck.js';
import { assertNotEnded, assertNotFrozen } from '../../engine/checks/refusals.js';
import {
  approve,
  assertShown,
  digestToApprove,
  reject,
  signAndSend,
  takesApproval,
} from '../../engine/commands/approve.js';
import { current, NO_WAIT } from '../../engine/commands/status.js';
import { isCancelling } from '../../engine/signing/re-sign.js';
import { decidableOf } from '../../engine/signing/steps.js';
import { suspectsOf } from '../../machines/context.js';
import { viewToDecide } from '../../queries/story.js';
import { defineCommand, flag, OneRequest, OperatorName } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { awaitOutcome, showRequest, WaitByDefault } from '../../tools/commands/outcome.js';
import { requestLines } from '../../tools/commands/render.js';
import { Digest, Memo } from '../../tools/fields.js';
import { watchInbox } from '../inbox.js';

export const decisionCommands = [
  defineCommand({
    path: 'requests approve',
    summary:
      "Show a request, sign its digest as an operator, and carry it through to the chain. Reads: the operator's passphrase.",
    example: 'waybill requests approve <request-id>',
    input: OneRequest.extend({
      digest: Digest.optional().describe('Approve only if this is the digest.'),
      yes: flag('Ask for the passphrase only.'),
      operator: OperatorName,
      wait: WaitByDefault,
    }),
    positional: ['requestId'],
    async run(cli, input) {
      const session = await cli.open('adopt');
      const { engine, actor } = session;
      const named = assertNotEnded(await current(engine, input.requestId));
      let request = await engine.ledger.read((state) => decidableOf(state, named));
      const digest = digestToApprove(request);
      if (input.digest !== undefined) assertShown(request, input.digest);

      if (takesApproval(request)) {
        const key = await sealedKeyOf(engine, input.operator);
        if (request.pendingRaise?.purpose !== 'cancel') await engine.ledger.read(assertNotFrozen);
        await engine.ledger.read((state) => assertApprovable(state, request.id, engine.clock.now()));
        const previewed = request.state === 'simulated' && !request.asked;
        cli.terminal.err([
          ...requestLines(
            await engine.ledger.read((state) => viewToDecide(state, request, engine.clock.now())),
          ),
          suspectsOf(request).length > 0 &&
            `To approve is to pay again. If that transaction was this payment, run \`waybill requests resolve ${request.id} --paid\`.`,
          previewed && 'Its caller has only simulated this, and has not asked for it to be executed.',
          '',
        ]);
        if (!(await cli.agrees(input, 'Approve it?'))) {
          cli.terminal.err(['Not approved. It still waits: `waybill requests reject` refuses it.']);
          return EXIT.failed;
        }
        request = await approve(engine, actor, request, digest, await cli.unlock(key));
      }
      request = await signAndSend(engine, actor, request, { ...NO_WAIT, signal: cli.interrupted });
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
