import type { Hex } from 'viem';
import { encodeFunctionData, parseAbi } from 'viem/utils';
import { max } from '../../core/amounts.js';
import { RpcError } from '../rpc/faults.js';
import type { EvmCall } from './call.js';
import { wordOf } from './erc20.js';
import { run } from './execution.js';
import type { Node } from './node.js';
import { Data, type Receipt } from './schemas.js';

// What rollups charge on top of gas.

const OP_ORACLE = '0x420000000000000000000000000000000000000F';
const SCROLL_ORACLE = '0x5300000000000000000000000000000000000002';
// More than a transaction takes apart from its calldata, without and with its signature.
const [ENVELOPE_BYTES, SIGNED_ENVELOPE_BYTES] = [96, 164];

const SAMPLE_GAS = 1_000_000n;

const abi = parseAbi([
  'function getL1FeeUpperBound(uint256 size) view returns (uint256)',
  'function getOperatorFee(uint256 gas) view returns (uint256)',
  'function getL1Fee(bytes data) view returns (uint256)',
]);

/** An address with no code answers with no data, so there is no such fee. Undefined if an older oracle lacks the function. */
async function ask(node: Node, to: string, data: Hex): Promise<bigint | undefined> {
  const answer = await run(node, 'eth_call', Data, { to, data });
  if (!(answer instanceof RpcError)) return wordOf(answer) ?? 0n;
  // Any other fault must not be read as a fee of zero.
  if (answer.isRevert) return undefined;
  throw answer;
}

/** For a transaction with this much gas. */
export type Surcharge = (gas: bigint) => bigint;

/** The operator fee is linear in gas, so two samples give it, and the oracle need not wait for the gas estimate. */
export async function readSurcharge(node: Node, { data }: Pick<EvmCall, 'data'>): Promise<Surcharge> {
  const byNumber = (functionName: 'getL1FeeUpperBound' | 'getOperatorFee', argument: bigint) =>
    ask(node, OP_ORACLE, encodeFunctionData({ abi, functionName, args: [argument] }));
  const byBytes = (oracle: string) => {
    const bytes: Hex = `${data}${'ff'.repeat(SIGNED_ENVELOPE_BYTES)}`;
    return ask(node, oracle, encodeFunctionData({ abi, functionName: 'getL1Fee', args: [bytes] }));
  };
  const size = BigInt(ENVELOPE_BYTES + (data.length - 2) / 2);
  const { oracles } = node.network.rules;
  const isOp = oracles.includes('op');
  const [opL1 = 0n, scrollL1 = 0n, fixed = 0n, sampled = fixed] = await Promise.all([
    isOp ? byNumber('getL1FeeUpperBound', size).then((fee) => fee ?? byBytes(OP_ORACLE)) : undefined,
    oracles.includes('scroll') ? byBytes(SCROLL_ORACLE) : undefined,
    ...(isOp ? [0n, SAMPLE_GAS].map((gas) => byNumber('getOperatorFee', gas)) : []),
  ]);
  // No field of the transaction caps these, so leave room for them to rise.
  return (gas) => ((opL1 + scrollL1 + fixed + (max(sampled - fixed, 0n) * gas) / SAMPLE_GAS) * 3n) / 2n;
}

export function surchargePaid(receipt: Receipt): bigint {
  const scaled = receipt.gasUsed * (receipt.operatorFeeScalar ?? 0n);
  // The OP Stack's Jovian upgrade changed the scale, and gave receipts this field.
  const isJovian = (receipt.daFootprintGasScalar ?? undefined) !== undefined;
  const operatorFee = isJovian ? scaled * 100n : scaled / 1_000_000n;
  return (receipt.l1Fee ?? 0n) + operatorFee + (receipt.operatorFeeConstant ?? 0n);
}
