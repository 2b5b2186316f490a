import { formatAmount } from '../core/amounts.js';
import { feeOf, type Inflow, type Intent, type Outflow, recipientOf } from '../core/intent.js';
import type { Movement } from '../core/outcomes.js';
import type { Request } from '../engine/index.js';

/** A flow that gives the asset's name and decimals. For the native coin, that is the fee. */
export const assetIn = (intent: Intent, asset: string | undefined): Inflow | Outflow | undefined =>
  asset === 'native'
    ? feeOf(intent)
    : [...intent.outflows, ...(intent.inflows ?? [])].find((flow) => flow.asset === asset);

/** The name that an address had when a request was opened, if it is that request's recipient. */
export const payeeAt = (
  { intent, payee }: Pick<Request, 'intent' | 'payee'>,
  address: string | undefined,
): string | undefined => (address === recipientOf(intent) ? payee : undefined);

function amountView(intent: Intent, { asset, decimals, amountBaseUnits, certainty }: Inflow | Outflow) {
  const { assetName } = assetIn(intent, asset) ?? {};
  return { asset, assetName, amount: formatAmount(amountBaseUnits, decimals), amountBaseUnits, certainty };
}

export const flowsView = (intent: Intent) => ({
  outflows: intent.outflows.map((flow) => ({
    kind: flow.kind,
    from: flow.from,
    to: flow.to,
    ...amountView(intent, flow),
  })),
  inflows: intent.inflows?.map((flow) => ({
    to: flow.to,
    ...amountView(intent, flow),
    leastAmount: flow.leastBaseUnits && formatAmount(flow.leastBaseUnits, flow.decimals),
  })),
});

/** A token that no simulation saw has only base units, since its decimals were never read. */
export function movedView(intent: Intent, moved: readonly Movement[]) {
  return moved.map(({ amountBaseUnits, ...movement }) => {
    const known = assetIn(intent, movement.asset);
    const amount = known && formatAmount(amountBaseUnits, known.decimals);
    return { ...movement, assetName: known?.assetName, amount, amountBaseUnits };
  });
}

type Sum = { amount?: string; amountBaseUnits?: string; asset: string; assetName?: string };

/** An amount with its unit, for people. */
export function spell(sum: Sum): string {
  const unit = sum.assetName ?? (sum.asset.startsWith('0x') ? `of ${sum.asset}` : sum.asset);
  return sum.amount === undefined ? `${sum.amountBaseUnits} base units ${unit}` : `${sum.amount} ${unit}`;
}

/** A summary for people. The stored one says "native asset units", as mcp-wallet does, since agents may rely on that. */
export function formatSummary(of: {
  summary: string;
  outflows: readonly { kind: string; assetName?: string }[];
}): string {
  const coin = of.outflows.find(({ kind }) => kind === 'network_fee')?.assetName;
  return coin && coin !== 'native' ? of.summary.replaceAll('native asset units', coin) : of.summary;
}

export function formatMovement(movement: ReturnType<typeof movedView>[number]): string {
  const { kind, from, to } = movement;
  if (kind === 'allowance') return `an allowance of ${spell(movement)} for ${to}`;
  return `${spell(movement)}${from ? ` from ${from}` : ''} to ${to}`;
}
