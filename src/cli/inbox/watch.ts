import { emitKeypressEvents, type Key } from 'node:readline';
import { toWaybillError } from '../../core/errors.js';
import { Memo } from '../../core/fields.js';
import { type Engine, reject } from '../../engine/index.js';
import { recordedView } from '../../queries/story.js';
import { viewOf } from '../../queries/transaction-view.js';
import type { Cli } from '../../tools/commands/cli.js';
import { approveAsOperator, linesToDecide } from '../../tools/commands/decide.js';
import { Declined, Interrupted, type Terminal } from '../../tools/commands/terminal.js';
import type { Session } from '../../tools/session.js';
import { parseInput } from '../../tools/tool.js';
import { card, screen, type Waiting, waitingIn } from './view.js';

const REFRESH_MS = 250;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

/** Includes the denial, since other payments can use up a limit without changing this request. */
const versionOf = ({ request, denial }: Waiting) => `${request.version} ${denial?.details.rule}`;

async function printChanges(engine: Engine, terminal: Terminal, stop: AbortSignal): Promise<void> {
  for (
    let before = new Map<string, string>();
    !stop.aborted;
    await engine.clock.sleep(REFRESH_MS, { signal: stop })
  ) {
    const now = engine.clock.now();
    const { waiting, left } = await engine.read((state) => {
      const waiting = waitingIn(state, now);
      const gone = [...before.keys()].filter((id) => !waiting.some(({ request }) => request.id === id));
      return { waiting, left: gone.flatMap((id) => state.request(id) ?? []) };
    });
    for (const each of waiting.filter((each) => before.get(each.request.id) !== versionOf(each))) {
      const value = {
        inbox: 'waiting',
        ...recordedView(each.request),
        denial: each.denial,
        quorum: each.quorum,
      };
      await terminal.row(
        value,
        card(each, now)
          .map((line) => line.trim())
          .join(' | '),
      );
    }
    for (const request of left)
      await terminal.row({ inbox: 'left', ...recordedView(request) }, `${request.id}  no longer waits`);
    before = new Map(waiting.map((each) => [each.request.id, versionOf(each)]));
  }
}

/** Takes single keys until `release` is called. */
function takeKeys({ process: { stdin } }: Terminal, onKey: (name: string | undefined) => void) {
  const listener = (_text: string, { name, ctrl }: Key) => onKey(ctrl && name === 'c' ? 'interrupt' : name);
  emitKeypressEvents(stdin);
  stdin.setRawMode(true).on('keypress', listener).resume();
  return { release: () => stdin.off('keypress', listener).setRawMode(false).pause() };
}

/** Redraws the inbox until a key asks for a decision on a request. Undefined if the person leaves. */
async function choose({ terminal, interrupted: stop }: Cli, engine: Engine, outcome: string | undefined) {
  const hasKeys = terminal.isInteractive;
  const pressed: (string | undefined)[] = [];
  let wake = new AbortController();
  const keys =
    hasKeys &&
    takeKeys(terminal, (name) => {
      pressed.push(name);
      wake.abort();
    });
  // Kept by id, so that a request which arrives or leaves cannot put another under the cursor.
  let chosen: string | undefined;
  try {
    for (let drawn = ''; !stop.aborted; await engine.clock.sleep(REFRESH_MS, { signal: wake.signal })) {
      wake = new AbortController();
      const now = engine.clock.now();
      const [waiting, frozen] = await engine.read(
        (state) => [waitingIn(state, now), state.frozen !== undefined] as const,
      );
      const place = () => waiting.findIndex(({ request }) => request.id === chosen);
      for (const key of pressed.splice(0)) {
        if (key === 'q') return undefined;
        if (key === 'interrupt') throw new Interrupted();
        const request = waiting[place()]?.request;
        if (request && (key === 'a' || key === 'r')) return { request, isApproval: key === 'a' };
        chosen = waiting[place() + Number(key === 'down') - Number(key === 'up')]?.request.id ?? chosen;
      }
      if (hasKeys && place() < 0) chosen = waiting[0]?.request.id;
      const lines = screen({ waiting, chosen, frozen, outcome, hasKeys }, now, terminal.process.stdout.rows);
      if (lines.join('\n') !== drawn) await terminal.raw(CLEAR_SCREEN).then(() => terminal.out(lines));
      drawn = lines.join('\n');
    }
    return undefined;
  } finally {
    if (keys) keys.release();
  }
}

/** Shows the whole request and asks again, so that a stray key decides nothing. Returns a line on what came of it. */
async function decide(
  cli: Cli,
  session: Session,
  choice: NonNullable<Awaited<ReturnType<typeof choose>>>,
  operator?: string,
) {
  const { terminal } = cli;
  const { engine, actor } = session;
  const { id: requestId } = choice.request;

  async function rejected() {
    terminal.err(await linesToDecide(engine, choice.request));
    if (!(await terminal.confirm('Reject it?'))) throw new Declined();
    const reason = await terminal.ask(
      'Reason, which the agent sees:',
      (text) => parseInput(Memo, text),
      'No reason was given.',
    );
    return reject(engine, actor, requestId, reason);
  }

  await terminal.raw(CLEAR_SCREEN);
  try {
    const decided = await (choice.isApproval
      ? approveAsOperator(cli, session, { requestId, operator, yes: false })
      : rejected());
    const { state, waiting } = await viewOf(engine, decided);
    return `${requestId} is ${state}. ${waiting?.message ?? ''} ${waiting?.cause?.message ?? ''}`.trim();
  } catch (thrown) {
    return `${requestId}: ${thrown instanceof Declined || thrown instanceof Interrupted ? 'Nothing was decided.' : toWaybillError(thrown).message}`;
  }
}

export async function watchInbox(cli: Cli, operator: string | undefined): Promise<void> {
  const { terminal, interrupted: stop } = cli;
  const redraws = terminal.process.stdout.isTTY && !terminal.json;
  // One that can approve also signs, so it needs the settings.
  const mayDecide = redraws && terminal.isInteractive;
  const session = await cli.open(mayDecide ? 'adopt' : 'ignore');
  if (!redraws) return printChanges(session.engine, terminal, stop);
  for (let outcome: string | undefined; ; ) {
    const choice = await choose(cli, session.engine, outcome);
    if (!choice) return;
    outcome = await decide(cli, session, choice, operator);
  }
}
