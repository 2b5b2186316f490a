import * as z from 'zod';
import {
  blockOf,
  Data,
  Hash,
  type Header,
  Log,
  Quantity,
  quantity,
  Receipt,
  SmallQuantity,
} from '../../../chains/evm/schemas.js';
import { isPlaceholder } from '../../../chains/evm/tokens.js';
import type { Endpoint } from '../../../chains/rpc/endpoint.js';
import { WaybillError } from '../../../core/errors.js';

// Far more than a model can use. A reply holds it twice, and must fit one message.
const RESULT_CHARS = 256 * 1024;
const TIPS_SHOWN = 32;

// Only hex is accepted, so a node cannot use a log for prompt injection.
const RawLog = Log.extend({
  blockNumber: Data.nullish(),
  blockHash: Data.nullish(),
  blockTimestamp: Data.optional().catch(undefined),
  transactionHash: Data.nullish(),
  transactionIndex: Data.nullish(),
  logIndex: Data.nullish(),
  removed: z.boolean().optional(),
});

const Figure = z.number().or(SmallQuantity);

const Dag = z.object({
  height: Figure,
  tipsCount: Figure,
  currentTips: z.array(z.unknown()),
  maxBlueScore: Figure,
  ghostdagParams: z.record(z.string(), z.unknown()).nullish(),
});

interface CallParams {
  to: string;
  from?: string;
  data?: string;
  /** In wei. */
  value?: string;
}

interface LogFilter {
  address: string;
  fromBlock: number;
  toBlock: number;
  topics?: (string | null)[];
}

export type NodeReads = ReturnType<typeof nodeReads>;

function bounded<T>(result: T, hint: string): T {
  if (JSON.stringify(result).length <= RESULT_CHARS) return result;
  throw new WaybillError('result_too_large', {
    message: `The answer is longer than ${RESULT_CHARS} characters.`,
    hint,
  });
}

const paramsOf = ({ value, ...call }: CallParams) => ({ ...call, value: value && quantity(value) });

/** The reads that an agent may make, and no others. */
export function nodeReads(endpoint: Endpoint, head: Header, genesis: string | undefined) {
  return {
    head: blockOf(head),
    genesis,
    async balance(address: string) {
      const balance = await endpoint.read(Quantity, 'eth_getBalance', address, 'latest');
      return (await isPlaceholder(endpoint, balance)) ? 0n : balance;
    },
    gasPrice: () => endpoint.read(Quantity, 'eth_gasPrice'),
    async call(call: CallParams) {
      const result = await endpoint.read(Data, 'eth_call', paramsOf(call), 'latest');
      return bounded(result, 'Call a function that returns less.');
    },
    estimateGas: (call: CallParams) => endpoint.read(Quantity, 'eth_estimateGas', paramsOf(call)),
    async logs({ fromBlock, toBlock, ...filter }: LogFilter) {
      const range = { fromBlock: quantity(fromBlock), toBlock: quantity(toBlock) };
      const logs = await endpoint.read(z.array(RawLog), 'eth_getLogs', { ...filter, ...range });
      return bounded(logs, 'Ask for fewer blocks, or name topics.');
    },
    receipt: (hash: string) => endpoint.read(Receipt.nullable(), 'eth_getTransactionReceipt', hash),
    async dagStats() {
      const { currentTips, ghostdagParams, ...figures } = await endpoint.read(Dag, 'citrate_getDagStats');
      const params = Object.entries(ghostdagParams ?? {}).flatMap(([name, value]): [string, number][] =>
        /^\w{1,32}$/.test(name) && typeof value === 'number' ? [[name, value]] : [],
      );
      return {
        ...figures,
        tips: currentTips.flatMap((tip) => Hash.safeParse(tip).data ?? []).slice(0, TIPS_SHOWN),
        ghostdagParams: Object.fromEntries(params.slice(0, 32)),
      };
    },
  };
}
