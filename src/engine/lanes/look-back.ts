import { type ChainView, type Counts, RECENT_BLOCKS } from '../../core/chain-view.js';
import type { ChainDriver, KnownHistory } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import type { OutsideTransaction } from '../../core/outcomes.js';
import { highest, joined, type Range, rangeOf, without } from '../../core/ranges.js';
import { coalesce } from '../../util/coalesce.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { isShared } from '../state/apply-act.js';
import type { Lane, LaneRef, State } from '../state/state.js';
import { hasPublicKey, type LaneOptions, laneOptionsOf, onLane } from './lanes.js';

const NONCES_AT_ONCE = 50;
// A shared key may be used again while its earlier transactions are being read.
const TRIES = 3;

/** The journal's record of what used a nonce. Before finality, a reorg and lost lines may have given it to a payment. */
interface Claim {
  nonce: number;
  holds(view: ChainView): Promise<boolean>;
}

/** The claims that earlier processes left on used nonces, and that this process has yet to check. */
function uncheckedClaims(engine: Engine, state: State, lane: Lane): Claim[] {
  const { checkedBelow, usedBelow } = engine.memory(lane).claims;
  const isOld = (id: string | undefined) => (state.request(id)?.seq ?? Infinity) <= engine.startedAt;
  // The first is the oldest, so a long queue of this process's own costs nothing here.
  const requests = isOld(lane.signed.keys().next().value)
    ? state.signedRequests(lane).filter(({ id }) => isOld(id))
    : [];
  const signed = requests.map(
    ({ nonce = 0, attempts }): Claim => ({
      nonce,
      holds: async (view) =>
        (await Promise.all(attempts.map(({ hash }) => view.inclusion(hash)))).some(Boolean),
    }),
  );
  const outside = lane.latestOutside.map(
    ({ nonce, block }): Claim => ({
      nonce,
      holds: async (view) => (await view.blockStatus(block, view.head)) === 'canonical',
    }),
  );
  return [...signed, ...outside].filter(
    ({ nonce }) => nonce >= Math.max(checkedBelow, lane.finalBelow) && nonce < usedBelow,
  );
}

export interface Found {
  transactions: OutsideTransaction[];
  unseen: Range[];
}

/** Reads what used these nonces, newest first, until the node shows no more. Those that it calls unused are left out. */
export async function* lookBack(
  driver: ChainDriver,
  history: KnownHistory,
  { signer, nonces, most, blocks }: { signer: string; nonces: Range[]; most: number; blocks: number },
): AsyncGenerator<Found> {
  for (let [left, read] = [nonces, 0]; left.length > 0; read += NONCES_AT_ONCE) {
    const { used, sought, transactions } = await driver.observe(history, async (view) => {
      const used = without(left, [(await view.counts(signer)).mined, Infinity]);
      const sought = read < most ? highest(used, NONCES_AT_ONCE) : [];
      return { used, sought, transactions: await view.transactionsAt(signer, sought, blocks) };
    });
    left = transactions.length > 0 ? without(used, [Math.min(...sought), Infinity]) : [];
    const unseen = [...left, ...transactions.map(({ nonce }) => rangeOf(nonce))].reduce(without, used);
    if (used.length > 0) yield { transactions, unseen };
  }
}

export function recordFound(commit: Commit, { chain, signer }: LaneRef, found: Found): void {
  const { transactions, unseen } = found;
  // After a loss they are most likely payments of Waybill's own.
  const counted = commit.state.isRecovering || undefined;
  commit.act({ type: 'NoncesRead', chain, signer, transactions, unseen, counted });
}

/** A vacated nonce is below the lane's next one, so its use shows as no drift. */
const unreadOf = ({ unread, vacated }: Lane, usedBelow: number): Range[] => [
  ...unread,
  ...[...vacated].filter((nonce) => nonce < usedBelow).map(rangeOf),
];

async function read(engine: Engine, ref: LaneRef): Promise<void> {
  const [driver, memory] = [engine.driver(ref.chain), engine.memory(ref)];
  const { unread, claims, isFirstUse, usedBelow, history, epoch } = await engine.read((state) => {
    const lane = hasPublicKey(state, ref) ? undefined : state.lane(ref);
    const { usedBelow } = memory.claims;
    return {
      unread: lane ? unreadOf(lane, usedBelow) : [],
      claims: lane ? uncheckedClaims(engine, state, lane) : [],
      isFirstUse: !lane?.lastFinal && !isShared(state, ref),
      usedBelow,
      ...laneOptionsOf(state, ref),
    };
  });
  const stillHolds =
    claims.length > 0
      ? await driver.observe(history, (view) => Promise.all(claims.map(({ holds }) => holds(view))))
      : [];
  let doubted = joined(claims.filter((_, index) => !stillHolds[index]).map(({ nonce }) => rangeOf(nonce)));
  const most = history.lastFinal ? LIMITS.lookBack : LIMITS.lookBackAtFirstUse;
  const blocks = isFirstUse ? RECENT_BLOCKS : LIMITS.lookBackBlocks;
  const nonces = joined([...unread, ...doubted]);
  for await (const found of lookBack(driver, history, { ...ref, nonces, most, blocks })) {
    await engine.ledger.commit(
      ENGINE,
      (commit) => commit.state.lane(ref)?.epoch === epoch && recordFound(commit, ref, found),
    );
    const covered = [...found.unseen, ...found.transactions.map(({ nonce }) => rangeOf(nonce))];
    doubted = covered.reduce(without, doubted);
  }
  // A node that lags leaves some unread.
  memory.claims.checkedBelow = Math.max(memory.claims.checkedBelow, doubted[0]?.[0] ?? usedBelow);
}

/** Journals what the lane's outside transactions did. */
export function readOutside(engine: Engine, ref: LaneRef): Promise<void> {
  const memory = engine.memory(ref);
  memory.read ??= coalesce(() => read(engine, ref));
  return memory.read();
}

class Unread extends WaybillError {}

/** Throws if the lane has outside transactions that are not yet read. `onReadLane` then reads them and retries. */
export function assertRead(engine: Engine, state: State, lane: Lane, { mined }: Counts): void {
  engine.memory(lane).claims.usedBelow = mined;
  const isRead = unreadOf(lane, mined).length === 0 && uncheckedClaims(engine, state, lane).length === 0;
  if (isRead || hasPublicKey(state, lane)) return;
  throw new Unread('lane_busy', {
    message: 'This account has transactions that Waybill did not sign, and they could not all be read yet.',
    hint: [NOTHING_SIGNED, 'Repeat the same call. If it lasts, the operator runs `waybill account sync`.'],
  });
}

/** As `onLane`. No node is asked under the lock, so work that meets unread transactions is run again after reading. */
export async function onReadLane<T>(
  engine: Engine,
  ref: LaneRef & { route?: string },
  work: (laneOptions: LaneOptions) => Promise<T>,
  justRead?: LaneOptions,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await onLane(engine, ref, work, tries === 1 ? justRead : undefined);
    } catch (error) {
      if (!(error instanceof Unread) || tries === TRIES) throw error;
      await readOutside(engine, ref);
    }
  }
}
