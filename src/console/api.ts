import * as z from 'zod';
import { Chain } from '../chains/names.js';
import type { Home } from '../config/home.js';
import { approversOf } from '../core/approval.js';
import { hasCode, WaybillError } from '../core/errors.js';
import { DigestArgument, Hash, Id, Label, Memo } from '../core/fields.js';
import { Base64url } from '../core/passkey.js';
import {
  addPasskey,
  approve,
  changeIn,
  current,
  type Engine,
  freeze,
  NO_WAIT,
  type Request,
  reject,
  removePasskey,
  requestOf,
  revokeConnectToken,
  unfreeze,
} from '../engine/index.js';
import type { Actor } from '../journal/line.js';
import { spendingSince } from '../queries/audit/spending.js';
import { IncomingFilter, listIncoming } from '../queries/books/list-incoming.js';
import type { ScanStore } from '../queries/books/scan-store.js';
import { Period, statements } from '../queries/books/statement.js';
import { statementCsvLines } from '../queries/books/statement-csv.js';
import { verifyHome } from '../queries/inspection.js';
import { payoutView } from '../queries/payout-view.js';
import { parseInput } from '../tools/tool.js';
import type { ConsoleAuth, OperatorSession } from './auth.js';
import { Proof } from './auth.js';
import type { Sender } from './notices/sender.js';
import { balancesOf, unreachableNodes } from './views/accounts.js';
import { cardOf, rowOf } from './views/card.js';
import { HistoryQuery, history, timeline } from './views/history.js';
import { overviewOf } from './views/overview.js';

const LONG_POLL_MS = 5000;
const POLL_MS = 200;

const INCOMING_SHOWN = 10;
const CHART_DAYS = 14;
const DAY_MS = 86_400_000;

export interface Parts {
  home: Home;
  engine: Engine;
  auth: ConsoleAuth;
  scans: ScanStore;
  senders: Sender[];
}

interface CallContext extends Parts {
  session: OperatorSession;
  actor: Actor;
  /** The page's, which the server has checked. */
  origin: string;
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

const alreadyDecided = ({ id, state, approval }: Request) =>
  new WaybillError('request_not_pending', {
    message: `Nothing was changed: this request had already been decided${approval ? ` by ${approversOf(approval)}` : ''}, and is ${state}.`,
    hint: [{ do: 'readStatus' }],
    requestId: id,
  });

/** A dishonest operator, or whoever has a stolen phone, could otherwise refuse their own removal for ever. */
function assertNoVeto({ intent }: Request, { operator, passkey }: OperatorSession): void {
  const act = changeIn(intent)?.act;
  const isOwn =
    act?.type === 'OperatorRemoved'
      ? act.name === operator
      : act?.type === 'PasskeyRemoved' && act.id === passkey?.id;
  if (isOwn)
    throw new WaybillError('operator_required', {
      message: 'Nobody rejects their own removal, nor that of the passkey that they signed in with.',
      hint: 'Another operator can.',
    });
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
    return engine.read((state) => overviewOf(engine, state, context.session, context.senders));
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
    OneRequest.extend({ digest: DigestArgument, suspects: z.array(Hash).optional(), ...Proof.shape }),
    async ({ engine, actor, auth, session, signal }, { requestId, digest, suspects = [], ...proof }) => {
      const operator = await auth.unlock(session, proof);
      const decision = { requestId, shown: { digest, suspects }, confirm: async () => operator };
      const { id } = await approve(engine, actor, decision, { ...NO_WAIT, signal });
      return engine.read((state) => cardOf(engine, state, requestOf(state, id)));
    },
  ),

  reject: call(
    OneRequest.extend({ reason: Memo.default('No reason was given.') }),
    async ({ engine, actor, session }, { requestId, reason }) => {
      const before = await current(engine, requestId);
      assertNoVeto(before, session);
      const rejected = await reject(engine, actor, requestId, reason).catch(async (error: unknown) => {
        throw hasCode(error, 'request_not_pending')
          ? alreadyDecided(await current(engine, requestId))
          : error;
      });
      if (before.state === 'rejected') throw alreadyDecided(before);
      return rowOf(rejected);
    },
  ),

  nodes: call(Nothing, ({ engine }) => unreachableNodes(engine)),

  /** The passphrase vouches for it, so that a session alone adds no way in. */
  addPasskey: call(
    z.strictObject({
      id: Base64url,
      publicKey: Base64url,
      label: Label,
      passphrase: Proof.shape.passphrase.unwrap(),
    }),
    async ({ engine, actor, auth, session, origin }, { passphrase, ...passkey }) => {
      const operator = await auth.unlock(session, { passphrase });
      return { requestId: (await addPasskey(engine, actor, { ...passkey, origin }, operator))?.id };
    },
  ),

  /** So that a mistyped passphrase leaves no unused passkey on the device. */
  checkPassphrase: call(Proof.pick({ passphrase: true }), async ({ auth, session }, proof) => {
    await auth.unlock(session, proof);
    return {};
  }),

  removePasskey: call(
    Proof.pick({ passphrase: true }).extend({ id: Base64url }),
    async ({ engine, actor, auth, session }, { id, ...proof }) => ({
      requestId: (await removePasskey(engine, actor, id, await auth.unlock(session, proof)))?.id,
    }),
  ),

  freeze: call(z.strictObject({ reason: Memo.optional() }), async ({ engine, actor }, { reason }) => {
    await freeze(engine, actor, reason);
    return {};
  }),

  unfreeze: call(Proof, async ({ engine, actor, auth, session }, proof) => {
    const operator = await auth.unlock(session, proof);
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
