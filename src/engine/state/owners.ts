import { judgeBudget } from '../../access/budget.js';
import { type ConnectToken, type Place, reaches, standingOf } from '../../access/connect-token.js';
import { WaybillError } from '../../core/errors.js';
import type { Intent } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { NO_ACCOUNT } from '../../core/plan.js';
import { NO_CHAIN } from '../../core/service.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted } from '../../machines/context.js';
import type { Effects } from '../../policy/evaluate.js';
import type { Verdict } from '../../policy/policy.js';
import type { Commit } from '../ledger/commit.js';
import type { Request } from './archive.js';
import type { State } from './state.js';

// The rules for requests that a connect token owns. They are applied under the lock, and again by replay.

export function liveConnectToken(state: State, name: string, nowMs: number): ConnectToken | undefined {
  const issued = state.tokens.get(name);
  return issued && standingOf(issued, nowMs) === 'live' ? issued.token : undefined;
}

export function tokenInvalid(): WaybillError {
  return new WaybillError('token_invalid', {
    message: 'This connect token has been revoked or has expired.',
    hint: 'Nothing was done. Ask the operator for a new one under the same name.',
  });
}

export function tokenForbidden(message: string): WaybillError {
  return new WaybillError('token_forbidden', {
    message,
    hint: 'Nothing was done. Only the operator can do it, or issue a token that may.',
  });
}

/** The answer is the same whether or not the other account exists. */
export function assertReaches(token: ConnectToken | undefined, { accountId, chain }: Place): void {
  if (!reaches(token, { chain })) throw tokenForbidden(`This connect token is for ${token?.chain} only.`);
  if (!reaches(token, { accountId }))
    throw tokenForbidden(`This connect token is for account ${token?.accountId} only.`);
}

export function assertNoConnectToken(actor: Actor): void {
  if (actor.token !== undefined)
    throw tokenForbidden('A connect token cannot make or remove keys or tokens.');
}

/** A request with no account uses none of the home's funds, so no binding is in its way. */
export const placeOf = ({ accountId, chain }: Place): Place =>
  accountId === NO_ACCOUNT ? { chain: chain === NO_CHAIN ? undefined : chain } : { accountId, chain };

/** Those of a name that are not yet signed or handed over. */
export const pendingOf = (state: State, name: string, nowMs: number): Request[] =>
  state
    .openRequests()
    .filter((each) => each.intent.owner === name && !isCommitted(each) && !state.isExpired(each, nowMs));

export function assertMayAsk(state: State, owner: string | undefined, place: Place, nowMs: number): void {
  if (owner === undefined) return;
  const token = liveConnectToken(state, owner, nowMs);
  if (!token) throw tokenInvalid();
  if (token.readOnly) throw tokenForbidden('This connect token is read-only.');
  assertReaches(token, placeOf(place));
}

/** Call it in the commit that opens a request, whose intent must then have `actor.token` as its `owner`. */
export function admit({ state, now }: Commit, owner: string | undefined, place: Place): void {
  assertMayAsk(state, owner, place, now);
  if (owner === undefined || pendingOf(state, owner, now).length < LIMITS.pendingPerToken) return;
  throw new WaybillError('too_many_requests', {
    message: `This connect token already has ${LIMITS.pendingPerToken} pending requests.`,
    hint: 'Nothing was queued. Repeat the call once some are decided, cancelled or expired.',
  });
}

/** `atMs` is the time for limits, which a chain's clock can hold back. */
export function judgeOwned(
  state: State,
  effects: Effects & Required<Pick<Intent, 'owner'>>,
  nowMs: number,
  atMs: number,
): Verdict {
  const { owner, chain } = effects;
  return judgeBudget(liveConnectToken(state, owner, nowMs), effects, (asset) =>
    state.budgets.spent({ chain, address: owner, asset }, atMs),
  );
}
