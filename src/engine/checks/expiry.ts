import { accepts } from '../../machines/request.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import type { Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';
import type { State } from '../state/state.js';
import { assertNotEnded } from './refusals.js';

/** It has expired unsigned, although no line says so yet. */
export const isLapsed = (state: State, request: Request, nowMs: number): boolean =>
  accepts(request, 'Expired') && state.isExpired(request, nowMs);

/** Records the request's expiry if that is due, and returns the request. */
export function expireIfLapsed(commit: Commit, request: Request): Request {
  if (!isLapsed(commit.state, request, commit.now)) return request;
  return commit.record(request.id, { type: 'Expired' });
}

/** Throws if the request has ended unsigned. */
export const liveRequest = (commit: Commit, requestId: string): Request =>
  assertNotEnded(expireIfLapsed(commit, requestOf(commit.state, requestId)));

export function expireLapsed(commit: Commit): void {
  for (const request of commit.state.openRequests()) expireIfLapsed(commit, request);
}

/** Takes the lock only if there is something to record. */
export async function expireDue(engine: Engine): Promise<void> {
  const now = engine.clock.now();
  const due = await engine.read((state) => state.openRequests().some((each) => isLapsed(state, each, now)));
  if (due) await engine.ledger.commit(ENGINE, expireLapsed);
}
