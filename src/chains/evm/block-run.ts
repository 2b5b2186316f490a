import type { Hex } from 'viem';
import { pad } from 'viem/utils';
import * as z from 'zod';
import type { Endpoint } from '../rpc/endpoint.js';
import { NodeFault, orUndefined, RpcError } from '../rpc/faults.js';
import { NOBODY } from './address.js';
import type { Step } from './codec.js';
import { wordOf } from './erc20.js';
import type { Node } from './node.js';
import { Data, Log, Quantity, quantity } from './schemas.js';

// Placed by a state override. It answers with the coin balance of the address in its calldata:
// PUSH1 0, CALLDATALOAD, BALANCE, PUSH1 0, MSTORE, PUSH1 32, PUSH1 0, RETURN.
const COIN_READER = '0x00000000000000000000000000000000000c0ffe';
const COIN_READER_CODE = '0x6000353160005260206000f3';

const READ_GAS = 200_000;

const Result = z.object({
  status: Quantity,
  returnData: Data.nullish().transform((data) => data ?? '0x'),
  gasUsed: Quantity,
  logs: z
    .array(Log)
    .nullish()
    .transform((logs) => logs ?? []),
  error: z.object({ message: z.string(), data: Data.optional().catch(undefined) }).nullish(),
});
type Result = z.infer<typeof Result>;

export interface Read {
  to: string;
  data: Hex;
}

export const coinBalance = (owner: string): Read => ({ to: COIN_READER, data: pad(owner as Hex) });

export interface BlockRun {
  results: Result[];
  /** Undefined for a read that failed, or was not made. */
  before(read: Read): bigint | undefined;
  after(read: Read): bigint | undefined;
}

const keyOf = ({ to, data }: Read) => `${to}${data}`.toLowerCase();

const simulates = new WeakSet<Endpoint>();

/** Undefined if the node lacks the method, or will not run these calls with it. */
async function simulateBlock({ endpoint, at }: Node, block: object): Promise<unknown> {
  // Alone, because some providers refuse a whole batch for one method that they lack.
  const ask = (calls: object, pin: string) =>
    endpoint.write('eth_simulateV1', [{ blockStateCalls: [calls] }, pin]);
  const works = async (pin: string) => (await orUndefined(ask({ calls: [] }, pin))) !== undefined;
  try {
    const answer = await ask(block, at);
    simulates.add(endpoint);
    return answer;
  } catch (fault) {
    if (!(fault instanceof RpcError)) throw fault;
    if (fault.lacksMethod) return undefined;
    if (await works(at)) return orUndefined(ask(block, at));
    if (simulates.has(endpoint) || (await works('latest'))) throw new NodeFault(fault.message);
    return undefined;
  }
}

/** Runs the reads, the steps and the reads again in one `eth_simulateV1` block. Undefined if the node will not. */
export async function runBlock(
  node: Node,
  sender: string,
  steps: readonly Step[],
  wanted: readonly Read[],
): Promise<BlockRun | undefined> {
  const reads = [...new Map(wanted.map((read) => [keyOf(read), read])).values()];
  // Reads come from nobody, so that they use none of the sender's nonces.
  const looks = reads.map((read) => ({ from: NOBODY, ...read, gas: quantity(READ_GAS) }));
  const acts = steps.map(({ to, value, data, gas }) => ({
    from: sender,
    to,
    data,
    value: quantity(value),
    gas: gas && quantity(gas),
  }));
  const calls = [...looks, ...acts, ...looks];
  const block = { stateOverrides: { [COIN_READER]: { code: COIN_READER_CODE } }, calls };
  const answer = await simulateBlock(node, block);
  if (answer === undefined) return undefined;
  const results = z.tuple([z.object({ calls: z.array(Result).length(calls.length) })]).safeParse(answer)
    .data?.[0].calls;
  if (!results) throw new NodeFault('a malformed answer to eth_simulateV1');
  const from = (start: number) => {
    const answers = new Map(reads.map((read, index) => [keyOf(read), results[start + index]]));
    return (read: Read) => {
      const result = answers.get(keyOf(read));
      return result?.status === 1n ? wordOf(result.returnData) : undefined;
    };
  };
  const end = reads.length + steps.length;
  return { results: results.slice(reads.length, end), before: from(0), after: from(end) };
}
