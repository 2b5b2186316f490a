import * as z from 'zod';
import { scrub } from '../../core/text.js';
import { type Coins, parseCoins } from './coins.js';
import { AbciError, Bytes, Integer, JsonExecution, ResponseBase } from './results.js';

const Height = Integer.transform(Number).refine((height) => Number.isSafeInteger(height) && height >= 0);
const Hash = Bytes.transform((bytes) => bytes.toString('hex'));
const Time = z
  .string()
  .refine((text) => Date.parse(text) >= 0)
  .transform((text) => new Date(text));
export const CoinList = z
  .string()
  .transform(parseCoins)
  .pipe(z.custom<Coins>((coins) => coins !== undefined));

export const Status = z.object({
  node_info: z.object({ network: z.string() }),
  sync_info: z.object({ latest_block_hash: Hash, latest_block_height: Height, latest_block_time: Time }),
});

const BaseAccount = z.object({ coins: CoinList, account_number: Integer, sequence: Height });
const Plain = z.object({ BaseAccount });
export const Account = z.union([
  Plain,
  z.object({ BaseVestingAccount: Plain }).transform((vesting) => vesting.BaseVestingAccount),
]);

export const Session = z.object({
  BaseSessionAccount: z.object({
    BaseAccount,
    expires_at: Height.default(0),
    spend_limit: z.string().optional(),
    spend_used: z.string().optional(),
    spend_period: Height.default(0),
    spend_reset: Height.default(0),
  }),
  allow_paths: z.array(z.string()).nullish(),
});

export const QueryAnswer = z.object({ response: z.object({ ResponseBase, Value: Bytes }) });
export const GasPrice = z.object({ price: z.string(), gas: Integer });
export const ConsensusParams = z.object({
  consensus_params: z.object({ Block: z.object({ MaxGas: Integer }) }),
});
export const MinedTransaction = z.object({ hash: Hash, height: Height, tx_result: JsonExecution, tx: Bytes });
export const Mempool = z.object({ total: Height, txs: z.array(Bytes).nullish() });
export const BroadcastAnswer = z.object({ error: AbciError, log: z.string().default(''), hash: Hash });

const GenesisTransaction = z.object({
  tx: z.object({ signatures: z.array(z.object({ signature: Bytes })).nullish() }),
  metadata: z.object({ timestamp: Integer }).nullish(),
});
export const Genesis = z.object({
  genesis: z.object({ app_state: z.object({ txs: z.array(GenesisTransaction).nullish() }) }),
});

export const FullBlock = z.object({
  block_meta: z.object({
    block_id: z.object({ hash: Hash }),
    header: z.object({ height: Height, time: Time }),
  }),
  block: z.object({ data: z.object({ txs: z.array(Bytes).nullish() }) }),
});

/** `inert` is the chain's word for parked. A live private realm has `pending` while its next version is parked. */
export const PackageStatus = z.object({
  status: z.enum(['live', 'inert', 'absent']),
  creator: z.string().optional(),
  pending: z.boolean().optional(),
  reason: z
    .string()
    .transform((text) => scrub(text))
    .optional(),
});
export type PackageStatus = z.infer<typeof PackageStatus>;
