import { invariant } from '../../core/errors.js';
import { intentDigest } from '../../core/intent.js';
import { deadlineOf, rowIntent } from '../../core/rows.js';
import { isCommitted, rowsLeft } from '../../machines/context.js';
import type { RequestEvent } from '../../machines/events.js';
import { accepts } from '../../machines/request.js';
import { quorumRaised, refuseAsRetired } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { isStanding, lacksQuorum } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import { holdersOf } from '../state/lookup.js';
import { openRowsOf, type RowStatus, rowStates } from '../state/rows.js';
import type { LaneRef, State } from '../state/state.js';
import { holderOfRow, isRetired } from './check-rows.js';

// One commit's worth, which is also as many as are simulated at once.
const OPENED_AT_ONCE = 100;

const approvedOn = (state: State, ref: LaneRef): Request[] =>
  state.hasPayouts ? state.openRequests(ref).filter(({ rowRequests }) => rowRequests) : [];

/** Rows are opened only a little ahead of the chain, so that a cancel or a freeze still stops most of a long payout. */
function roomFor(engine: Engine, state: State, payout: Request): number {
  const ahead = 2 * Math.min(engine.driver(payout.intent.chain).info.sendWindow, OPENED_AT_ONCE);
  const unmined = openRowsOf(state, payout).filter(
    (row) => row.state !== 'simulated' && !row.inclusion && !row.abandoned,
  );
  return Math.min(ahead - unmined.length, rowsLeft(payout), OPENED_AT_ONCE);
}

/** Signed rows go on. The rows come first, so that no prefix of the journal has a stopped payout with a row to sign. */
export function stopPayout(
  commit: Commit,
  payout: Request,
  stop: Extract<RequestEvent, { type: 'Cancelled' | 'Refused' }>,
): void {
  for (const row of openRowsOf(commit.state, payout)) if (!isCommitted(row)) commit.record(row.id, stop);
  if (!payout.stop && accepts(payout, stop.type)) commit.record(payout.id, stop);
}

function reasonToStop(state: State, payout: Request, nowMs: number) {
  const { intent, approval } = payout;
  if (nowMs >= deadlineOf(intent))
    return {
      code: 'simulation_expired',
      message: 'Its approval expired before all of its rows were signed.',
    };
  if (!isStanding(state, approval))
    return {
      code: 'operator_required',
      message: 'An operator who approved it, or their passkey, has been removed.',
    };
  if (!lacksQuorum(state, payout)) return undefined;
  const { code, message } = quorumRaised();
  return { code, message };
}

/** Gives a row its request: one that has taken its invoice since, or else a transfer under the payout's approval. */
function openRow(engine: Engine, commit: Commit, payout: Request, index: number): string {
  const { state, now } = commit;
  const {
    approval,
    intent: { rows = [], owner },
  } = payout;
  const row = rows[index];
  invariant(row && approval, 'an approved payout has the row');
  const earlier = row.earlier ?? holderOfRow(state, row, owner, now)?.id;
  if (earlier) return earlier;
  const isKeyRetired = isRetired(state, row.idempotencyKey, owner);
  for (const idle of holdersOf(state, row.idempotencyKey, owner))
    if (!idle.settled) commit.record(idle.id, { type: 'Expired' });
  const intent = rowIntent(payout, index, {
    requestId: engine.parts.newId(),
    simulatedAt: new Date(now).toISOString(),
  });
  invariant(intent, 'a row that no earlier request has was simulated');
  const digest = intentDigest(intent);
  // Policy judges the row itself when it is signed.
  const verdict = { decision: approval.by === 'operator' ? 'ask' : 'allow', rule: 'payout' } as const;
  const request = commit.record(intent.requestId, { type: 'Simulated', intent, digest, verdict });
  if (isKeyRetired) refuseAsRetired(commit, request);
  else commit.record(request.id, { type: 'Approved', digest, approval });
  return request.id;
}

/** Opens and approves the next rows of a lane's payouts. The lane's pass then signs them as it does any approved request. */
export async function openRows(engine: Engine, ref: LaneRef): Promise<void> {
  const due = (state: State, nowMs: number) =>
    approvedOn(state, ref).filter(
      (payout) =>
        rowsLeft(payout) > 0 &&
        (reasonToStop(state, payout, nowMs) || (!state.frozen && roomFor(engine, state, payout) > 0)),
    );
  if (await engine.read((state) => due(state, engine.clock.now()).length === 0)) return;
  await engine.ledger.commit(ENGINE, (commit) => {
    for (const payout of due(commit.state, commit.now)) {
      const reason = reasonToStop(commit.state, payout, commit.now);
      if (reason) {
        stopPayout(commit, payout, { type: 'Refused', ...reason });
        continue;
      }
      const next = payout.rowRequests?.length ?? 0;
      const requestIds = Array.from({ length: roomFor(engine, commit.state, payout) }, (_, offset) =>
        openRow(engine, commit, payout, next + offset),
      );
      commit.record(payout.id, { type: 'RowsOpened', requestIds });
    }
  });
}

/** The event by which a payout catches up with its rows, if one is due. */
function outcomeOf(state: State, payout: Request): RequestEvent | undefined {
  if (rowsLeft(payout) > 0) return undefined;
  const {
    rowRequests = [],
    intent: { rows = [] },
  } = payout;
  const ids = rows.flatMap(({ earlier }, index) => rowRequests[index] ?? earlier ?? []);
  const open = [...ids.flatMap((id) => state.open.get(id)?.request ?? []), ...openRowsOf(state, payout)];
  const isConfirmed = payout.state === 'confirmed';
  if (open.some((row) => row.state !== 'confirmed')) return isConfirmed ? { type: 'Reorged' } : undefined;
  if (isConfirmed && open.length > 0) return undefined;
  const states = rowStates(state, payout);
  const count = (wanted: RowStatus) => states.filter(({ status }) => status === wanted).length;
  const isAllPaid = count('paid') === rows.length;
  if (isConfirmed && !isAllPaid) return { type: 'Reorged' };
  if (open.length === 0 && states.every(({ request }) => request?.settled ?? true))
    return { type: 'RowsEnded', paid: count('paid'), unknown: count('unknown') };
  return !isConfirmed && isAllPaid && rowRequests.length === rows.length
    ? { type: 'RowsConfirmed' }
    : undefined;
}

export function recordOutcomes(commit: Commit, ref: LaneRef): void {
  for (const payout of approvedOn(commit.state, ref)) {
    const event = outcomeOf(commit.state, payout);
    if (event) commit.record(payout.id, event);
  }
}

export async function concludePayouts(engine: Engine, ref: LaneRef): Promise<void> {
  if (await engine.read((state) => approvedOn(state, ref).some((payout) => outcomeOf(state, payout))))
    await engine.ledger.commit(ENGINE, (commit) => recordOutcomes(commit, ref));
}
