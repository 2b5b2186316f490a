import type * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import { RpcError } from '../rpc/endpoint.js';
import type { EvmCall } from './codec.js';
import type { Node } from './node.js';
import { quantity } from './schemas.js';

// What the transaction did, as against trouble in the node, which is worth another try.
const EXECUTION_FAULT =
  /revert|out ?of ?(gas|funds)|invalid ?(fe)?opcode|invalid jump|evm error|insufficient funds|intrinsic gas|gas required exceeds/i;

/** Fee fields are left out because balance and fees are checked apart, with clearer errors. */
export async function execute<T>(
  { endpoint, at }: Node,
  method: 'eth_call' | 'eth_estimateGas',
  schema: z.ZodType<T>,
  from: string,
  { to, value, data, gas }: Omit<EvmCall, 'gas'> & { gas?: string },
): Promise<T> {
  try {
    return await endpoint.read(
      schema,
      method,
      { from, to, data, value: quantity(value), gas: gas && quantity(gas) },
      at,
    );
  } catch (fault) {
    if (!(fault instanceof RpcError && fault.says(EXECUTION_FAULT))) throw fault;
    throw new WaybillError('simulation_failed', {
      message: 'The transaction fails when the node runs it.',
      hint: 'Nothing was signed. Check that the recipient accepts this payment.',
      untrustedNodeText: fault.message,
    });
  }
}
