import { max } from '../../core/amounts.js';
import { WaybillError } from '../../core/errors.js';
import type { Fees } from '../../core/intent.js';
import { orUndefined } from '../rpc/faults.js';
import type { EvmCall } from './call.js';
import { toFees } from './codec.js';
import type { Node } from './node.js';
import { Quantity } from './schemas.js';
import { readSurcharge, type Surcharge } from './surcharge.js';

export const SURCHARGE_WARNING =
  'Part of the fee pays for L1 data. That part is an estimate, which no transaction can cap.';

export interface Quote {
  /** With room for the base fee to rise. */
  market: Fees;
  /** What the latest block would just have taken. */
  floor: Fees;
  /** Its tip is its cap, so all of it is spent and nothing comes back as dust. */
  exact: Fees;
  hasSurcharge: boolean;
}

type GasPrices = Awaited<ReturnType<typeof readGasPrices>>;

export async function readGasPrices(node: Node, leastTip = node.network.tips.forNewRequest) {
  const { endpoint, head, network } = node;
  const baseFee = head.baseFeePerGas ?? undefined;
  if (network.feeMode === 'eip1559' && baseFee === undefined) {
    throw new WaybillError('invalid_config', {
      message: `${network.id} is configured for eip1559 fees, and its blocks have no base fee.`,
      hint: 'Set its fee mode to legacy.',
    });
  }
  const legacy = network.feeMode === 'legacy' || baseFee === undefined;
  const [gasPrice, suggestedTip] = await Promise.all([
    endpoint.read(Quantity, 'eth_gasPrice'),
    legacy ? undefined : orUndefined(endpoint.read(Quantity, 'eth_maxPriorityFeePerGas')),
  ]);
  const base = baseFee ?? 0n;
  // Where the base fee is zero, the node's price is its floor and the tip must meet it alone.
  const tip = base === 0n ? max(gasPrice, suggestedTip) : (suggestedTip ?? gasPrice - base);
  return { legacy, base, tip: max(tip, leastTip) };
}

/** `gas` is given where the call needs more than it has. */
export function quoteOf(
  call: Pick<EvmCall, 'gas'>,
  { legacy, base, tip }: GasPrices,
  surchargeFor: Surcharge,
  gas?: bigint,
): Quote {
  const surcharge = surchargeFor(gas ?? BigInt(call.gas));
  const at = (cap: bigint) => toFees({ legacy, cap, tip, surcharge, gas });
  // The base fee can rise by an eighth a block. A legacy transaction pays all of its price, so it gets less room.
  const next = base + (base + 7n) / 8n + tip;
  return {
    market: at(legacy ? next : 2n * base + tip),
    floor: at(base + tip),
    exact: toFees({ legacy, cap: next, tip: next, surcharge, gas }),
    hasSurcharge: surcharge > 0n,
  };
}

export const quoteFees = async (node: Node, call: EvmCall, prices: GasPrices, gas?: bigint): Promise<Quote> =>
  quoteOf(call, prices, await readSurcharge(node, call), gas);
