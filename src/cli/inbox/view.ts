import type { WaybillError } from '../../core/errors.js';
import {
  expectedDenial,
  inbox,
  isAskedFor,
  type Quorum,
  quorumOf,
  type Request,
  type State,
} from '../../engine/index.js';
import { formatSummary } from '../../queries/amounts-view.js';
import { quorumText } from '../../queries/next-step.js';
import { recordedView } from '../../queries/story.js';
import { quoted } from '../../tools/commands/render.js';

export interface Waiting {
  request: Request;
  denial: WaybillError | undefined;
  quorum: Quorum | undefined;
}

/** Those that were only simulated come last. */
export const waitingIn = (state: State, nowMs: number): Waiting[] =>
  inbox(state, nowMs)
    .sort((a, b) => Number(isAskedFor(b)) - Number(isAskedFor(a)))
    .map((request) => ({
      request,
      denial: expectedDenial(state, request.id, nowMs),
      quorum: quorumOf(state, request),
    }));

function timeLeft(untilMs: number, nowMs: number): string {
  const seconds = Math.max(Math.ceil((untilMs - nowMs) / 1000), 0);
  const minutes = Math.floor(seconds / 60);
  return minutes >= 60
    ? `${Math.floor(minutes / 60)} h ${minutes % 60} min`
    : `${minutes}:${`${seconds % 60}`.padStart(2, '0')}`;
}

export function card({ request, denial, quorum }: Waiting, nowMs: number): string[] {
  const view = recordedView(request);
  const { requestId, preflight, proposedFeeCeiling: proposal, expiresAt, askedBy, memo } = view;
  const asks = request.asked
    ? `wants to ${request.uses === 'nothing' ? 'act' : 'pay'}`
    : 'has only simulated';
  const wants = proposal ? `wants a fee ceiling of ${proposal.amount} for a ${proposal.purpose}` : asks;
  return [
    `${requestId}  ${timeLeft(Date.parse(proposal?.expiresAt ?? expiresAt), nowMs)} left`,
    `  ${quoted(askedBy)} ${wants}`,
    `  ${formatSummary(preflight)}`,
    ...(view.payee === undefined ? [] : [`  payee: ${quoted(view.payee)}`]),
    ...(memo === undefined ? [] : [`  memo: ${quoted(memo)}`]),
    ...(quorum ? [`  ${quorumText(quorum)}`] : []),
    ...(denial ? [`  ${denial.message} Loosen the policy before approving it.`] : []),
  ];
}

interface Screen {
  waiting: Waiting[];
  /** The id of the request that a key would act on. */
  chosen: string | undefined;
  frozen: boolean;
  /** What came of the last decision. */
  outcome: string | undefined;
  hasKeys: boolean;
}

export function screen(
  { waiting, chosen, frozen, outcome, hasKeys }: Screen,
  nowMs: number,
  rows: number,
): string[] {
  const asked = waiting.filter(({ request }) => isAskedFor(request)).length;
  const room = Math.max(Math.floor(((rows || 24) - 7) / 7), 1);
  const first = Math.max(waiting.findIndex(({ request }) => request.id === chosen) + 1 - room, 0);
  const shown = waiting.slice(first, first + room).flatMap((each) => {
    const [heading, ...rest] = card(each, nowMs);
    return ['', `${each.request.id === chosen ? '> ' : ''}${heading}`, ...rest];
  });
  const simulated = waiting.length > asked ? `, and ${waiting.length - asked} only simulated` : '';
  return [
    `${asked} awaiting an operator${simulated}${frozen ? '. The home is FROZEN' : ''}.`,
    ...shown,
    ...(waiting.length > room ? ['', `… and ${waiting.length - room} more.`] : []),
    '',
    ...(outcome ? [outcome] : []),
    hasKeys
      ? 'Up and down choose, a approves, r rejects, q leaves.'
      : 'Decide with `waybill requests approve <id>` or `reject <id>`. Ctrl-C leaves.',
  ];
}
