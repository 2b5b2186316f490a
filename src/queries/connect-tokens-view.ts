import { type ConnectToken, connectTokenStatus, type IssuedConnectToken } from '../access/connect-token.js';
import { formatAmount } from '../core/amounts.js';
import { pendingOf, type State } from '../engine/index.js';
import { dailyLimitView } from './limits-view.js';

export function budgetView(state: State, { name, chain = '', budget }: ConnectToken, nowMs: number) {
  return (
    budget &&
    Object.entries(budget).map(([asset, { name: assetName, decimals, perDay }]) => ({
      asset,
      assetName,
      perDay: formatAmount(perDay, decimals),
      ...dailyLimitView(state.budgets.spent({ chain, address: name, asset }, nowMs), perDay, decimals),
    }))
  );
}

export function connectTokenView(state: State, issued: IssuedConnectToken, nowMs: number) {
  const { token, createdAt, revokedAt } = issued;
  return {
    ...token,
    status: connectTokenStatus(issued, nowMs),
    createdAt,
    revokedAt,
    budget: budgetView(state, token, nowMs),
    pending: pendingOf(state, token.name, nowMs).length,
  };
}

export type ConnectTokenView = ReturnType<typeof connectTokenView>;

/** The latest connect token of every name, with what is left of its budget. It holds no secret. */
export const connectTokensView = (state: State, nowMs: number): ConnectTokenView[] =>
  Array.from(state.connectTokens.values(), (issued) => connectTokenView(state, issued, nowMs));
