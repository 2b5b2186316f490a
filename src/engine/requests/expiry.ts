import type { Engine } from '../engine.js';
import type { Tx } from '../ledger/draft.js';
import { ENGINE } from '../ledger/ledger.js';
import { requestOf } from '../lookup.js';
import type { Request } from '../replay/archive.js';
import type { State } from '../replay/state.js';
import { assertNotEnded } from './refusals.js';

/** It has expired unsigned, although no line says so yet. */
export const isLapsed = (state: State, request: Request, nowMs: number): boolean =>
  request.nonce === undefined && state.isExpired(request, nowMs);

/** The request as it stands once its expiry, if that has come, is on record. */
export function expireIfLapsed(tx: Tx, request: Request): Request {
  return isLapsed(tx.state, request, tx.now) ? tx.record(request.id, { type: 'Expired' }) : request;
}

/** The request, unless it has ended unsigned. */
export const liveRequest = (tx: Tx, requestId: string): Request =>
  assertNotEnded(expireIfLapsed(tx, requestOf(tx.state, requestId)));

export function expireLapsed(tx: Tx): void {
  for (const request of tx.state.openRequests()) expireIfLapsed(tx, request);
}

/** Takes the lock only if there is something to record. */
export async function sweep(engine: Engine): Promise<void> {
  const now = engine.clock.now();
  const due = await engine.ledger.read((state) =>
    state.openRequests().some((request) => isLapsed(state, request, now)),
  );
  if (due) await engine.ledger.commit(ENGINE, expireLapsed);
}
