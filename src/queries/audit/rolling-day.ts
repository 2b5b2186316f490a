import { partsOf } from '../../chains/gno/signer.js';
import { owns } from '../../core/account.js';
import { formatAmount } from '../../core/amounts.js';
import type { State } from '../../engine/index.js';
import { FEES } from '../../policy/fees.js';
import type { AssetRules } from '../../policy/policy.js';
import { dailyLimitView } from '../limits-view.js';
import { type Filter, matches } from './filter.js';

function dailyLimits(state: State, filter: Filter, nowMs: number) {
  // Limits go by who pays, and all the sessions of one master share that.
  const payers = new Map(
    [...state.lanes.values()].map((lane) => [`${lane.chain} ${partsOf(lane.signer).owner}`, lane]),
  );
  return [...payers.values()].flatMap((lane) => {
    const [{ chain }, address] = [lane, partsOf(lane.signer).owner];
    const accountId = [...state.accounts.values()].find((account) => owns(account, lane))?.accountId;
    if (
      !matches(
        { account: filter.account, chain: filter.chain },
        { time: '', actor: '', accountId, address, chain },
      )
    )
      return [];
    const { assets = {}, feesPerDay, feeDecimals = 0 } = state.policy.chains[chain] ?? {};
    const limits: Record<string, AssetRules> = {
      ...assets,
      [FEES]: { perDay: feesPerDay, decimals: feeDecimals },
    };
    return Object.entries(limits).flatMap(([asset, { name, perDay, decimals }]) => {
      if (perDay === undefined) return [];
      const spent = state.spending.spent({ chain, address, asset }, nowMs);
      return {
        chain,
        accountId,
        address,
        asset,
        assetName: name,
        perDay: formatAmount(perDay, decimals),
        ...dailyLimitView(spent, perDay, decimals),
      };
    });
  });
}

/** How much of each daily limit is used. Fees are listed apart, since they are no asset. */
export function rollingDay(state: State, filter: Filter, nowMs: number) {
  const limits = dailyLimits(state, filter, nowMs);
  return {
    last24Hours: limits.filter(({ asset }) => asset !== FEES),
    feesLast24Hours: limits.filter(({ asset }) => asset === FEES),
  };
}
