import { challengeOf } from '../../core/passkey.js';
import {
  actDigest,
  callerOf,
  type Engine,
  inbox,
  isAskedFor,
  type Request,
  type State,
} from '../../engine/index.js';
import { connectTokensView } from '../../queries/connect-tokens-view.js';
import { stuckRequests } from '../../queries/stuck.js';
import type { OperatorSession } from '../auth.js';
import type { Sender } from '../notices/sender.js';
import { accountsView } from './accounts.js';
import { cardOf } from './card.js';

const INBOX_SHOWN = 100;

/** At most `room` of them, in their order. Callers take turns, so that one's flood does not hide another's request. */
function inTurns(requests: Request[], room: number): Request[] {
  const counts = new Map<string, number>();
  const turns = requests.map((request) => {
    const caller = callerOf(request.askedBy);
    const turn = counts.get(caller) ?? 0;
    counts.set(caller, turn + 1);
    return { request, turn };
  });
  const shown = new Set(turns.toSorted((a, b) => a.turn - b.turn).slice(0, Math.max(room, 0)));
  return turns.filter((each) => shown.has(each)).map(({ request }) => request);
}

export function overviewOf(
  engine: Engine,
  state: State,
  session: OperatorSession,
  senders: readonly Sender[],
) {
  const now = engine.clock.now();
  const waiting = inbox(state, now);
  // Requests that were only simulated come last, so that a flood of them cannot hide one that an agent waits for.
  const asked = waiting.filter(isAskedFor);
  const previews = waiting.filter((request) => !isAskedFor(request));
  const shown = [...inTurns(asked, INBOX_SHOWN), ...inTurns(previews, INBOX_SHOWN - asked.length)];
  return {
    now,
    operator: session.operator,
    frozen: state.frozen && {
      ...state.frozen,
      challenge: challengeOf(state.publicKey, actDigest(state, { type: 'Unfrozen' })),
    },
    waiting: asked.length,
    onlySimulated: previews.length,
    passkeys: [...state.passkeys.values()].map(({ publicKey: _publicKey, ...shown }) => shown),
    inbox: shown.map((request) => cardOf(engine, state, request)),
    stuck: stuckRequests(engine, state).map(({ request }) => cardOf(engine, state, request)),
    accounts: accountsView(engine, state),
    tokens: connectTokensView(state, now),
    journal: {
      length: state.head.seq,
      hash: state.head.hash,
      publicKey: state.publicKey,
      writtenAt: new Date(state.time).toISOString(),
      openRequests: state.open.size,
      operators: [...state.operators.keys()],
    },
    receivers: senders.map((sender) => sender.status()),
  };
}
