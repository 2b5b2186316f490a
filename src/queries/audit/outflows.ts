import { totalOf } from '../../core/amounts.js';
import { type Intent, type Outflow, transfersOf } from '../../core/intent.js';
import { type Inclusion, isInDoubt } from '../../core/outcomes.js';
import type { Request } from '../../engine/index.js';
import { stepWithRole } from '../../machines/steps.js';
import { payerOf } from '../../policy/fees.js';
import { assetIn } from '../amounts-view.js';

/** `decimals` is absent for a token that no simulation saw. */
type Amount = Pick<Outflow, 'kind' | 'to' | 'asset' | 'amountBaseUnits'> & { decimals?: number };

/** `requested`: the account has not signed it, or it ended without paying. */
type Status = 'paid' | 'pending' | 'allowed' | 'requested';

function statusOf(request: Request): Exclude<Status, 'allowed'> {
  if (request.matched) return 'paid';
  // A swap pays by its main step, unless a reset of the chain has ended both.
  const payment = request.intent.steps ? stepWithRole(request, 'main') : request.revalidation && request;
  if (!payment || (request.settled && !payment.settled)) return 'requested';
  if (payment.state === 'confirmed') return 'paid';
  const isUnpaid = payment.settled && payment.state !== 'unknown' && !isInDoubt(payment.inclusion);
  return isUnpaid ? 'requested' : 'pending';
}

/** What a contract took is known only from its receipt. Any other operation fixes what it pays, unless a token takes more. */
function amountsOf(intent: Intent, inclusion: Inclusion | undefined): Amount[] {
  const simulated = transfersOf(intent).flatMap((flow) => {
    if (flow.kind === 'tolerance') return [];
    if (flow.kind !== 'storage_deposit') return flow;
    const amountBaseUnits = inclusion?.depositPaid ?? flow.amountBaseUnits;
    return amountBaseUnits === '0' ? [] : { ...flow, amountBaseUnits };
  });
  if (inclusion?.outcome !== 'succeeded' || !inclusion.moved) return simulated;
  const taken = inclusion.moved
    .filter(({ kind, from }) => kind === 'transfer' && from === payerOf(intent))
    .map((movement) => ({ ...movement, decimals: assetIn(intent, movement.asset)?.decimals }));
  const total = (amounts: Amount[], asset: string) =>
    totalOf(amounts.filter((each) => each.kind === 'transfer' && each.asset === asset));
  const tookMore = taken.some(({ asset }) => total(taken, asset) > total(simulated, asset));
  if (intent.operation.type !== 'contract_call' && !tookMore) return simulated;
  return [...taken, ...simulated.filter(({ kind }) => kind !== 'transfer')];
}

/**
 * What a request took from its account, fee apart. The export and the spending report both read this, so they agree.
 * A swap and its main step give the same amounts: count only one of them.
 */
export function outflowsOf(request: Request): (Amount & { status: Status })[] {
  const status = statusOf(request);
  const { inclusion } = stepWithRole(request, 'main') ?? request;
  // A Permit2 transfer lets its holder take up to an amount, and leaves no log of its own.
  const isMaximum = request.signature && request.intent.outflows[0]?.certainty === 'maximum';
  return amountsOf(request.intent, status === 'requested' ? undefined : inclusion).map((amount) => ({
    ...amount,
    status: (amount.kind === 'allowance' || isMaximum) && status !== 'requested' ? 'allowed' : status,
  }));
}
