import { encodeFunctionData, parseAbi } from 'viem/utils';
import { max } from '../../core/amounts.js';
import { WaybillError } from '../../core/errors.js';
import type { Fees } from '../../core/intent.js';
import { lazy } from '../../core/lazy.js';
import { orUndefined, RpcError } from '../rpc/endpoint.js';
import { type EvmCall, type Price, toFees } from './codec.js';
import type { Node } from './node.js';
import { Data, Quantity } from './schemas.js';

const ORACLE = '0x420000000000000000000000000000000000000F';
const oracleAbi = lazy(() =>
  parseAbi([
    'function getL1FeeUpperBound(uint256 size) view returns (uint256)',
    'function getOperatorFee(uint256 gas) view returns (uint256)',
  ]),
);

// More than an unsigned transaction takes, apart from its calldata.
const ENVELOPE_BYTES = 96;

export const SURCHARGE_WARNING =
  'Part of the fee pays for L1 data. That part is an estimate, which no transaction can cap.';

export interface Quote {
  /** With room for the base fee to rise. */
  market: Fees;
  /** What the latest block would just have taken. */
  floor: Fees;
  hasSurcharge: boolean;
}

export type GasPrices = Awaited<ReturnType<typeof readGasPrices>>;

export async function readGasPrices({ endpoint, head, network }: Node) {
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
  return { legacy, base, tip: max(tip, network.rules.minimumTip) };
}

/** An address with no code answers with no data, which is how a chain says that it has no such fee. */
async function readSurcharge({ endpoint, network, at }: Node, call: EvmCall): Promise<bigint> {
  if (!network.rules.l1Oracle) return 0n;
  const ask = async (functionName: 'getL1FeeUpperBound' | 'getOperatorFee', argument: bigint) => {
    const data = encodeFunctionData({ abi: oracleAbi(), functionName, args: [argument] });
    const word = await endpoint.read(Data, 'eth_call', { to: ORACLE, data }, at).catch((fault: unknown) => {
      // An older oracle lacks the function. Any other fault must not be read as a fee of zero.
      if (fault instanceof RpcError && fault.says(/revert/i)) return '0x';
      throw fault;
    });
    return word.length === 66 ? BigInt(word) : 0n;
  };
  const [l1Fee, operatorFee] = await Promise.all([
    ask('getL1FeeUpperBound', BigInt(ENVELOPE_BYTES + (call.data.length - 2) / 2)),
    ask('getOperatorFee', BigInt(call.gas)),
  ]);
  // No field of the transaction caps these, so leave room for them to rise.
  return ((l1Fee + operatorFee) * 3n) / 2n;
}

export async function quoteFees(node: Node, call: EvmCall, { legacy, base, tip }: GasPrices): Promise<Quote> {
  const surcharge = await readSurcharge(node, call);
  const at = (cap: Price['cap']) => toFees({ legacy, cap, tip, surcharge });
  // The base fee can rise by an eighth a block. A legacy transaction pays all of its price, so it gets less room.
  const next = base + (base + 7n) / 8n + tip;
  return { market: at(legacy ? next : 2n * base + tip), floor: at(base + tip), hasSurcharge: surcharge > 0n };
}
