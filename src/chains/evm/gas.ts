import type { Hex } from 'viem';
import { max, min } from '../../core/amounts.js';
import { WaybillError } from '../../core/errors.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import type { CallData, EvmCall } from './call.js';
import { decodeTokenCall } from './erc20.js';
import { estimateIfAble, execute } from './execution.js';
import type { Node } from './node.js';
import { Quantity } from './schemas.js';

const PLAIN_TRANSFER_GAS = 21_000n;

// EIP-7825. No chain's limit for a transaction is lower, unless its blocks are smaller.
const OSAKA_GAS_CAP = 2n ** 24n;
// Any address that holds nothing. It has no zero byte, since those cost less in calldata.
const STRANGER = '5d1c7e93b48a26f1c39e74d2a85b61f7e4c9d328';
// What a token pays for a balance that was zero, where the node cannot be asked.
const NEW_BALANCE_GAS = 20_000n;

/** The most gas to sign for. Osaka's cap is assumed unless the node's estimate is above it. */
export function gasCap({ head, network }: Node, estimate: bigint): bigint {
  const known = head.blockAccessListHash ? undefined : network.rules.gasCap;
  const shown = estimate <= OSAKA_GAS_CAP ? OSAKA_GAS_CAP : (estimate * 11n) / 10n;
  const { gasLimit: limit } = head;
  // A block's limit moves by up to a 1,024th each time.
  const fitsBlock = limit ? max(limit - limit / 128n, min(estimate, limit)) : undefined;
  return min(shown, known, fitsBlock);
}

/** More than the intrinsic gas means that code runs or that an L1 cost is folded in, and both can move. */
const padded = (estimate: bigint) => (estimate <= PLAIN_TRANSFER_GAS ? estimate : (estimate * 13n) / 10n);

/** Whoever is paid may empty their balance before the block, and a token then needs a new storage slot. */
async function gasIfEmptied(node: Node, signer: string, step: CallData, estimate: Promise<bigint>) {
  if (!decodeTokenCall(signer, step)) return undefined;
  const data = `${step.data.slice(0, 34)}${STRANGER}${step.data.slice(74)}` as Hex;
  return (await estimateIfAble(node, signer, { ...step, data })) ?? (await estimate) + NEW_BALANCE_GAS;
}

/** The gas to sign for. A step's own `gas` stands in place of the estimate. */
export async function gasLimit(node: Node, signer: string, step: CallData): Promise<bigint> {
  const estimating = execute(node, 'eth_estimateGas', Quantity, signer, step);
  const [estimate, emptied] = await Promise.all([estimating, gasIfEmptied(node, signer, step, estimating)]);
  const cap = gasCap(node, estimate);
  if (estimate > 0n && estimate <= cap)
    return min(step.gas ? BigInt(step.gas) : padded(max(estimate, emptied)), cap);
  throw new WaybillError('simulation_failed', {
    message: `The node's estimate of ${estimate} gas is not one that this chain accepts.`,
    hint: [NOTHING_SIGNED, 'Check the recipient and the node.'],
  });
}

/** Undefined unless the call has come to need more gas than it has, and the chain takes that much. */
export async function raisedGas(node: Node, signer: string, call: EvmCall): Promise<bigint | undefined> {
  const estimate = (await estimateIfAble(node, signer, call)) ?? 0n;
  const cap = gasCap(node, estimate);
  return estimate > BigInt(call.gas) && estimate <= cap ? min(padded(estimate), cap) : undefined;
}

/** A cancel that reserved a call's gas could offer only a fraction of the price that the ceiling allows. */
export async function cancelGasFor(node: Node, signer: string): Promise<bigint | undefined> {
  const estimate = await estimateIfAble(node, signer, { to: signer as Hex, value: '0', data: '0x' });
  return estimate && padded(estimate);
}

export const callWithGas = (step: CallData, gas: bigint, cancelGas: bigint | undefined): EvmCall => ({
  ...step,
  gas: `${gas}`,
  ...(cancelGas && cancelGas < gas ? { cancelGas: `${cancelGas}` } : {}),
});
