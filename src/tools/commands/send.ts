import * as z from 'zod';
import type { ChainInfo } from '../../core/driver.js';
import { IdempotencyKey, Memo } from '../../core/fields.js';
import type { Operation } from '../../core/intent.js';
import {
  cancel,
  execute,
  isWithdrawn,
  NO_WAIT,
  outcomeReported,
  type Request,
  simulate,
} from '../../engine/index.js';
import { isSigned } from '../../machines/context.js';
import { formatSummary } from '../../queries/amounts-view.js';
import { recordedView } from '../../queries/story.js';
import type { Session } from '../session.js';
import { AccountAndChain, chooseLane } from './choose.js';
import type { Cli } from './cli.js';
import { flag, type Result } from './command.js';
import { EXIT } from './exit.js';
import { awaitOutcome, showRequest, WaitByDefault } from './outcome.js';
import { quoted, requestLines } from './render.js';
import { inWholeUnits } from './units.js';
import { NO_IDEMPOTENCY_KEY } from './wording.js';

/** The flags that every write has, after its own. */
export const WriteFlags = {
  maxFee: z.string().max(128).optional().describe('The most to spend on the network fee, with its unit.'),
  idempotencyKey: IdempotencyKey.optional().describe('Names what is being paid. One key pays at most once.'),
  memo: Memo.optional().describe('Kept in the journal. It does not go on chain.'),
};

export const SendFlags = {
  dryRun: flag('Stop after the simulation.'),
  yes: flag('Do not ask. Policy still applies.'),
  wait: WaitByDefault,
};

const Write = z.object({ ...AccountAndChain, ...WriteFlags });
const Send = Write.extend(SendFlags);

type OperationOn = (info: ChainInfo) => Operation;

export async function simulateWrite(
  session: Session,
  input: z.infer<typeof Write>,
  operationOn: OperationOn,
) {
  const { engine, actor } = session;
  const lane = await chooseLane(session, input);
  const { info } = engine.driver(lane.chain);
  const { idempotencyKey, memo } = input;
  const operation = operationOn(info);
  const maxFee = input.maxFee === undefined ? undefined : inWholeUnits(input.maxFee, info, '--max-fee');
  return simulate(engine, actor, { ...lane, operation, maxFee, idempotencyKey, memo });
}

/** Records that the outcome was printed. After that, the same payment with no idempotency key is a new one. */
export function reporting({ engine, actor }: Session, result: Result & { request?: Request }): Result {
  const { request } = result;
  if (!request) return result;
  // If this cannot be recorded, a repeat is taken for a retry, which is the safe mistake.
  return { ...result, afterwards: () => outcomeReported(engine, actor, request).catch(() => undefined) };
}

/** Simulates, asks, executes and waits. */
export async function send(cli: Cli, input: z.infer<typeof Send>, operationOn: OperationOn): Promise<Result> {
  if (!input.yes && !input.dryRun) cli.assertCanAsk('--yes to pay, or --dry-run to simulate only');
  const session = await cli.open('adopt');
  const { engine, actor } = session;
  const { request, deduplicated } = await simulateWrite(session, input, operationOn);
  if (input.dryRun) return showRequest(session, request, { deduplicated });
  if (deduplicated)
    cli.terminal.err([`This is request ${request.id}, which was made earlier. It will not be paid twice.`]);
  if (!isSigned(request) && !request.settled) {
    // The recorded view has no advice on what to do next, which this command is about to do.
    const view = recordedView(request);
    // With nothing to decide, one line will do: the result repeats the rest.
    const preview = input.yes
      ? [
          `Request ${request.id}: ${formatSummary(view.preflight)}`,
          view.payee && `The payee is ${quoted(view.payee)}.`,
          ...view.preflight.warnings,
        ]
      : requestLines(view);
    if (!cli.terminal.json) cli.terminal.err([...preview, '']);
    if (!input.yes && !(await cli.terminal.confirm('Send it?').catch(() => false))) {
      const declined = deduplicated
        ? request
        : await cancel(engine, actor, { requestId: request.id }, NO_WAIT);
      if (deduplicated)
        cli.terminal.err([
          `It was made earlier, so it stays open: \`waybill requests cancel ${request.id}\` ends it.`,
        ]);
      else if (input.idempotencyKey !== undefined && isWithdrawn(declined))
        cli.terminal.err(['Nothing was signed. Correct it and send it again with the same idempotency key.']);
      return { ...(await showRequest(session, declined)), exit: EXIT.failed };
    }
  }
  const noWait = { ...NO_WAIT, signal: cli.interrupted };
  const sent = await execute(engine, actor, request.id, request.digest, noWait);
  if (input.idempotencyKey === undefined) cli.terminal.err([NO_IDEMPOTENCY_KEY]);
  const outcome = await awaitOutcome(cli, session, sent, sent.state === 'simulated' ? 0 : input.wait);
  return reporting(session, { ...outcome, value: { ...outcome.value, deduplicated } });
}
