import { formatAmount, min, parseAmount, sum } from '../../core/amounts.js';
import { assetKey } from '../../core/intent.js';
import type { Request, State } from '../../engine/index.js';
import { signedAtOf } from '../../machines/context.js';
import { FEES, payerOf } from '../../policy/fees.js';
import { outflowsOf } from './outflows.js';

const DAY_MS = 86_400_000;
const REQUESTS_SHOWN = 10;

/** `unpaid` ended without paying, and `other` is whatever no request's amount explains. */
type Cause = 'today' | 'earlier' | 'pending' | 'allowed' | 'unpaid' | 'other';
type Meter = { chain: string; address: string; asset: string; spent: string };

/** Whether a request is still within the 24 hours of a daily limit. */
export function isInRollingDay(request: Request, nowMs: number): boolean {
  const { settled, inclusion, observation } = request;
  const paidAt = Math.max(
    ((inclusion ?? observation)?.block.timestamp ?? 0) * 1000,
    Date.parse(signedAtOf(request) ?? ''),
  );
  return !settled || paidAt > nowMs - DAY_MS;
}

function amountsOf(request: Request, asset: string, today: string): [Cause, string][] {
  const paid = signedAtOf(request)?.startsWith(today) ? 'today' : 'earlier';
  if (asset === FEES) return request.inclusion?.feePaid ? [[paid, request.inclusion.feePaid]] : [];
  return outflowsOf(request).flatMap(({ status, amountBaseUnits, ...flow }) => {
    if (assetKey(flow.asset) !== asset || (status === 'requested' && !request.inclusion)) return [];
    return [
      [
        ({ paid, requested: 'unpaid', pending: 'pending', allowed: 'allowed' } as const)[status],
        amountBaseUnits,
      ],
    ];
  });
}

/** What a daily limit counts, by cause. The parts add up to `spent`, and `today` is the figure for the UTC day. */
export function partsOfMeter({ policy }: State, meter: Meter, requests: readonly Request[], nowMs: number) {
  const { chain, address, asset } = meter;
  const rules = policy.chains[chain];
  const decimals = (asset === FEES ? rules?.feeDecimals : rules?.assets?.[asset]?.decimals) ?? 0;
  const today = new Date(nowMs).toISOString().slice(0, 10);
  const amounts = requests
    .filter(({ intent }) => intent.chain === chain && payerOf(intent) === address)
    .flatMap((request) =>
      amountsOf(request, asset, today).map(([cause, amount]) => ({ cause, amount, request })),
    );
  let rest = parseAmount(meter.spent, decimals);
  return (['today', 'earlier', 'pending', 'allowed', 'unpaid', 'other'] as const).flatMap((cause) => {
    const own = amounts.filter((each) => each.cause === cause);
    // Only in a home that has an operator does a payment that ended unpaid still count.
    const amount = cause === 'other' ? rest : min(sum(own.map((each) => each.amount)), rest);
    rest -= amount;
    const shown = cause === 'unpaid' ? own.slice(0, REQUESTS_SHOWN) : [];
    return amount > 0n
      ? {
          cause,
          amount: formatAmount(amount, decimals),
          requests: shown.map(({ request: { id, state } }) => ({ requestId: id, state })),
        }
      : [];
  });
}
