import type { Place } from '../../access/connect-token.js';
import { WaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted } from '../../machines/context.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import type { Request } from '../state/archive.js';
import { trimKey } from '../state/links.js';
import { holdersOf } from '../state/lookup.js';
import { assertMayAsk, pendingOf } from '../state/owners.js';
import { expireIfLapsed, expireLapsed } from './expiry.js';
import { type Asked, earlierRequest } from './idempotency.js';

/** Identifies a caller by its connect token, or else by the name that its client reports. */
export const callerOf = ({ token, name }: Actor): string =>
  token === undefined ? `name ${name}` : `token ${token}`;

const tooMany = (message: string) =>
  new WaybillError('too_many_requests', {
    message,
    hint: 'Execute or cancel any that are yours, or wait for some to settle or expire.',
  });

/** `opened` holds the ids of a caller's requests. At the limit, those that are committed or ended are pruned. */
function assertWithinQuota(commit: Commit, opened: Set<string>): void {
  const { state, actor } = commit;
  for (const id of opened.size < LIMITS.unsignedPerCaller ? [] : opened) {
    const open = state.open.get(id)?.request;
    if (!open || isCommitted(open) || expireIfLapsed(commit, open).settled) opened.delete(id);
  }
  if (opened.size >= LIMITS.unsignedPerCaller)
    throw tooMany(`This caller already has ${LIMITS.unsignedPerCaller} requests that are not signed.`);
  if (state.open.size < LIMITS.openPerCaller) return;
  // This quota is counted from the journal, so that it survives a restart.
  const isOwn = ({ askedBy }: Request) => askedBy.kind === 'mcp' && callerOf(askedBy) === callerOf(actor);
  const own = state.openRequests().filter((each) => isOwn(each) && !state.isExpired(each, commit.now));
  if (own.length >= LIMITS.openPerCaller)
    throw tooMany(`This caller already has ${LIMITS.openPerCaller} open requests.`);
}

/** When too many requests are open, drops the oldest simulation that was never executed: it is cheap to repeat. */
function makeRoom(commit: Commit): void {
  const isFull = () => commit.state.open.size >= LIMITS.openRequests;
  if (isFull()) expireLapsed(commit);
  if (!isFull()) return;
  const oldest = commit.state.openRequests().find(({ state, asked }) => state === 'simulated' && !asked);
  const { code, message } = tooMany('It was never executed, and made room for a newer request.');
  if (oldest) commit.record(oldest.id, { type: 'Refused', code, message });
  else if (commit.actor.kind !== 'cli') throw tooMany(`${LIMITS.openRequests} requests are already open.`);
}

/**
 * Checks the quotas for a new request, and returns its id and trimmed key. The caller has already ruled out a duplicate,
 * so any open request under the key has expired or was only partly simulated, and is ended here.
 */
export function admitRequest(engine: Engine, commit: Commit, asked: Asked, place: Place = asked) {
  const { idempotencyKey: key, owner } = asked;
  const earlier =
    key === undefined ? [earlierRequest(commit.state, asked)] : holdersOf(commit.state, key, owner);
  for (const lapsed of earlier) if (lapsed && !lapsed.settled) commit.record(lapsed.id, { type: 'Expired' });
  admitOwner(commit, owner, place);
  // Clients choose their own names, so a caller is a connect token or else this server's one client.
  const opened = commit.actor.kind === 'mcp' ? (engine.openedBy.get(owner) ?? new Set<string>()) : undefined;
  if (opened) assertWithinQuota(commit, opened);
  makeRoom(commit);
  const requestId = engine.parts.newId();
  if (opened) engine.openedBy.set(owner, opened.add(requestId));
  return { requestId, idempotencyKey: key && trimKey(key) };
}

/** Call it in the commit that opens a request, whose intent must then have `actor.token` as its `owner`. */
function admitOwner({ state, now }: Commit, owner: string | undefined, place: Place): void {
  assertMayAsk(state, owner, place, now);
  if (owner === undefined || pendingOf(state, owner, now).length < LIMITS.pendingPerToken) return;
  throw new WaybillError('too_many_requests', {
    message: `This connect token already has ${LIMITS.pendingPerToken} pending requests.`,
    hint: 'Nothing was queued. Repeat the call once some are decided, cancelled or expired.',
  });
}
