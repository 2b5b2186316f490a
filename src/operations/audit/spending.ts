import { owns } from '../../core/account.js';
import { formatAmount } from '../../core/amounts.js';
import { feeOf, transfersOf } from '../../core/intent.js';
import { Scan, type Source } from '../../engine/audit/scan.js';
import type { State } from '../../engine/state.js';
import { OPEN_POLICY } from '../../policy/policy.js';
import { allowanceView } from '../limits-view.js';
import { actorName } from '../story.js';
import { type Filter, matches } from './filter.js';

interface Sum {
  paid: bigint;
  pending: bigint;
  payments: number;
}

interface Day extends Sum {
  day: string;
  chain: string;
  accountId: string;
  asset: string;
  decimals: number;
  fees: bigint;
  perDay?: string;
  recipients: Map<string, Sum>;
}

const nothing = (): Sum => ({ paid: 0n, pending: 0n, payments: 0 });

const sumView = ({ paid, pending, payments }: Sum, decimals: number) => ({
  paid: formatAmount(paid, decimals),
  pending: formatAmount(pending, decimals),
  payments,
});

function dayView({ day, chain, accountId, asset, decimals, fees, perDay, recipients, ...sum }: Day) {
  return {
    day,
    chain,
    accountId,
    asset,
    ...sumView(sum, decimals),
    fees: formatAmount(fees, decimals),
    perDay: perDay && formatAmount(perDay, decimals),
    recipients: [...recipients].map(([to, each]) => ({ to, ...sumView(each, decimals) })),
  };
}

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
      ([asset, { perDay, decimals }]) => {
        if (perDay === undefined) return [];
        const spent = state.spending.spent({ chain, address, asset }, nowMs);
        return {
          chain,
          accountId,
          address,
          asset,
          perDay: formatAmount(perDay, decimals),
          ...allowanceView(spent, perDay, decimals),
        };
      },
    );
  });
}

/** Sums by the UTC day of signing. `perDay` is the limit that was in force when that day's last payment ended. */
export async function sumSpending(source: Source, filter: Filter, nowMs: number) {
  const scan = new Scan(source);
  const days = new Map<string, Day>();
  let policy = OPEN_POLICY;
  const requests = scan.requests(({ fact: { event } }) => {
    if (event.type === 'PolicyApplied') policy = event.policy;
  });
  for await (const { intent, revalidation, inclusion, state, settled, askedBy, approval } of requests) {
    const operator = approval?.by === 'operator' ? approval.operator : undefined;
    const { chain, accountId } = intent;
    if (
      !revalidation ||
      !matches(filter, {
        time: revalidation.at,
        actor: actorName(askedBy),
        operator,
        accountId,
        address: intent.lane.signer,
        chain,
        state,
      })
    )
      continue;
    const dayOf = ({ asset, decimals }: { asset: string; decimals: number }): Day => {
      const day = revalidation.at.slice(0, 10);
      const key = `${day} ${chain} ${accountId} ${asset}`;
      const sums: Day = days.get(key) ?? {
        day,
        chain,
        accountId,
        asset,
        decimals,
        fees: 0n,
        recipients: new Map(),
        ...nothing(),
      };
      sums.perDay = policy.chains[chain]?.assets?.[asset]?.perDay;
      days.set(key, sums);
      return sums;
    };
    if (inclusion?.feePaid) dayOf(feeOf(intent)).fees += BigInt(inclusion.feePaid);
    if (settled && state !== 'confirmed') continue;
    for (const transfer of transfersOf(intent)) {
      const day = dayOf(transfer);
      const recipient = day.recipients.get(transfer.to) ?? nothing();
      day.recipients.set(transfer.to, recipient);
      for (const sum of [day, recipient]) {
        sum[state === 'confirmed' ? 'paid' : 'pending'] += BigInt(
          (transfer.kind === 'storage_deposit' && inclusion?.depositPaid) || transfer.amountBaseUnits,
        );
        sum.payments++;
      }
    }
  }
  const sorted = [...days].sort(([a], [b]) => a.localeCompare(b)).map(([, day]) => dayView(day));
  return { days: sorted, last24Hours: rollingDay(scan.state, filter, nowMs) };
}
