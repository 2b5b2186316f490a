import type { WaybillError } from '../core/errors.js';
import { type Engine, expectedDenial, inbox, type Request } from '../engine/index.js';
import { formatSummary } from '../queries/amounts-view.js';
import { recordedView } from '../queries/story.js';
import { quoted } from '../tools/commands/render.js';
import type { Terminal } from '../tools/commands/terminal.js';

const REFRESH_MS = 250;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

interface Waiting {
  request: Request;
  denial: WaybillError | undefined;
}

/** Includes the denial, since other payments can use up a limit without changing this request. */
const versionOf = ({ request, denial }: Waiting) => `${request.version} ${denial?.details.rule}`;

function card({ request, denial }: Waiting, nowMs: number): string[] {
  const view = recordedView(request);
  const { requestId, preflight, proposedFeeCeiling: proposal, expiresAt, askedBy, memo } = view;
  const seconds = Math.max(Math.ceil((Date.parse(proposal?.expiresAt ?? expiresAt) - nowMs) / 1000), 0);
  const asks = request.asked
    ? `wants to ${request.uses === 'nothing' ? 'act' : 'pay'}`
    : 'has only simulated';
  const wants = proposal ? `wants a fee ceiling of ${proposal.amount} for a ${proposal.purpose}` : asks;
  return [
    `${requestId}  ${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, '0')} left`,
    `  ${quoted(askedBy)} ${wants}`,
    `  ${formatSummary(preflight)}`,
    ...(view.payee === undefined ? [] : [`  payee: ${quoted(view.payee)}`]),
    ...(memo === undefined ? [] : [`  memo: ${quoted(memo)}`]),
    ...(denial ? [`  ${denial.message} Loosen the policy before approving it.`] : []),
  ];
}

function screen(waiting: Waiting[], frozen: boolean, nowMs: number, rows: number): string[] {
  const cards = waiting.map((each) => ['', ...card(each, nowMs)]);
  // The oldest expire first, so those are the ones to keep in view.
  const shown = cards.slice(0, Math.max(Math.floor(((rows || 24) - 5) / 6), 1));
  return [
    `${waiting.length} awaiting an operator${frozen ? '. The home is FROZEN' : ''}.`,
    ...shown.flat(),
    ...(cards.length > shown.length ? ['', `… and ${cards.length - shown.length} more.`] : []),
    '',
    'Decide with `waybill requests approve <id>` or `reject <id>`. Ctrl-C leaves.',
  ];
}

export async function watchInbox(engine: Engine, terminal: Terminal, stop: AbortSignal): Promise<void> {
  const redraws = terminal.process.stdout.isTTY && !terminal.json;
  let before = new Map<string, string>();
  let drawn = '';
  for (; !stop.aborted; await engine.clock.sleep(REFRESH_MS, { signal: stop })) {
    const now = engine.clock.now();
    const { waiting, left, frozen } = await engine.read((state) => {
      const requests = inbox(state, now);
      const gone = [...before.keys()].filter((id) => !requests.some((each) => each.id === id));
      return {
        waiting: requests.map((request) => ({ request, denial: expectedDenial(state, request.id, now) })),
        left: gone.flatMap((id) => state.request(id) ?? []),
        frozen: state.frozen !== undefined,
      };
    });
    if (redraws) {
      const lines = screen(waiting, frozen, now, terminal.process.stdout.rows);
      if (lines.join('\n') !== drawn) await terminal.raw(CLEAR_SCREEN).then(() => terminal.out(lines));
      drawn = lines.join('\n');
    } else {
      for (const each of waiting.filter((each) => before.get(each.request.id) !== versionOf(each))) {
        const lines = card(each, now).map((line) => line.trim());
        const value = { inbox: 'waiting', ...recordedView(each.request), denial: each.denial };
        await terminal.row(value, lines.join(' | '));
      }
      for (const request of left)
        await terminal.row({ inbox: 'left', ...recordedView(request) }, `${request.id}  no longer waits`);
    }
    before = new Map(waiting.map((each) => [each.request.id, versionOf(each)]));
  }
}
