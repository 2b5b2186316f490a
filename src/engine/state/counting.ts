import { max, min } from '../../core/amounts.js';
import { assetKey, feeOf, transfersOf } from '../../core/intent.js';
import { originOf } from '../../core/message.js';
import { isInDoubt, isOurs, type Movement } from '../../core/outcomes.js';
import { FEES, payerOf } from '../../policy/fees.js';
import type { Policy } from '../../policy/policy.js';
import { ALL_ACCOUNTS, paidTo, type Spend, type Spending, unusedKey } from '../../policy/spending.js';
import type { Request } from './archive.js';

const outflowsOf = ({ intent, trial }: Request) => [...transfersOf(intent), ...(trial?.transfers ?? [])];

const spendsOf = (request: Request, outflows = outflowsOf(request)): Spend[] =>
  outflows.map(({ from, asset, amountBaseUnits }) => ({
    chain: request.intent.chain,
    address: from,
    asset: assetKey(asset),
    amount: BigInt(amountBaseUnits),
  }));

/** The last allowance for each token and spender. If the token was also transferred, it is an old one's remainder. */
function grantsAmong(allowances: Movement[], transfers: Movement[]): Movement[] {
  const granted = allowances.filter(({ asset }) => !transfers.some((transfer) => transfer.asset === asset));
  return [...new Map(granted.map((each) => [`${each.asset} ${each.to}`, each])).values()];
}

/** A contract can take or allow more when it is mined than it did in any simulation. */
function excessOf(request: Request): Spend[] {
  const { intent, inclusion } = request;
  const moved = inclusion?.moved;
  if (!moved) return [];
  const address = payerOf(intent);
  const excess = new Map<string, bigint>();
  const add = (asset: string, amount: bigint) => excess.set(asset, (excess.get(asset) ?? 0n) + amount);
  const leaving = (wanted: Movement['kind']) =>
    moved.filter(({ kind, from, to }) => kind === wanted && from === address && to !== address);
  // A step's allowance only serves its main transaction, which is counted.
  const grants = intent.step ? [] : grantsAmong(leaving('allowance'), leaving('transfer'));
  for (const { asset, amountBaseUnits } of [...leaving('transfer'), ...grants])
    add(assetKey(asset), BigInt(amountBaseUnits));
  const foreseen = outflowsOf(request).filter(({ kind }) => kind !== 'storage_deposit');
  for (const { asset, amount } of spendsOf(request, foreseen)) add(asset, -amount);
  return [...excess].flatMap(([asset, amount]) =>
    amount > 0n ? { chain: intent.chain, address, asset, amount } : [],
  );
}

/** A node that backdates the block cannot start the day before the signature. */
const paidAtOf = ({ inclusion, observation, revalidation, updatedAt }: Request) =>
  Math.max(
    ((inclusion ?? observation)?.block.timestamp ?? 0) * 1000,
    Date.parse(revalidation?.at ?? updatedAt),
  );

/** Each amount also counts for all of its chain's accounts together. */
export const withTotals = (spends: Spend[]): Spend[] => [
  ...spends,
  ...spends.map((spend) => ({ ...spend, address: ALL_ACCOUNTS })),
];

/** A purchase also counts under its origin. */
function limitedSpendsOf(request: Request): Spend[] {
  const [spends, origin] = [spendsOf(request), originOf(request.intent.operation)];
  return [
    ...withTotals(spends),
    ...(origin === undefined ? [] : spends.map((spend) => ({ ...spend, address: origin }))),
  ];
}

/** It counts from its signing however it ends. Only a policy with that threshold needs a tally for each recipient. */
function countForRecipients(spending: Spending, { intent }: Request, policy: Policy, atMs: number): void {
  const { chain } = intent;
  for (const { kind, to, asset, amountBaseUnits } of intent.outflows) {
    const key = assetKey(asset);
    const isDollar = policy.dollars?.tokens[chain]?.[key] !== undefined;
    const threshold =
      policy.chains[chain]?.assets?.[key]?.askAbovePerPayee ??
      (isDollar ? policy.dollars?.askAbovePerPayee : undefined);
    if (kind !== 'transfer' || threshold === undefined) continue;
    const spend = { chain, address: paidTo(to), asset: key, amount: BigInt(amountBaseUnits) };
    spending.prune(spend, atMs);
    spending.count(spend, atMs);
  }
}

