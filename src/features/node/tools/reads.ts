import * as z from 'zod';
import { chainIdOf } from '../../../config/tokens.js';
import { chainFor } from '../../../tools/implied.js';
import { defineTool } from '../../../tools/tool.js';
import { readChain, readerOf } from './context.js';
import { Address, Calldata, CHAIN_ERRORS, exactly, optional, READ_ERRORS, READ_ONLY, Wei } from './fields.js';

const LOG_BLOCKS = 5000;

export const nodeStatus = defineTool({
  name: 'node_status',
  description:
    "Read the local node's state, peers, height and how far it has synced. It never asks the fallback.",
  input: z.strictObject({}),
  ...READ_ONLY,
  errors: CHAIN_ERRORS,
  async run(context) {
    const chain = await chainFor(context);
    const { reader, genesis } = await readerOf(context, chain);
    const { problem, head, peers, syncPct } = await reader.health(genesis);
    const isWrongChain = problem === 'other_chain' || problem === 'other_genesis';
    return {
      state: problem === 'unreachable' ? 'stopped' : isWrongChain ? 'failed' : 'running',
      peers: peers ?? null,
      height: head?.number ?? null,
      syncPct,
      reason: problem,
      chain,
    };
  },
});

export const chainHead = defineTool({
  name: 'chain_head',
  description:
    'Read the chain id and the latest block. `source` says whether the local node or its fallback answered.',
  input: z.strictObject({}),
  ...READ_ONLY,
  errors: READ_ERRORS,
  run: (context) =>
    readChain(context, async ({ head }, chain) => ({
      chainId: chainIdOf(chain),
      height: head.number,
      blockHash: head.hash,
      blockTimestamp: head.timestamp,
    })),
});

const Call = z.strictObject({
  to: Address,
  data: optional(Calldata, 'ABI-encoded calldata, in hex.'),
  from: optional(Address, 'The caller.'),
  value_wei: optional(Wei, 'The coin to send along, in wei.'),
});

const callOf = ({ value_wei, ...call }: z.infer<typeof Call>) => ({ ...call, value: value_wei });

export const chainCall = defineTool({
  name: 'chain_call',
  description: 'Run a call at the latest block and return its bytes. Nothing is sent.',
  input: Call,
  ...READ_ONLY,
  errors: [...READ_ERRORS, 'result_too_large'],
  run: (context, input) => readChain(context, async (reads) => ({ result: await reads.call(callOf(input)) })),
});

export const estimateGas = defineTool({
  name: 'estimate_gas',
  description: 'Ask how much gas a transaction would use. Nothing is sent.',
  input: Call,
  ...READ_ONLY,
  errors: READ_ERRORS,
  run: (context, input) =>
    readChain(context, async (reads) => ({ gas: Number(await reads.estimateGas(callOf(input))) })),
});

const Topic = exactly(32).toLowerCase().nullable();

export const getLogs = defineTool({
  name: 'get_logs',
  description: `Read one contract's logs over at most ${LOG_BLOCKS} blocks, both ends included.`,
  input: z
    .strictObject({
      address: Address,
      from_block: z.int().min(0),
      to_block: z.int().min(0),
      topics: optional(z.array(Topic).max(4), 'By position. null matches any.'),
    })
    .refine(({ from_block, to_block }) => to_block >= from_block && to_block - from_block < LOG_BLOCKS, {
      path: ['to_block'],
      error: `must be from_block or up to ${LOG_BLOCKS - 1} blocks after it`,
    }),
  ...READ_ONLY,
  errors: [...READ_ERRORS, 'result_too_large'],
  run: (context, { from_block: fromBlock, to_block, ...filter }) =>
    readChain(context, async (reads) => {
      // Nodes disagree on a range past their head, and a caller who pages must know where the answer ends.
      const toBlock = Math.min(to_block, reads.head.number);
      const logs = fromBlock > toBlock ? [] : await reads.logs({ ...filter, fromBlock, toBlock });
      return { logs, toBlock };
    }),
});
