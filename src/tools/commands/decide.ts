import {
  approve,
  type Engine,
  NO_WAIT,
  type Quorum,
  quorumOf,
  quorumPending,
  type Request,
} from '../../engine/index.js';
import { suspectsOf } from '../../machines/context.js';
import { quorumText } from '../../queries/next-step.js';
import { payoutView } from '../../queries/payout-view.js';
import { viewToDecide } from '../../queries/story.js';
import type { Session } from '../session.js';
import type { Cli } from './cli.js';
import type { Result } from './command.js';
import { EXIT } from './exit.js';
import { changeText } from './outcome.js';
import { payoutLines } from './payout.js';
import { requestLines } from './render.js';
import { Declined, type Lines } from './terminal.js';

const quorumLine = (quorum: Quorum | undefined) => quorum && quorumText(quorum);

export const linesToDecide = (engine: Engine, request: Request): Promise<Lines> =>
  engine.read((state) => [
    ...requestLines(viewToDecide(state, request, engine.clock.now())),
    ...(request.intent.rows ? payoutLines(payoutView(state, request, engine.clock.now()), true) : []),
    ...changeText(state, request),
    quorumLine(quorumOf(state, request)),
  ]);

/** Shows a request, asks, and signs its digest with an operator's passphrase. */
export function approveAsOperator(
  cli: Cli,
  session: Session,
  input: { requestId: string; digest?: string; operator?: string; yes: boolean },
): Promise<Request> {
  const { engine, actor } = session;
  async function confirm(request: Request) {
    const key = await cli.operatorKey(session, input.operator);
    cli.terminal.err([
      ...(await linesToDecide(engine, request)),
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
  return approve(engine, actor, decision, {
    ...NO_WAIT,
    get signal() {
      return cli.interrupted;
    },
  });
}

/** For a change whose secret must be shown now, even if it takes effect only once it has its quorum. */
export function unlessWaiting({ terminal }: Cli, waiting: Request | undefined, result: Result): Result {
  if (!waiting) return result;
  const { message, hint } = quorumPending(waiting);
  terminal.err([`${message} ${hint}`]);
  return { ...result, value: { ...result.value, requestId: waiting.id }, exit: EXIT.unknown };
}
