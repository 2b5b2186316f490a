import { formatAmount } from '../core/amounts.js';
import type { State } from '../engine/index.js';
import {
  assetMeasure,
  countedIn,
  dollarMeasure,
  type Measure,
  PERIOD_NAMES,
  periodText,
} from '../policy/bounds.js';
import { PERIODS } from '../policy/spending.js';
import { dailyLimitView } from './limits-view.js';

function usageOf(measure: Measure | undefined, periods = PERIOD_NAMES) {
  return periods.flatMap((period) => {
    const [limit, days] = [measure?.bounds[period], PERIODS[period]];
    if (!measure || limit === undefined) return [];
    const { decimals } = measure;
    return {
      period: periodText(days),
      limit: formatAmount(limit, decimals),
      ...dailyLimitView(countedIn(measure, days, limit), limit, decimals),
    };
  });
}

/** How much is used of each limit on the dollar stablecoins of all chains and accounts. */
export const dollarUsage = ({ policy: { dollars }, spending }: State, nowMs: number) =>
  dollars && usageOf(dollarMeasure(dollars, '', spending.on('', nowMs)));

/** How much an address has used of its weekly and monthly limits on a chain. */
export const longerUsage = ({ policy, spending }: State, chain: string, address: string, nowMs: number) =>
  Object.entries(policy.chains[chain]?.assets ?? {}).flatMap(([asset, { name }]) =>
    usageOf(assetMeasure(policy, chain, asset, address, spending.on(chain, nowMs)), [
      'perWeek',
      'perMonth',
    ]).map((usage) => ({ asset, assetName: name, ...usage })),
  );

export const usageText = (
  { spent, limit, period, remaining }: ReturnType<typeof usageOf>[number],
  unit: string,
): string => `${spent} of ${limit} ${unit} spent in ${period}, ${remaining} left`;
