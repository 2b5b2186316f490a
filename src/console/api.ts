import * as z from 'zod';
import { Chain } from '../chains/names.js';
import type { Home } from '../config/home.js';
import { DigestArgument, Hash, Id, Memo } from '../core/fields.js';
import {
  approve,
  callerOf,
  current,
  type Engine,
  freeze,
  inbox,
  NO_WAIT,
  type Request,
  reject,
  requestOf,
  revokeConnectToken,
  type State,
  unfreeze,
} from '../engine/index.js';
import type { Actor } from '../journal/line.js';
import { spendingSince } from '../queries/audit/spending.js';
import { IncomingFilter, listIncoming } from '../queries/books/list-incoming.js';
import type { ScanStore } from '../queries/books/scan-store.js';
import { Period, statements } from '../queries/books/statement.js';
import { statementCsvLines } from '../queries/books/statement-csv.js';
import { connectTokensView } from '../queries/connect-tokens-view.js';
import { verifyHome } from '../queries/inspection.js';
import { payoutView } from '../queries/payout-view.js';
import { stuckRequests } from '../queries/stuck.js';
import { parseInput } from '../tools/tool.js';
import type { ConsoleAuth, OperatorSession } from './auth.js';
import { accountsView, balancesOf } from './views/accounts.js';
import { cardOf, rowOf } from './views/card.js';
import { HistoryQuery, history, timeline } from './views/history.js';
import type { Webhook } from './webhook.js';

const LONG_POLL_MS = 5000;
const POLL_MS = 200;
const INBOX_SHOWN = 100;
const INCOMING_SHOWN = 10;
const CHART_DAYS = 14;
const DAY_MS = 86_400_000;

export interface Parts {
  home: Home;
  engine: Engine;
  auth: ConsoleAuth;
  scans: ScanStore;
  webhook?: Webhook;
}

interface CallContext extends Parts {
  session: OperatorSession;
  actor: Actor;
  /** Aborted when the tab disconnects. */
  signal: AbortSignal;
}

const call =
  <Input, Output>(schema: z.ZodType<Input>, run: (context: CallContext, input: Input) => Promise<Output>) =>
  (context: CallContext, body: Input): Promise<Output> =>
    run(context, parseInput(schema, body));

const Nothing = z.strictObject({});
const OneRequest = z.strictObject({ requestId: Id });
const Place = z.strictObject({ accountId: Id, chain: Chain });
const Passphrase = z.string().min(1).max(1024);
const OnePassphrase = z.strictObject({ passphrase: Passphrase });
export const SignIn = z.strictObject({ operator: z.string().max(64).optional(), passphrase: Passphrase });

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

function overviewOf({ engine, session, webhook }: CallContext, state: State) {
  const now = engine.clock.now();
  const waiting = inbox(state, now);
  // Requests that were only simulated come last, so that a flood of them cannot hide one that an agent waits for.
  const asked = waiting.filter(({ asked, pendingRaise }) => asked || pendingRaise);
  const previews = waiting.filter(({ asked, pendingRaise }) => !asked && !pendingRaise);
  const shown = [...inTurns(asked, INBOX_SHOWN), ...inTurns(previews, INBOX_SHOWN - asked.length)];
  return {
    now,
    operator: session.operator,
    frozen: state.frozen,
    waiting: waiting.length,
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
    webhook: webhook?.status(),
  };
}

/** All that a signed-in page can ask. The page takes its types from this. */
export const CALLS = {
  /** A long poll. It answers when the journal grows past `after`, or on a timeout, since requests also expire. */
  overview: call(z.strictObject({ after: z.int().optional() }), async (context, { after }) => {
    const { engine, signal } = context;
    const { clock } = engine;
    const until = clock.elapsed() + LONG_POLL_MS;
    const isSame = () => engine.read((state) => state.head.seq === after);
    while (clock.elapsed() < until && !signal.aborted && (await isSame()))
      await clock.sleep(POLL_MS, { signal });
    return engine.read((state) => overviewOf(context, state));
  }),

  history: call(HistoryQuery, ({ engine }, query) => history(engine, query)),

  request: call(OneRequest, async ({ engine }, { requestId }) => {
    const request = await current(engine, requestId);
    return engine.read((state) => ({ card: cardOf(engine, state, request), version: request.version }));
  }),

  timeline: call(OneRequest, async ({ engine }, { requestId }) =>
    timeline(engine, await current(engine, requestId)),
  ),

  spending: call(Nothing, async ({ engine }) => {
    const now = engine.clock.now();
    const dates = Array.from({ length: CHART_DAYS }, (_, index) =>
      new Date(now - (CHART_DAYS - 1 - index) * DAY_MS).toISOString().slice(0, 10),
    );
    const since = `${dates[0]}T00:00:00.000Z`;
    return { dates, ...(await spendingSince(engine, since, now)) };
  }),

  balances: call(Place, ({ engine }, { accountId, chain }) => balancesOf(engine, accountId, chain)),

  incoming: call(
    Place.extend({ cursor: IncomingFilter.shape.cursor }),
    ({ engine, scans, signal }, { cursor, ...place }) =>
      listIncoming(engine, scans, place, {
        filter: { limit: INCOMING_SHOWN, cursor },
        wait: { ...NO_WAIT, signal },
        scanUntil: engine.clock.elapsed() + LONG_POLL_MS,
      }),
  ),

  /** The file's lines, since an answer's text has no line breaks. */
  statement: call(Period.extend(Place.shape), async ({ engine, scans, signal }, input) => ({
    lines: statementCsvLines(
      await statements(engine, scans, input, () => (signal.aborted ? 'stop' : undefined)),
    ).map((line) => line.trimEnd()),
  })),

  rows: call(OneRequest, ({ engine }, { requestId }) =>
    engine.read((state) => payoutView(state, requestOf(state, requestId), engine.clock.now())),
  ),

  /** `digest` is the one on the card that the operator saw. A second click finds it done, and changes nothing. */
  approve: call(
    OneRequest.extend({ digest: DigestArgument, suspects: z.array(Hash).optional(), passphrase: Passphrase }),
    async (context, input) => {
      const { engine, actor, auth, session } = context;
      const operator = await auth.unlock(session, input.passphrase);
      const { requestId, digest, suspects = [] } = input;
      const decision = { requestId, shown: { digest, suspects }, confirm: async () => operator };
      return rowOf(await approve(engine, actor, decision, { ...NO_WAIT, signal: context.signal }));
    },
  ),

  reject: call(
    OneRequest.extend({ reason: Memo.default('No reason was given.') }),
    async ({ engine, actor }, { requestId, reason }) => rowOf(await reject(engine, actor, requestId, reason)),
  ),

  freeze: call(z.strictObject({ reason: Memo.optional() }), async ({ engine, actor }, { reason }) => {
    await freeze(engine, actor, reason);
    return {};
  }),

  unfreeze: call(OnePassphrase, async ({ engine, actor, auth, session }, input) => {
    const operator = await auth.unlock(session, input.passphrase);
    await unfreeze(engine, actor, async () => operator);
    return {};
  }),

  revoke: call(z.strictObject({ name: z.string().max(64) }), async ({ engine, actor }, { name }) => {
    await revokeConnectToken(engine, actor, name);
    return {};
  }),

  verify: call(Nothing, ({ home }) => verifyHome(home, {})),

  signOut: call(Nothing, async ({ auth, session }) => {
    auth.signOut(session);
    return {};
  }),
};

export type Calls = typeof CALLS;
