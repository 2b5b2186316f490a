import { partsOf } from '../../chains/gno/signer.js';
import { owns } from '../../core/account.js';
import { formatAmount } from '../../core/amounts.js';
import type { State } from '../../engine/index.js';
import { FEES } from '../../policy/fees.js';
import type { AssetRules } from '../../policy/policy.js';
import { dailyLimitView } from '../limits-view.js';
import { dollarUsage, longerUsage } from '../longer-limits.js';
import { type Filter, matches } from './filter.js';

function payersIn(state: State, filter: Filter) {
  // Limits apply to the paying address, which all the gno.land session keys of one master account share.
  const payers = new Map(
    [...state.lanes.values()].map((lane) => [`${lane.chain} ${partsOf(lane.signer).owner}`, lane]),
  );
  return [...payers.values()].flatMap((lane) => {
    const [{ chain }, address] = [lane, partsOf(lane.signer).owner];
    const accountId = [...state.accounts.values()].find((account) => owns(account, lane))?.accountId;
    const payer = { chain, accountId, address };
    return matches({ account: filter.account, chain: filter.chain }, { time: '', actor: '', ...payer })
      ? payer
      : [];
  });
}

function dailyLimits(state: State, filter: Filter, nowMs: number) {
  return payersIn(state, filter).flatMap(({ chain, accountId, address }) => {
    const { assets = {}, feesPerDay, feeDecimals = 0 } = state.policy.chains[chain] ?? {};
    const fees: AssetRules = { perDay: feesPerDay, decimals: feeDecimals };
    return Object.entries({ ...assets, [FEES]: fees }).flatMap(([asset, { name, perDay, decimals }]) => {
      if (perDay === undefined) return [];
      const spent = state.spending.spent({ chain, address, asset }, nowMs);
      const usage = { perDay: formatAmount(perDay, decimals), ...dailyLimitView(spent, perDay, decimals) };
      return { chain, accountId, address, asset, assetName: name, ...usage };
    });
  });
}

/** How much of each limit is used. Fees are listed apart, since they are not an asset. */
export function rollingDay(state: State, filter: Filter, nowMs: number) {
  const limits = dailyLimits(state, filter, nowMs);
  return {
    last24Hours: limits.filter(({ asset }) => asset !== FEES),
    feesLast24Hours: limits.filter(({ asset }) => asset === FEES),
    longerPeriods: payersIn(state, filter).flatMap((payer) =>
      longerUsage(state, payer.chain, payer.address, nowMs).map((usage) => ({ ...payer, ...usage })),
    ),
    dollars: dollarUsage(state, nowMs),
  };
}
