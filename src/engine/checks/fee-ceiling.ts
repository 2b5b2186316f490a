import { formatAmount, max, min, sum } from '../../core/amounts.js';
import type { ChainDriver, Simulation } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Outflow } from '../../core/intent.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import type { Asked } from './idempotency.js';

/** The ceiling leaves room for fees to double, unless the caller or the policy allows less. */
export function priceOf(
  { info, codec }: ChainDriver,
  signer: string,
  asked: Asked,
  { call, fees, fixedFee, steps }: Simulation,
  budget?: bigint,
) {
  const { symbol, decimals } = info.native;
  const costOf = (each: Pick<Simulation, 'call' | 'fees'>) => codec.worstCaseFee(each.call, each.fees);
  const total = (cost: typeof costOf) => sum((steps ?? [{ call, fees }]).map(cost));
  const worstCase = total(costOf);
  if (asked.maxFee !== undefined && worstCase > BigInt(asked.maxFee)) {
    throw new WaybillError('fee_above_max', {
      message: `The network fee needs up to ${formatAmount(worstCase, decimals)}, which is above maxFee.`,
      hint: [NOTHING_SIGNED, 'Ask again when fees are lower, or with a higher maxFee.'],
    });
  }
  const ceiling = fixedFee ? worstCase : max(worstCase, min(2n * worstCase, budget));
  const fee: Outflow = {
    kind: 'network_fee',
    from: signer,
    to: 'network',
    asset: 'native',
    assetName: symbol,
    decimals,
    amountBaseUnits: ceiling.toString(),
    certainty: 'maximum',
  };
  const leavesNoRoom =
    worstCase > 0n && total((each) => costOf({ call: each.call, fees: codec.outbid([each.fees]) })) > ceiling;
  return {
    fee,
    steps: steps?.map(({ fees, ...step }) => ({
      ...step,
      ceiling: `${(ceiling * costOf({ ...step, fees })) / max(worstCase, 1n)}`,
    })),
    sentence: `Maximum network fee: ${formatAmount(ceiling, decimals)} native asset units.`,
    warnings: leavesNoRoom
      ? ['The fee ceiling leaves no room to speed this up or cancel it without a new approval.']
      : [],
  };
}
