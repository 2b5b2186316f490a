import type { Hex } from 'viem';
import * as z from 'zod';
import type { Block } from '../../core/intent.js';

const hex = (pattern: RegExp) =>
  z
    .string()
    .regex(pattern)
    .transform((text) => text.toLowerCase() as Hex);

export const Quantity = hex(/^0x[0-9a-f]{1,64}$/i).transform(BigInt);
export const SmallQuantity = Quantity.transform(Number).refine(Number.isSafeInteger);
export const Data = hex(/^0x[0-9a-f]*$/i);
export const Hash = hex(/^0x[0-9a-f]{64}$/i);
const Address = hex(/^0x[0-9a-f]{40}$/i);

export const Header = z.object({
  number: SmallQuantity,
  hash: Hash,
  // Far enough off for any chain, and near enough to be a valid date.
  timestamp: SmallQuantity.refine((seconds) => seconds < 2 ** 40),
  baseFeePerGas: Quantity.nullish(),
  gasLimit: Quantity.nullish().catch(undefined),
  /** Present from Amsterdam on. */
  blockAccessListHash: z.string().nullish().catch(undefined),
});
export type Header = z.infer<typeof Header>;

export const Log = z.object({ address: Address, topics: z.array(Hash), data: Data });
export type Log = z.infer<typeof Log>;

export const Receipt = z.object({
  transactionHash: Hash,
  blockNumber: SmallQuantity.nullable(),
  blockHash: Hash.nullable(),
  status: Quantity.refine((status) => status <= 1n),
  gasUsed: Quantity,
  effectiveGasPrice: Quantity.nullish(),
  l1Fee: Quantity.nullish(),
  operatorFeeScalar: Quantity.nullish(),
  operatorFeeConstant: Quantity.nullish(),
  daFootprintGasScalar: Quantity.nullish(),
  contractAddress: Address.nullish(),
  logs: z.array(Log).nullish(),
});
export type Receipt = z.infer<typeof Receipt>;

const Authorization = z.object({
  chainId: Quantity,
  address: Address,
  nonce: Quantity,
  r: Quantity,
  s: Quantity,
  yParity: Quantity,
});

export const Transaction = z.object({
  hash: Hash,
  from: Address,
  to: Address.nullish(),
  nonce: Quantity.nullish(),
  value: Quantity.nullish(),
  input: Data.nullish(),
  gasPrice: Quantity.nullish(),
  authorizationList: z.array(Authorization).nullish().catch(undefined),
});
export type Transaction = z.infer<typeof Transaction>;

export const FullBlock = Header.extend({ transactions: z.array(Transaction) });

export const blockOf = ({ number, hash, timestamp }: Header): Block => ({ number, hash, timestamp });

export const quantity = (value: number | bigint | string): Hex => `0x${BigInt(value).toString(16)}`;
