import { FOR_AGENTS, type Wording } from '../../core/next-step.js';
import { isAcknowledged } from '../../core/outcomes.js';
import {
  awaitsOperator,
  hasOutcome,
  type Request,
  type State,
  transactionOf,
  waitFor,
} from '../../engine/index.js';
import { attemptOf, mayHavePaid, suspectsOf } from '../../machines/context.js';
import { awaitsCaller } from '../../machines/request.js';
import { changeLines } from '../../queries/change-view.js';
import { payoutView } from '../../queries/payout-view.js';
import { operatorView } from '../../queries/story.js';
import { latestOf, transactionView } from '../../queries/transaction-view.js';
import type { Session } from '../session.js';
import type { Cli } from './cli.js';
import { type Result, Seconds } from './command.js';
import { EXIT } from './exit.js';
import { payoutLines, runToEnd } from './payout.js';
import { requestLines } from './render.js';
import { FOR_TERMINAL } from './wording.js';

export const Wait = Seconds.optional().describe(
  'Seconds to wait for the outcome, which then decides the exit code.',
);
export const WaitByDefault = Seconds.default(60).describe('Seconds to wait for the outcome.');

export const changeText = (state: State, request: Request): string[] =>
  (changeLines(state, request) ?? []).map((line) => `  | ${line}`);

export async function showRequest(
  { engine }: Session,
  request: Request,
  extra?: object,
  allRows = true,
): Promise<Result> {
  const latest = await latestOf(engine, request);
  const view = (wording: Wording) => operatorView(transactionView(engine, ...latest, wording), request);
  const payout = request.intent.rows && (await engine.read((state) => payoutView(state, latest[0])));
  const change = request.flow === 'change' ? await engine.read((state) => changeText(state, request)) : [];
  const lines = [
    ...requestLines(view(FOR_TERMINAL)),
    ...(payout ? payoutLines(payout, allRows) : []),
    ...change,
  ];
  return { value: { ...view(FOR_AGENTS), payout, ...extra }, lines };
}

/** A script must be able to tell "failed" from "may still be mined". */
function exitFor(request: Request, goal: Request['state']): number {
  // An operator's part ends with the approval.
  if (request.state === goal || awaitsCaller(request)) return EXIT.done;
  if (!hasOutcome(request) || request.state === 'unknown' || mayHavePaid(request)) return EXIT.unknown;
  return request.state === 'rejected' || request.failure?.code === 'policy_denied'
    ? EXIT.policy
    : EXIT.failed;
}

/** A payout whose last rows only wait to be final has failed already if another row has. */
async function awaitPayout(cli: Cli, session: Session, from: Request, seconds: number) {
  const request = await runToEnd(cli, session, from, seconds);
  const { counts } = await session.engine.read((state) => payoutView(state, request));
  const isUndecided = counts.waiting ?? counts.pending;
  if (isUndecided)
    cli.terminal.err([
      'The wait has ended, and the payout has not. To carry it on, send the same file again, or run:',
      `  waybill payout status ${request.id} --wait 600`,
    ]);
  const unpaid =
    (isUndecided ?? counts.unknown)
      ? EXIT.unknown
      : (counts.failed ?? counts.unpaid)
        ? EXIT.failed
        : EXIT.done;
  const exit = isUndecided && cli.interrupted.aborted ? EXIT.interrupted : unpaid;
  return { ...(await showRequest(session, request, {}, false)), exit, request };
}

export async function awaitOutcome(
  cli: Cli,
  session: Session,
  from: Request,
  seconds: number,
  goal: Request['state'] = 'confirmed',
) {
  if (from.rowRequests) return awaitPayout(cli, session, from, seconds);
  const { engine } = session;
  const signal = cli.interrupted;
  const request = await waitFor(engine, from, { until: engine.clock.elapsed() + seconds * 1000, signal });
  if (!hasOutcome(request) && !awaitsCaller(request)) {
    cli.terminal.err([
      awaitsOperator(request)
        ? `It awaits \`waybill requests ${suspectsOf(request).length > 0 ? 'resolve' : 'approve'} ${request.id}\`. To watch it, run:`
        : `The wait has ended, and the request has not: it may still be ${request.uses === 'nothing' ? 'done' : 'paid'}. To go on watching, run:`,
      `  waybill transfer status ${request.id} --wait 600`,
    ]);
  }
  const exit = signal.aborted && !hasOutcome(request) ? EXIT.interrupted : exitFor(request, goal);
  return { ...(await showRequest(session, request, {}, false)), exit, request };
}

/** For a command that sends something: with no wait, it has done its job once a node has the bytes. */
export async function showSent(
  cli: Cli,
  session: Session,
  request: Request,
  seconds: number | undefined,
  goal: Request['state'],
): Promise<Result> {
  if (seconds !== undefined || hasOutcome(request))
    return awaitOutcome(cli, session, request, seconds ?? 0, goal);
  const transaction = await session.engine.read((state) => transactionOf(state, request));
  const sent =
    !transaction.pendingRaise && isAcknowledged(attemptOf(transaction, transaction.current)?.reply);
  return { ...(await showRequest(session, request)), exit: sent ? EXIT.done : EXIT.unknown };
}
