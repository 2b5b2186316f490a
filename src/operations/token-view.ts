import { formatAmount } from '../core/amounts.js';
import { type ConnectToken, type IssuedToken, standingOf } from '../core/token.js';
import { pendingOf } from '../engine/owners.js';
import type { State } from '../engine/replay/state.js';
import { allowanceView } from './limits-view.js';

export function budgetView(state: State, { name, chain = '', budget }: ConnectToken, nowMs: number) {
  return (
    budget &&
    Object.entries(budget).map(([asset, { name: assetName, decimals, perDay }]) => ({
      asset,
      assetName,
      perDay: formatAmount(perDay, decimals),
      ...allowanceView(state.budgets.spent({ chain, address: name, asset }, nowMs), perDay, decimals),
    }))
  );
}

function tokenView(state: State, issued: IssuedToken, nowMs: number) {
  const { token, createdAt, revokedAt } = issued;
  return {
    ...token,
    status: standingOf(issued, nowMs),
    createdAt,
    revokedAt,
    budget: budgetView(state, token, nowMs),
    pending: pendingOf(state, token.name, nowMs).length,
  };
}

export type TokenView = ReturnType<typeof tokenView>;

/** The latest token of every name, with what is left of its budget. It holds no secret. */
export const tokensView = (state: State, nowMs: number): TokenView[] =>
  Array.from(state.tokens.values(), (issued) => tokenView(state, issued, nowMs));
