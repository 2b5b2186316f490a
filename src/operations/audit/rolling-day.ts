import { owns } from '../../core/account.js';
import { formatAmount } from '../../core/amounts.js';
import type { State } from '../../engine/replay/state.js';
import { allowanceView } from '../limits-view.js';
import { type Filter, matches } from './filter.js';

export function rollingDay(state: State, filter: Filter, nowMs: number) {
  return [...state.lanes.values()].flatMap(({ chain, signer: address }) => {
    const accountId = [...state.accounts.values()].find((account) =>
      owns(account, { chain, signer: address }),
    )?.accountId;
    if (
      !matches(
        { account: filter.account, chain: filter.chain },
        { time: '', actor: '', accountId, address, chain },
      )
    )
      return [];
    return Object.entries(state.policy.chains[chain]?.assets ?? {}).flatMap(
      ([asset, { name, perDay, decimals }]) => {
        if (perDay === undefined) return [];
        const spent = state.spending.spent({ chain, address, asset }, nowMs);
        return {
          chain,
          accountId,
          address,
          asset,
          assetName: name,
          perDay: formatAmount(perDay, decimals),
          ...allowanceView(spent, perDay, decimals),
        };
      },
    );
  });
}
