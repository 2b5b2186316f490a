import type { Hex } from 'viem';
import { pad } from 'viem/utils';
import * as z from 'zod';
import type { Endpoint } from '../rpc/endpoint.js';
import { NodeFault, orUndefined, RpcError } from '../rpc/faults.js';
import { NOBODY } from './address.js';
import type { CallData } from './call.js';
import { wordOf } from './erc20.js';
import { messageOf } from './execution.js';
import type { Node } from './node.js';
import { Data, Log, Quantity, quantity } from './schemas.js';

// Placed by a state override. It answers with the coin balance of the address in its calldata:
// PUSH1 0, CALLDATALOAD, BALANCE, PUSH1 0, MSTORE, PUSH1 32, PUSH1 0, RETURN.
const COIN_READER = '0x00000000000000000000000000000000000c0ffe';
const COIN_READER_CODE = '0x6000353160005260206000f3';

const READ_GAS = 200_000;
const DAY_SECONDS = 86_400;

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

const Blocks = z.array(z.object({ calls: z.array(Result) }));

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
  /** A day after that, with nothing done meanwhile. */
  later(read: Read): bigint | undefined;
}

const keyOf = ({ to, data }: Read) => `${to}${data}`.toLowerCase();

const simulates = new WeakSet<Endpoint>();

/** Undefined if the node lacks the method, or will not run these calls with it. */
async function simulateBlocks({ endpoint, at }: Node, block: object, next: object): Promise<unknown> {
  // Alone, because some providers refuse a whole batch for one method that they lack.
  const ask = (pin: string, ...blockStateCalls: object[]) =>
    endpoint.write('eth_simulateV1', [{ blockStateCalls }, pin]);
  const works = async (pin: string) => (await orUndefined(ask(pin, { calls: [] }))) !== undefined;
  try {
    const answer = await ask(at, block, next);
    simulates.add(endpoint);
    return answer;
  } catch (fault) {
    if (!(fault instanceof RpcError)) throw fault;
    if (fault.lacksMethod) return undefined;
    // The second block is not essential, and may be what it refused.
    if (await works(at)) return orUndefined(ask(at, block));
    if (simulates.has(endpoint) || (await works('latest'))) throw new NodeFault(fault.message);
    return undefined;
  }
}

/** Runs the reads, the steps and the reads again in one `eth_simulateV1` block. Undefined if the node will not. */
export async function runBlock(
  node: Node,
  sender: string,
  steps: readonly CallData[],
  wanted: readonly Read[],
  wantedLater: readonly Read[] = [],
): Promise<BlockRun | undefined> {
  const reads = [...new Map(wanted.map((read) => [keyOf(read), read])).values()];
  // Reads come from nobody, so that they use none of the sender's nonces.
  const readCall = (read: Read) => ({ from: NOBODY, ...read, gas: quantity(READ_GAS) });
  const readCalls = reads.map(readCall);
  const calls = [...readCalls, ...steps.map((step) => messageOf(sender, step)), ...readCalls];
  const block = { stateOverrides: { [COIN_READER]: { code: COIN_READER_CODE } }, calls };
  const next = {
    blockOverrides: { time: quantity(node.head.timestamp + DAY_SECONDS) },
    calls: wantedLater.map(readCall),
  };
  const answer = await simulateBlocks(node, block, next);
  if (answer === undefined) return undefined;
  const [results, laterResults = []] = Blocks.safeParse(answer).data?.map((each) => each.calls) ?? [];
  if (results?.length !== calls.length) throw new NodeFault('a malformed answer to eth_simulateV1');
  const answering = (asked: readonly Read[], given: Result[]) => {
    const answers = new Map(asked.map((read, index) => [keyOf(read), given[index]]));
    return (read: Read) => {
      const result = answers.get(keyOf(read));
      return result?.status === 1n ? wordOf(result.returnData) : undefined;
    };
  };
  const end = reads.length + steps.length;
  return {
    results: results.slice(reads.length, end),
    before: answering(reads, results),
    after: answering(reads, results.slice(end)),
    later: answering(wantedLater, laterResults),
  };
}
