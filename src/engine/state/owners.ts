import { judgeBudget } from '../../access/budget.js';
import { type ConnectToken, connectTokenStatus, type Place } from '../../access/connect-token.js';
import { assertReaches, connectTokenForbidden, connectTokenInvalid } from '../../access/refusals.js';
import type { Intent } from '../../core/intent.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted } from '../../machines/context.js';
import type { Effects } from '../../policy/evaluate.js';
import type { Verdict } from '../../policy/policy.js';
import type { Request } from './archive.js';
import type { State } from './state.js';

// The rules for requests that a connect token owns. They are applied under the lock, and again by replay.

export function liveConnectToken(state: State, name: string, nowMs: number): ConnectToken | undefined {
  const issued = state.connectTokens.get(name);
  return issued && connectTokenStatus(issued, nowMs) === 'live' ? issued.token : undefined;
}

export function assertNoConnectToken(actor: Actor): void {
  if (actor.token !== undefined)
    throw connectTokenForbidden('A connect token cannot make or remove keys or tokens.');
}

/** A request with no account uses none of the home's funds, so a connect token's account limit does not apply. */
export const placeOf = ({ intent: { accountId, chain }, uses }: Pick<Request, 'intent' | 'uses'>): Place =>
  ({ account: { accountId, chain }, chain: { chain }, nothing: {} })[uses];

/** A connect token's requests that are not yet signed or handed over. */
export const pendingOf = (state: State, name: string, nowMs: number): Request[] =>
  state
    .openRequests()
    .filter(
      (each) =>
        each.intent.owner === name &&
        !isCommitted(each) &&
        !(each.intent.payout && each.approval) &&
        !state.isExpired(each, nowMs),
    );

export function assertMayAsk(state: State, owner: string | undefined, place: Place, nowMs: number): void {
  if (owner === undefined) return;
  const token = liveConnectToken(state, owner, nowMs);
  if (!token) throw connectTokenInvalid();
  if (token.readOnly) throw connectTokenForbidden('This connect token is read-only.');
  assertReaches(token, place);
}

/** `atMs` is the time for limits, which a chain's clock can hold back. */
export function judgeOwned(
  state: State,
  effects: Effects & Required<Pick<Intent, 'owner'>>,
  nowMs: number,
  atMs: number,
): Verdict {
  const { owner, chain } = effects;
  return judgeBudget(
    liveConnectToken(state, owner, nowMs),
    effects,
    state.kindOf(effects.operation).risk,
    (asset) => state.budgets.spent({ chain, address: owner, asset }, atMs),
  );
}
