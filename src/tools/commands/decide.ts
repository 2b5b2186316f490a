import { approve, type Engine, NO_WAIT, type Request, sealedKeyOf } from '../../engine/index.js';
import { suspectsOf } from '../../machines/context.js';
import { payoutView } from '../../queries/payout-view.js';
import { viewToDecide } from '../../queries/story.js';
import type { Session } from '../session.js';
import type { Cli } from './cli.js';
import { payoutLines } from './payout.js';
import { requestLines } from './render.js';
import { Declined, type Lines } from './terminal.js';

export const linesToDecide = (engine: Engine, request: Request): Promise<Lines> =>
  engine.read((state) => [
    ...requestLines(viewToDecide(state, request, engine.clock.now())),
    ...(request.intent.rows ? payoutLines(payoutView(state, request, engine.clock.now()), true) : []),
  ]);

/** Shows a request, asks, and signs its digest with an operator's passphrase. */
export function approveAsOperator(
  cli: Cli,
  { engine, actor }: Session,
  input: { requestId: string; digest?: string; operator?: string; yes: boolean },
): Promise<Request> {
  async function confirm(request: Request) {
    const key = await sealedKeyOf(engine, input.operator);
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
