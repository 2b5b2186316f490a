import { formatAmount } from '../../core/amounts.js';
import { assetKey, feeOf } from '../../core/intent.js';
import { type Engine, type Request, Scan, type Source, search } from '../../engine/index.js';
import { signedAtOf } from '../../machines/context.js';
import { OPEN_POLICY, type Policy } from '../../policy/policy.js';
import { assetIn, payeeAt } from '../amounts-view.js';
import { actorName } from '../story.js';
import { type Filter, matches } from './filter.js';
import { isInRollingDay, partsOfMeter } from './meter-parts.js';
import { outflowsOf } from './outflows.js';
import { rollingDay } from './rolling-day.js';

interface Sum {
  paid: bigint;
  pending: bigint;
  /** Allowances count against limits, and are not payments. */
  allowed: bigint;
  payments: number;
}

interface Day extends Sum {
  day: string;
  chain: string;
  accountId: string;
  asset: string;
  assetName?: string;
  decimals: number;
  fees: bigint;
  perDay?: string;
  recipients: Map<string, Sum & { payee?: string }>;
}

const emptySum = (): Sum => ({ paid: 0n, pending: 0n, allowed: 0n, payments: 0 });

const sumView = ({ paid, pending, allowed, payments }: Sum, decimals: number) => ({
  paid: formatAmount(paid, decimals),
  pending: formatAmount(pending, decimals),
  allowed: allowed > 0n ? formatAmount(allowed, decimals) : undefined,
  payments,
});

function dayView(sums: Day) {
  const { day, chain, accountId, asset, assetName, decimals, fees, perDay, recipients } = sums;
  return {
    day,
    chain,
    accountId,
    asset,
    assetName,
    ...sumView(sums, decimals),
    fees: formatAmount(fees, decimals),
    perDay: perDay && formatAmount(perDay, decimals),
    recipients: [...recipients].map(([to, each]) => ({ to, payee: each.payee, ...sumView(each, decimals) })),
  };
}

/** Sums by the UTC day of signing. `policyOf` gives the policy in force as each request comes. */
async function sumDays(requests: AsyncIterable<Request>, filter: Filter, policyOf: () => Policy) {
  const days = new Map<string, Day>();
  for await (const request of requests) {
    const { intent, inclusion, state, askedBy, approval } = request;
    const signedAt = signedAtOf(request);
    const operator = approval?.by === 'operator' ? approval.operator : undefined;
    const { chain, accountId } = intent;
    if (!signedAt) continue;
    const subject = { time: signedAt, actor: actorName(askedBy), address: intent.lane.signer };
    if (!matches(filter, { ...subject, operator, accountId, chain, state })) continue;
    const dayOf = ({ asset, decimals }: { asset: string; decimals: number }): Day => {
      const day = signedAt.slice(0, 10);
      const key = `${day} ${chain} ${accountId} ${asset}`;
      const sums: Day = days.get(key) ?? {
        day,
        chain,
        accountId,
        asset,
        assetName: assetIn(intent, asset)?.assetName,
        decimals,
        fees: 0n,
        recipients: new Map(),
        ...emptySum(),
      };
      sums.perDay = policyOf().chains[chain]?.assets?.[assetKey(asset)]?.perDay;
      days.set(key, sums);
      return sums;
    };
    if (inclusion?.feePaid) dayOf(feeOf(intent)).fees += BigInt(inclusion.feePaid);
    for (const { status, to, asset, decimals, amountBaseUnits } of outflowsOf(request)) {
      if (status === 'requested' || decimals === undefined) continue;
      const day = dayOf({ asset, decimals });
      const recipient = day.recipients.get(to) ?? { ...emptySum(), payee: payeeAt(request, to) };
      day.recipients.set(to, recipient);
      for (const sum of [day, recipient]) {
        sum[status] += BigInt(amountBaseUnits);
        if (status !== 'allowed') sum.payments++;
      }
    }
  }
  return [...days].sort(([a], [b]) => a.localeCompare(b)).map(([, day]) => dayView(day));
}

/** Replays the whole journal. `perDay` is the limit that was in force when that day's last payment ended. */
export async function sumSpending(source: Source, filter: Filter, nowMs: number) {
  const scan = new Scan(source);
  let policy = OPEN_POLICY;
  const requests = scan.requests(({ entry: { event } }) => {
    if (event.type === 'PolicyApplied') policy = event.policy;
  });
  const days = await sumDays(requests, filter, () => policy);
  return { days, ...rollingDay(scan.state, filter, nowMs) };
}

/** From a running engine, which reads only the requests that were signed since then. No day has a `perDay`. */
export async function spendingSince(engine: Engine, since: string, nowMs: number) {
  const sinceMs = Date.parse(since);
  const recent: Request[] = [];
  const requests = search(engine, ({ id, signedAt }, state) => {
    const request = signedAt && Date.parse(signedAt) >= sinceMs ? state.request(id) : undefined;
    if (request && isInRollingDay(request, nowMs)) recent.push(request);
    return request;
  });
  const days = await sumDays(requests, {}, () => OPEN_POLICY);
  return engine.read((state) => {
    const { last24Hours, feesLast24Hours, ...longer } = rollingDay(state, {}, nowMs);
    const explained = (meter: (typeof last24Hours)[number]) => ({
      ...meter,
      parts: partsOfMeter(state, meter, recent, nowMs),
    });
    return {
      days,
      last24Hours: last24Hours.map(explained),
      feesLast24Hours: feesLast24Hours.map(explained),
      ...longer,
    };
  });
}
