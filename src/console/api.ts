import * as z from 'zod';
import { assertReconciled, freeze, unfreeze } from '../engine/control/freeze.js';
import { revokeToken } from '../engine/control/tokens.js';
import type { Engine } from '../engine/engine.js';
import type { Request } from '../engine/replay/archive.js';
import type { State } from '../engine/replay/state.js';
import { callerOf } from '../engine/requests/admission.js';
import {
  approve,
  assertShown,
  assertSuspectsShown,
  carryThrough,
  inbox,
  reject,
  takesApproval,
} from '../engine/requests/decide.js';
import { AT_ONCE, current } from '../engine/requests/follow.js';
import { assertNotEnded } from '../engine/requests/refusals.js';
import { decidableOf } from '../engine/requests/steps.js';
import type { Home } from '../home/home.js';
import { verifyHome } from '../home/inspection.js';
import type { Actor } from '../journal/line.js';
import { spendingSince } from '../operations/audit/spending.js';
import { Chain, Digest, Hash, Id, Memo } from '../operations/fields.js';
import { parseInput } from '../operations/operation.js';
import { accountsView, nativeBalance } from '../operations/oversight/accounts.js';
import { cardOf, rowOf } from '../operations/oversight/card.js';
import { HistoryQuery, history, timeline } from '../operations/oversight/history.js';
import { stuckRequests } from '../operations/oversight/stuck.js';
import { tokensView } from '../operations/token-view.js';
import type { Door, Visit } from './door.js';
import type { Webhook } from './webhook.js';

const HOLD_MS = 5000;
const LOOK_MS = 200;
const INBOX_SHOWN = 100;
const CHART_DAYS = 14;
const DAY_MS = 86_400_000;

export interface Parts {
  home: Home;
  engine: Engine;
  door: Door;
  webhook?: Webhook;
}

interface Desk extends Parts {
  visit: Visit;
  actor: Actor;
  /** The tab has gone. */
  signal: AbortSignal;
}

const call =
  <Input, Output>(schema: z.ZodType<Input>, run: (desk: Desk, input: Input) => Promise<Output>) =>
  (desk: Desk, body: Input): Promise<Output> =>
    run(desk, parseInput(schema, body));

const Nothing = z.strictObject({});
const OneRequest = z.strictObject({ requestId: Id });
const Passphrase = z.string().min(1).max(1024);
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

function overviewOf({ engine, visit, webhook }: Desk, state: State) {
  const now = engine.clock.now();
  const waiting = inbox(state, now);
  // A flood of previews must not push out what an agent really waits for.
  const asked = waiting.filter(({ asked, proposal }) => asked || proposal);
  const previews = waiting.filter(({ asked, proposal }) => !asked && !proposal);
  return {
    now,
    operator: visit.operator,
    frozen: state.frozen,
    waiting: waiting.length,
    inbox: [...inTurns(asked, INBOX_SHOWN), ...inTurns(previews, INBOX_SHOWN - asked.length)].map((each) =>
      cardOf(engine, state, each),
    ),
    stuck: stuckRequests(engine, state).map(({ request }) => cardOf(engine, state, request)),
    accounts: accountsView(engine, state),
    tokens: tokensView(state, now),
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
  /** Held until the journal has grown past `after`, or for a while, since time alone changes things too. */
  overview: call(z.strictObject({ after: z.int().optional() }), async (desk, { after }) => {
    const { clock, ledger } = desk.engine;
    const until = clock.elapsed() + HOLD_MS;
    const isSame = () => ledger.read((state) => state.head.seq === after);
    while (clock.elapsed() < until && !desk.signal.aborted && (await isSame()))
      await clock.sleep(LOOK_MS, { signal: desk.signal });
    return ledger.read((state) => overviewOf(desk, state));
  }),

  history: call(HistoryQuery, ({ engine }, query) => history(engine.ledger, query)),

  request: call(OneRequest, async ({ engine }, { requestId }) => {
    const request = await current(engine, requestId);
    return engine.ledger.read((state) => ({
      card: cardOf(engine, state, request),
      version: request.version,
    }));
  }),

  timeline: call(OneRequest, async ({ engine }, { requestId }) =>
    timeline(engine.ledger, await current(engine, requestId)),
  ),

  spending: call(Nothing, async ({ engine }) => {
    const now = engine.clock.now();
    const dates = Array.from({ length: CHART_DAYS }, (_, index) =>
      new Date(now - (CHART_DAYS - 1 - index) * DAY_MS).toISOString().slice(0, 10),
    );
    const since = `${dates[0]}T00:00:00.000Z`;
    return { dates, ...(await spendingSince(engine.ledger, since, now)) };
  }),

  balance: call(z.strictObject({ accountId: Id, chain: Chain }), ({ engine }, { accountId, chain }) =>
    nativeBalance(engine, accountId, chain),
  ),

  /** `digest` is the one on the card that the operator saw. A second click finds it done, and changes nothing. */
  approve: call(
    OneRequest.extend({ digest: Digest, suspects: z.array(Hash).optional(), passphrase: Passphrase }),
    async (desk, input) => {
      const { engine, actor, door, visit } = desk;
      const operator = await door.unlock(visit, input.passphrase);
      const named = assertNotEnded(await current(engine, input.requestId));
      let request = await engine.ledger.read((state) => decidableOf(state, named));
      assertShown(request, input.digest);
      assertSuspectsShown(request, input.suspects ?? []);
      if (takesApproval(request)) request = await approve(engine, actor, request, input.digest, operator);
      return rowOf(await carryThrough(engine, actor, request, { ...AT_ONCE, signal: desk.signal }));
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

  unfreeze: call(
    z.strictObject({ passphrase: Passphrase }),
    async ({ engine, actor, door, visit }, input) => {
      const operator = await door.unlock(visit, input.passphrase);
      const frozen = await engine.ledger.read((state) => state.frozen);
      if (frozen && frozen.cause !== 'asked') await assertReconciled(engine);
      await unfreeze(engine, actor, operator);
      return {};
    },
  ),

  revoke: call(z.strictObject({ name: z.string().max(64) }), async ({ engine, actor }, { name }) => {
    await revokeToken(engine, actor, name);
    return {};
  }),

  verify: call(Nothing, ({ home }) => verifyHome(home, {})),

  signOut: call(Nothing, async ({ door, visit }) => {
    door.signOut(visit);
    return {};
  }),
};

export type Calls = typeof CALLS;
