import type { Hex } from 'viem';
import { decodeErrorResult } from 'viem/utils';
import type * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import { scrub } from '../../core/text.js';
import { RpcError } from '../rpc/endpoint.js';
import type { Step } from './codec.js';
import type { Node } from './node.js';
import { quantity } from './schemas.js';

// What the transaction did, as against trouble in the node, which is worth another try.
export const EXECUTION_FAULT =
  /revert|out ?of ?(gas|funds)|invalid ?(fe)?opcode|invalid jump|evm error|insufficient funds|intrinsic gas|gas required exceeds/i;

/** Every read is started at once, to share a batch, and then judged in the order that gives the clearest error. */
export function later<T>(read: Promise<T>): Promise<T> {
  read.catch(() => undefined);
  return read;
}

function failed(untrustedNodeText: string): WaybillError {
  return new WaybillError('simulation_failed', {
    message: 'The transaction fails when the node runs it.',
    hint: 'Nothing was signed. Check that the recipient or contract accepts it: untrustedNodeText has the cause.',
    untrustedNodeText,
  });
}

/** For a call in a simulated block, whose reason some nodes leave in the data that it returned. */
export function failedRun(data: Hex, said = 'execution failed'): WaybillError {
  try {
    return failed(scrub(`execution reverted: ${decodeErrorResult({ abi: [], data }).args?.[0]}`));
  } catch {
    return failed(scrub(data === '0x' ? said : `${said}: error ${data.slice(0, 10)}`));
  }
}

/** Fee fields are left out because balance and fees are checked apart, with clearer errors. */
export async function execute<T>(
  { endpoint, at }: Node,
  method: 'eth_call' | 'eth_estimateGas',
  schema: z.ZodType<T>,
  from: string,
  { to, value, data, gas }: Step,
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
    throw failed(fault.message);
  }
}
