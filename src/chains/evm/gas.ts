import { min } from '../../core/amounts.js';
import { WaybillError } from '../../core/errors.js';
import { orUndefined } from '../rpc/endpoint.js';
import type { EvmCall, Step } from './codec.js';
import type { Node } from './node.js';
import { Quantity } from './schemas.js';

const PLAIN_TRANSFER_GAS = 21_000n;

/** More than the intrinsic gas means that code runs or that an L1 cost is folded in, and both can move. */
export function gasLimit(estimate: bigint, cap: bigint | undefined): bigint {
  if (estimate === 0n || (cap !== undefined && estimate > cap)) {
    throw new WaybillError('simulation_failed', {
      message: `The node's estimate of ${estimate} gas is not one that this chain accepts.`,
      hint: 'Nothing was signed. Check the recipient and the node.',
    });
  }
  return estimate <= PLAIN_TRANSFER_GAS ? estimate : min((estimate * 13n) / 10n, cap);
}

/** A cancel that reserved a call's gas could offer only a fraction of the price that the ceiling allows. */
export async function cancelGasFor({ endpoint, at }: Node, signer: string): Promise<bigint | undefined> {
  const estimate = await orUndefined(
    endpoint.read(Quantity, 'eth_estimateGas', { from: signer, to: signer }, at),
  );
  // It is signed later, when an L1 cost that is folded into gas may have risen.
  return estimate && (estimate <= PLAIN_TRANSFER_GAS ? estimate : estimate * 2n);
}

export const callWithGas = (step: Step, gas: bigint, cancelGas: bigint | undefined): EvmCall => ({
  ...step,
  gas: `${gas}`,
  ...(cancelGas && cancelGas < gas ? { cancelGas: `${cancelGas}` } : {}),
});
