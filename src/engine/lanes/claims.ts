import type { ChainView } from '../../core/chain-view.js';
import type { Engine } from '../engine.js';
import type { Lane, State } from '../state/state.js';

/** What the journal says used a nonce. Until that is final, lines that have been lost may have given it to a payment. */
export interface Claim {
  nonce: number;
  holds(view: ChainView): Promise<boolean>;
}

/** Those that earlier processes left, on nonces that are used, and that this process has yet to check. */
export function uncheckedClaims(engine: Engine, state: State, lane: Lane): Claim[] {
  const { checkedBelow, usedBelow } = engine.memory(lane).claims;
  const isOld = (id: string | undefined) => (state.request(id)?.seq ?? Infinity) <= engine.startedAt;
  // The first is the oldest, so a long queue of this process's own costs nothing here.
  const requests = isOld(lane.signed.keys().next().value)
    ? state.signedRequests(lane).filter(({ id }) => isOld(id))
    : [];
  const signed = requests.map(
    ({ nonce = 0, attempts }): Claim => ({
      nonce,
      holds: async (view) =>
        (await Promise.all(attempts.map(({ hash }) => view.inclusion(hash)))).some(Boolean),
    }),
  );
  const outside = lane.latestOutside.map(
    ({ nonce, block }): Claim => ({
      nonce,
      holds: async (view) => (await view.standing(block, view.head)) === 'canonical',
    }),
  );
  return [...signed, ...outside].filter(
    ({ nonce }) => nonce >= Math.max(checkedBelow, lane.finalBelow) && nonce < usedBelow,
  );
}
