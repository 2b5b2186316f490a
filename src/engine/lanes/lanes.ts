import { type Account, owns } from '../../core/account.js';
import type { Counts } from '../../core/chain-view.js';
import type { Reading, SimulationOptions } from '../../core/driver.js';
import { hasCode, invariant, WaybillError } from '../../core/errors.js';
import { nameOfPayee } from '../../core/payees.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { isShared } from '../state/apply-act.js';
import { authorised } from '../state/authority.js';
import type { Lane, LaneRef, State } from '../state/state.js';

export interface LaneOptions extends SimulationOptions {
  /** What was read of the chain holds only while the lane is still in this epoch. */
  epoch: number;
}

/** A lane keeps to the node of its latest request, unless `chosen` names another. */
export function laneOptionsOf(state: State, ref: LaneRef, chosen?: string): LaneOptions {
  const { genesis, lastFinal, route, epoch = 0 } = state.lane(ref) ?? {};
  const { recipients = [], contractRecipients = [], assets = {} } = state.policy.chains[ref.chain] ?? {};
  return {
    history: { genesis, lastFinal, route: chosen ?? route },
    epoch,
    isListed: (address) =>
      nameOfPayee(state.payees, address) !== undefined ||
      [recipients, contractRecipients].some((list) => list.includes(address.toLowerCase())),
    listedAssets: Object.keys(assets),
    hasOperator: state.operators.size > 0,
  };
}

/** Ends the lane's open requests and begins it anew on the history that the node shows now. */
export async function resetLane(
  engine: Engine,
  actor: Actor,
  ref: LaneRef,
  { epoch, history: { route } }: LaneOptions,
  operator?: Operator,
): Promise<void> {
  const { chain, signer } = ref;
  const [genesis, { mined }] = await engine
    .driver(chain)
    .observe({ route }, async (view) => [view.genesis, await view.counts(signer)] as const);
  await engine.ledger.commit(actor, (commit) => {
    if (commit.state.lane(ref)?.epoch !== epoch) return;
    const event = { type: 'LaneReset', chain, signer, genesis, nextNonce: mined } as const;
    const reset = authorised(commit.state, event, operator);
    for (const { id } of commit.state.openRequests(ref)) commit.record(id, { type: 'ChainReset' });
    commit.act(reset);
  });
  engine.memory(ref).counts = undefined;
}

/** A second node with the same chain id is not a reset if the lane's own node still runs: its payments still stand. */
async function assertOwnNodeGone(engine: Engine, ref: LaneRef, chosen: LaneOptions): Promise<void> {
  const { history } = await engine.read((state) => laneOptionsOf(state, ref));
  if (history.route === chosen.history.route) return;
  const runs = engine.driver(ref.chain).observe(history, async () => true);
  if (!(await runs.catch(() => false))) return;
  throw new WaybillError('history_mismatch', {
    message: `This key is in use on another node of ${ref.chain}, which is still running with another history.`,
    hint: 'Stop that node, or give each development chain its own WAYBILL_HOME.',
  });
}

/** Runs work that reads a lane's chain. If a development chain turns out to be new, the lane follows it first. */
export async function onLane<T>(
  engine: Engine,
  ref: LaneRef & { route?: string },
  work: (laneOptions: LaneOptions) => Promise<T>,
  justRead?: LaneOptions,
): Promise<T> {
  const laneOptions = justRead ?? (await engine.read((state) => laneOptionsOf(state, ref, ref.route)));
  try {
    return await work(laneOptions);
  } catch (error) {
    if (!(hasCode(error, 'history_mismatch') && error.details.reset && engine.isDevelopment(ref.chain)))
      throw error;
    await assertOwnNodeGone(engine, ref, laneOptions);
    await resetLane(engine, ENGINE, ref, laneOptions);
    return work(await engine.read((state) => laneOptionsOf(state, ref, ref.route)));
  }
}

/** Whether the signer is a well-known development key. Anyone can use it, so its transactions are not compared. */
export const hasPublicKey = (state: State, ref: LaneRef): boolean =>
  state.registry.traitsOf(ref.chain).isDevelopment &&
  [...state.accounts.values()].some((account) => account.shared && account.binding && owns(account, ref));

/**
 * Whether used nonces may be adopted without an operator. After the journal has lost lines, they may be our own
 * payments. A lost key can be imported again at any time, so from then on a lane's first nonces always need one.
 */
function mayAdoptNonces(state: State, ref: LaneRef): boolean {
  const isInDoubt = state.isRecovering || (state.lostAt > 0 && !state.lane(ref)?.nextNonce);
  return !isInDoubt || hasPublicKey(state, ref);
}

/** Where a lane that has not been used begins. */
export const firstNonce = (state: State, ref: LaneRef, { origin }: Account, mined: number): number =>
  origin === 'imported' && mayAdoptNonces(state, ref) ? mined : 0;

/**
 * We journal our transactions before sending them, and the counts were read before the lock was taken. So a count above
 * the lane's nonce means an outside transaction, and a lower one only a lagging node.
 */
export function noteDrift(commit: Commit, lane: Lane, { mined }: Counts): void {
  const { chain, signer, nextNonce, drift } = lane;
  if (mined <= nextNonce) return;
  if (mayAdoptNonces(commit.state, lane) && isShared(commit.state, lane))
    commit.act({ type: 'NoncesAdopted', chain, signer, nextNonce: mined });
  else if (drift === undefined) commit.act({ type: 'DriftDetected', chain, signer, count: mined });
}

export function openLane(
  commit: Commit,
  { chain, signer }: LaneRef,
  account: Account,
  reading: Pick<Reading, 'genesis' | 'counts'>,
): Lane {
  if (!commit.state.lane({ chain, signer })) {
    const nextNonce = firstNonce(commit.state, { chain, signer }, account, reading.counts.mined);
    commit.act({ type: 'LaneOpened', chain, signer, genesis: reading.genesis, nextNonce });
  }
  const lane = commit.state.lane({ chain, signer });
  invariant(lane, 'the lane is open');
  return lane;
}

function nonceDrift({ chain, signer, drift, nextNonce }: Lane): WaybillError {
  return new WaybillError('nonce_drift', {
    message: `${signer} has used ${drift} nonces on ${chain}, and the journal explains ${nextNonce}. Either a backup was restored or the key is in use elsewhere.`,
    hint: 'Nothing is signed for this account there until the operator has looked and run `waybill account sync`.',
  });
}

export function historyChanged(chain: string): WaybillError {
  return new WaybillError('history_mismatch', {
    message: `The history of ${chain} changed during this call.`,
    hint: 'Repeat the same call.',
  });
}

/** Opens the lane if needed. Throws if it has drifted, or was reset since the chain was read in `epoch`. */
export function enterLane(
  commit: Commit,
  ref: LaneRef,
  account: Account,
  epoch: number,
  reading: Pick<Reading, 'genesis' | 'counts'>,
): Lane {
  const lane = openLane(commit, ref, account, reading);
  if (lane.epoch !== epoch || (lane.genesis && reading.genesis && lane.genesis !== reading.genesis))
    throw historyChanged(ref.chain);
  noteDrift(commit, lane, reading.counts);
  if (lane.drift !== undefined) throw nonceDrift(lane);
  return lane;
}
