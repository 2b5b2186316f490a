import type { Hex } from 'viem';
import { decodeErrorResult } from 'viem/utils';
import type * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { scrub } from '../../core/text.js';
import type { Endpoint } from '../rpc/endpoint.js';
import { NodeFault, RpcError } from '../rpc/faults.js';
import { NOBODY } from './address.js';
import type { CallData } from './call.js';
import type { Node } from './node.js';
import { Quantity, quantity } from './schemas.js';

// Only a shortcut: for other wordings, `run` makes a second call to tell whether the call or the node failed.
const CALLS_FAULT =
  /out ?of ?(gas|funds)|invalid ?(fe)?opcode|invalid jump|evm error|insufficient funds|gas required exceeds/i;
const NODES_FAULT = /(header|block).{0,80}not found|unknown block|missing trie/i;

const takesNoBlock = new WeakSet<Endpoint>();

/** Lets a read be awaited later with no unhandled rejection. Reads then share a batch, and fail in a chosen order. */
export function later<T>(read: Promise<T>): Promise<T> {
  read.catch(() => undefined);
  return read;
}

function failed(untrustedNodeText: string): WaybillError {
  return new WaybillError('simulation_failed', {
    message: 'The transaction fails when the node runs it.',
    hint: [
      NOTHING_SIGNED,
      'Check that the recipient or contract accepts it: untrustedNodeText has the cause.',
    ],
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

/** The result, or the call's own error. An error is the call's own if the node can run a trivial call. */
export async function run<T>(
  node: Node,
  method: 'eth_call' | 'eth_estimateGas',
  schema: z.ZodType<T>,
  message: object,
): Promise<T | RpcError> {
  const { endpoint, at } = node;
  const isEstimate = method === 'eth_estimateGas';
  const block = isEstimate && takesNoBlock.has(endpoint) ? [] : [at];
  const ask = (...params: unknown[]) =>
    endpoint.read(schema, method, ...params).catch((fault: unknown) => {
      if (fault instanceof RpcError && (fault.isRevert || !fault.says(NODES_FAULT))) return fault;
      throw fault instanceof RpcError ? new NodeFault(fault.message) : fault;
    });
  const isSound = async (...pin: string[]) => !((await ask({ to: NOBODY }, ...pin)) instanceof RpcError);
  const answer = await ask(message, ...block);
  if (!(answer instanceof RpcError) || answer.isRevert || answer.says(CALLS_FAULT)) return answer;
  // The node may have recovered only just now, so the call has one more try.
  if (await isSound(...block)) return ask(message, ...block);
  if (!isEstimate || block.length === 0 || !(await isSound())) throw new NodeFault(answer.message);
  takesNoBlock.add(endpoint);
  return run(node, method, schema, message);
}

/** Fee fields are left out because balance and fees are checked apart, with clearer errors. */
export const messageOf = (from: string, { to, value, data, gas }: CallData) => ({
  from,
  to,
  data,
  value: quantity(value),
  gas: gas && quantity(gas),
});

export async function execute<T>(
  node: Node,
  method: 'eth_call' | 'eth_estimateGas',
  schema: z.ZodType<T>,
  from: string,
  step: CallData,
): Promise<T> {
  const answer = await run(node, method, schema, messageOf(from, step));
  if (answer instanceof RpcError) throw failed(answer.message);
  return answer;
}

/** With no limit on its gas. Undefined if the call fails. */
export async function estimateIfAble(node: Node, from: string, step: CallData): Promise<bigint | undefined> {
  const answer = await run(node, 'eth_estimateGas', Quantity, messageOf(from, { ...step, gas: undefined }));
  return answer instanceof RpcError ? undefined : answer;
}
