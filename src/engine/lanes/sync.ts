import { hasCode, invalidArgument } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { joined, type Range } from '../../core/ranges.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { mayYetBeSigned } from '../../machines/steps.js';
import { refuseAsRetired } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import { authorised } from '../state/authority.js';
import { accountOf, addressOn } from '../state/lookup.js';
import type { Lane, LaneRef } from '../state/state.js';
import { firstNonce, laneOptionsOf, onLane, openLane, resetLane } from './lanes.js';
import { type Found, lookBack, recordFound } from './look-back.js';

interface Drift extends LaneRef {
  accountId: string;
  genesis: string | undefined;
  epoch: number;
  /** How many nonces the journal explains, and how many the chain has used. */
  journalCount: number;
  chainCount: number;
  /** The lane is stopped, or would be at its next use. */
  drifted: boolean;
  /** The chain is waiting for a nonce that was adopted from an outside transaction, and nothing is pending at it. */
  gap: boolean;
  /** The nonces whose transactions the journal does not have, adopted or not. */
  unknown: Range[];
}

const VACATED_AT_ONCE = 256;

/** What the lane would be if nonces that no request of ours owns, from the chain's count up, were unused. */
function withoutGap(lane: Lane, mined: number): { nextNonce: number; nonces: number[] } | undefined {
  const ours = new Set([...lane.signed.values()].map(({ nonce }) => nonce));
  // A count below what is final is only a lagging node's.
  if (mined < lane.finalBelow || mined >= lane.nextNonce || ours.has(mined) || lane.vacated.has(mined))
    return undefined;
  const nextNonce = [...ours].reduce((high, nonce) => Math.max(high, nonce + 1), mined);
  const length = Math.min(nextNonce - mined, VACATED_AT_ONCE);
  const below = Array.from({ length }, (_, index) => mined + index);
  return { nextNonce, nonces: below.filter((nonce) => !ours.has(nonce)) };
}

const laneRef = (engine: Engine, accountId: string, chain: string): Promise<LaneRef> =>
  engine.read((state) => ({
    chain,
    signer: addressOn(accountOf(state, accountId), engine.driver(chain).info),
  }));

export async function inspectLane(engine: Engine, accountId: string, chain: string): Promise<Drift> {
  const ref = await laneRef(engine, accountId, chain);
  return onLane(engine, ref, async ({ history, epoch }) => {
    const [genesis, { mined }] = await engine
      .driver(chain)
      .observe(history, async (view) => [view.genesis, await view.counts(ref.signer)] as const);
    return engine.read((state) => {
      const [account, lane] = [accountOf(state, accountId), state.lane(ref)];
      const journalCount = lane?.nextNonce ?? firstNonce(state, ref, account, mined);
      const gap = lane !== undefined && withoutGap(lane, mined) !== undefined;
      const drifted = mined > journalCount || lane?.drift !== undefined;
      return {
        ...ref,
        accountId: account.accountId,
        genesis,
        epoch,
        journalCount,
        chainCount: mined,
        drifted,
        gap,
        unknown: joined([...(lane?.unread ?? []), ...(lane?.unseen ?? []), [lane?.nextNonce ?? 0, mined]]),
      };
    });
  });
}

/** Reads as far back as the limits allow. It writes nothing. */
export async function readUnknown(engine: Engine, drift: Drift): Promise<Found[]> {
  const { history } = await engine.read((state) => laneOptionsOf(state, drift));
  const { chain, signer, unknown: nonces } = drift;
  const range = { signer, nonces, most: LIMITS.lookBack, blocks: LIMITS.syncBlocks };
  const found: Found[] = [];
  for await (const some of lookBack(engine.driver(chain), history, range)) found.push(some);
  return found;
}

/**
 * Journals what was found, and adopts the nonces that had drifted. If the node could not show them all, any unsigned
 * request may have been paid, so their keys are retired. Returns the open ones that this ended.
 */
export function adoptDrift(
  engine: Engine,
  actor: Actor,
  drift: Drift,
  found: Found[],
  operator?: Operator,
): Promise<string[]> {
  const { chain, signer, genesis, chainCount } = drift;
  return engine.ledger.commit(actor, (commit) => {
    const counts = { mined: chainCount, pending: chainCount };
    const lane = openLane(commit, drift, accountOf(commit.state, drift.accountId), { genesis, counts });
    if (lane.epoch !== drift.epoch) return [];
    const hasUnseen =
      drift.drifted && found.some(({ unseen }) => unseen.some(([, to]) => to > drift.journalCount));
    const unsigned = hasUnseen ? commit.state.openRequests(drift).filter(mayYetBeSigned) : [];
    if (drift.drifted) {
      const nextNonce = Math.max(lane.nextNonce, chainCount);
      const retiresKeys = hasUnseen || undefined;
      const event = { type: 'LaneSynced', chain, signer, nextNonce, retiresKeys } as const;
      const synced = authorised(commit.state, event, operator);
      // These end first, so that a crash cannot leave one of them free to be signed on an open lane.
      for (const request of unsigned) refuseAsRetired(commit, request);
      commit.act(synced);
    }
    for (const some of found) recordFound(commit, drift, some);
    return unsigned.map(({ id }) => id);
  });
}

/** Frees the nonces of a gap. If the outside transaction returns, the request that took its nonce is just replaced. */
export function closeGap(engine: Engine, actor: Actor, drift: Drift, operator?: Operator): Promise<void> {
  const { chain, signer } = drift;
  return engine.ledger.commit(actor, (commit) => {
    const lane = commit.state.lane(drift);
    const closed = lane?.epoch === drift.epoch && withoutGap(lane, drift.chainCount);
    if (closed)
      commit.act(authorised(commit.state, { type: 'NoncesVacated', chain, signer, ...closed }, operator));
  });
}

/** A reset ends signed requests, which is safe only if their chain is gone, so the node must show another history. */
export async function confirmReset(
  engine: Engine,
  actor: Actor,
  accountId: string,
  chain: string,
  operator?: Operator,
): Promise<void> {
  const ref = await laneRef(engine, accountId, chain);
  const laneOptions = await engine.read((state) => laneOptionsOf(state, ref));
  const differs = await engine
    .driver(chain)
    .observe(laneOptions.history, async () => false)
    .catch((error: unknown) => {
      if (hasCode(error, 'history_mismatch')) return true;
      throw error;
    });
  // A development chain can be rewound to a snapshot, which keeps its first block.
  if (!differs && !engine.isDevelopment(chain)) {
    throw invalidArgument(
      `The node of ${chain} shows the history that this account is on, so there is no reset to confirm.`,
      'Run the command without --reset.',
    );
  }
  await resetLane(engine, actor, ref, laneOptions, operator);
}