/** Ends the counting of an open amount. A dead message goes to a tally of its own, which `countedAgainst` reads. */
function close(spending: Spending, spend: Spend, request: Request, stillCounts: boolean): void {
  const paidAt = paidAtOf(request);
  spending.released(spend);
  if (!stillCounts) return;
  const isDead = request.signature && request.state === 'failed';
  const counted = isDead ? { ...spend, asset: unusedKey(spend.asset) } : spend;
  spending.count(counted, paidAt);
}

const feesOf = ({ intent }: Request, amount: bigint | string): Spend => ({
  chain: intent.chain,
  address: payerOf(intent),
  asset: FEES,
  amount: BigInt(amount),
});

const highestFeeOf = ({ attempts }: Request) =>
  max(0n, ...attempts.map(({ worstCaseFee }) => BigInt(worstCaseFee)));

/** Until a request settles its fee counts at the ceiling, up to which it may be raised unasked. */
export function countSigned(spending: Spending, request: Request, policy: Policy, atMs: number): void {
  countForRecipients(spending, request, policy, atMs);
  for (const spend of [...limitedSpendsOf(request), feesOf(request, request.ceiling)]) {
    spending.prune(spend, atMs);
    spending.signed(spend);
  }
}

export function countTried(spending: Spending, request: Request): void {
  for (const spend of spendsOf(request, request.trial?.transfers ?? [])) spending.signed(spend);
}

export function countRaised(spending: Spending, request: Request, from: string): void {
  spending.signed(feesOf(request, BigInt(request.ceiling) - BigInt(from)));
}

/** With an operator, the highest signed fee counts, so that a lying node cannot refill the limit. */
function feeCounted(request: Request, hasOperator: boolean): bigint {
  const { inclusion } = request;
  if (!inclusion) return 0n;
  const paid = inclusion.feePaid === undefined ? undefined : BigInt(inclusion.feePaid);
  if (hasOperator) return max(highestFeeOf(request), paid);
  return paid ?? (isOurs(inclusion) ? highestFeeOf(request) : 0n);
}

/**
 * For a request that `countSigned` has counted. With an operator, it counts however it ended on chain: whoever can edit
 * an RPC URL could fake a failure, and still send the bytes to the real chain.
 */
export function countSettled(spending: Spending, request: Request, hasOperator: boolean): void {
  const { state, inclusion, signature } = request;
  const paidAt = paidAtOf(request);
  const mayHaveLeft = state === 'confirmed' || isInDoubt(inclusion) || (signature && state === 'unknown');
  const stillCounts = Boolean(mayHaveLeft || (hasOperator && (inclusion ?? signature)));
  for (const spend of limitedSpendsOf(request)) close(spending, spend, request, stillCounts);
  spending.released(feesOf(request, request.ceiling));
  for (const spend of [...withTotals(excessOf(request)), feesOf(request, feeCounted(request, hasOperator))])
    spending.count(spend, paidAt);
}

/** What the operator approved takes nothing from a connect token's budget. */
const budgetHolder = ({ intent, approval }: Request) =>
  approval?.by === 'caller' ? intent.owner : undefined;

function feeSpend({ intent }: Request, address: string): Spend {
  return { chain: intent.chain, address, asset: 'native', amount: BigInt(feeOf(intent).amountBaseUnits) };
}

/** Fees count too, or a connect token could burn an account's coins on payments of dust. */
export function budgetSigned(budgets: Spending, request: Request, atMs: number): void {
  const address = budgetHolder(request);
  if (address === undefined) return;
  for (const spend of [...spendsOf(request), feeSpend(request, address)]) {
    budgets.prune({ ...spend, address }, atMs);
    budgets.signed({ ...spend, address });
  }
}

/** It counts however it ended, at the highest signed fee, so that a lying node cannot refill a budget. */
export function budgetSettled(budgets: Spending, request: Request): void {
  const address = budgetHolder(request);
  if (address === undefined) return;
  const ceiling = feeSpend(request, address);
  const late = [{ ...ceiling, amount: min(ceiling.amount, highestFeeOf(request)) }, ...excessOf(request)];
  budgets.released(ceiling);
  for (const spend of late) budgets.signed({ ...spend, address });
  for (const spend of [...spendsOf(request), ...late]) close(budgets, { ...spend, address }, request, true);
}
