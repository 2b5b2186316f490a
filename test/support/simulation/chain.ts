import type { Clock } from '../../../src/core/clock.js';
import type { ChainDriver } from '../../../src/core/driver.js';
import type { Operation } from '../../../src/core/intent.js';
import type { Secret } from '../../../src/custody/secret.js';
import type { Context } from '../../../src/tools/tool.js';
import type { EvmBlocks } from './evm-blocks.js';
import type { Market } from './market.js';

export const BLOCK_MS = 3000;

/** How many blocks a reorg can still remove. */
export const UNFINAL_BLOCKS = 4;

/** A transaction of the account, as the chain itself decoded it. Amounts are in base units. */
export interface Transaction {
  hash: string;
  nonce: number;
  to: string;
  amount: bigint;
  worstCaseFee: bigint;
  /** Each spelling of its signed bytes, or of a part of them, that must never be shown. */
  secrets: string[];
}

export interface Mined extends Transaction {
  /** The hash that it was signed under, if someone has encoded it afresh. */
  twinOf?: string;
  succeeded: boolean;
  feePaid: bigint;
  blockHash: string;
  timeMs: number;
  final: boolean;
}

/**
 * All that the world knows of a chain family. The chain tells the world's audit of each transaction that leaves
 * a process (`sending`) and of each payment that it simulates for one with success (`simulated`).
 */
export interface SimulatedChain {
  id: string;
  decimals: number;
  account: { secret: Secret; address: string };
  /** Keys and credentials that must never be shown. */
  secrets: string[];
  /** What a payment's fee ceiling is while fees are normal. */
  usualCeiling: bigint;
  recipient(index: number): string;
  /** For a family that the wallet's own tools do not serve. `simulate` gives the request's view. */
  own?: {
    addAccount(context: Context, about: object): Promise<{ accountId: string }>;
    operation(to: string, amount: string): Operation;
    simulate(context: Context, input: object): Promise<object>;
  };
  /** For a family with swaps: its market, and the policy's bounds on the tokens there. */
  market?: Market;
  tokens?: object;
  soldPerDay?: bigint;
  /** For a family with signed messages, which others submit. */
  blocks?: EvmBlocks;
  /** The real driver, over this chain's nodes. */
  driver(process: { clock: Clock }): ChainDriver;
  /** The account's transactions on the canonical chain, by nonce. */
  mined(): Mined[];

  mine(): void;
  /** Replaces the last blocks. Their transactions go back to the pool, or are lost. */
  reorg(depth: number, lost: boolean): void;
  forgetPool(): void;
  /** Offers a miner any transaction that was ever seen, even one that has been replaced since. */
  resurrect(): void;
  /** Someone else signs with the account's key. */
  stranger(how: { outbids: boolean; drains: boolean }): void;
  refusePayments(recipient: string, ms: number): void;
  raiseFees(percent: number, ms: number): void;
  /** Blocks leave the account's transactions out. */
  congest(ms: number): void;
  /** For a family with logs: receipts come without them. */
  hideLogs?(where: string, ms: number): void;
  /** `lie` picks among the family's own, modulo their number. */
  lie(how: { node: number; lie: number; percent: number; ms: number }): void;
  /** Ends every fault and keeps the account funded. */
  calm(): void;
}
