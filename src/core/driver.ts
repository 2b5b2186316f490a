import type { ChainView, Counts } from './chain-view.js';
import type { Moment } from './clock.js';
import type { Codec } from './codec.js';
import type { Block, Call, Concern, Fees, Inflow, Intent, Operation, Outflow, Step } from './intent.js';
import type { Details, Reply } from './outcomes.js';

/** What a node must show to be on a lane's chain. Empty for a lane that has not begun. */
export interface KnownHistory {
  genesis?: string;
  /** The last block in which one of the lane's requests became final. */
  lastFinal?: Block;
  /** The node that the lane's latest request chose. */
  route?: string;
}

/** Without `finalDepth`, the node says which block is final. */
export interface Depths {
  confirmations: number;
  finalDepth?: number;
}

/** A token that the configuration or our own table names. Only the table knows decimals. */
export interface NamedToken {
  name: string;
  /** Checksummed. */
  address: string;
  decimals?: number;
}

export interface ChainInfo {
  /** CAIP-2. */
  id: string;
  /** Which of an account's addresses signs here. */
  family: string;
  /** Only keys that are bound to this chain sign on it, and not a wallet's. */
  boundKeysOnly?: boolean;
  name: string;
  native: { symbol: string; decimals: number };
  tokens?: readonly NamedToken[];
  operationTypes: readonly string[];
  /** How far past the account's count a node will take a nonce. */
  sendWindow: number;
  /** How many broadcasts may be in flight at once. One, unless nodes queue nonces that arrive out of order. */
  sendsAtOnce: number;
  bumpAfterBlocks: number;
  blocksOnDemand: boolean;
  /** How often the node is polled while a caller waits. */
  pollMs: number;
}

/** What a chain and its assets are called. */
export type ChainNames = Pick<ChainInfo, 'id' | 'name' | 'native' | 'tokens'>;

/** An account as one block shows it. */
export interface Reading {
  block: Block;
  /** When the node was asked for that block. */
  observedAt: Moment;
  genesis: string | undefined;
  counts: Counts;
  /** Base units by asset, for each asset that leaves. */
  balances: Readonly<Record<string, bigint>>;
}

export interface Simulation extends Reading {
  call: Call;
  fees: Fees;
  transfers: Outflow[];
  inflows?: Inflow[];
  /** For a write that takes several transactions. */
  steps?: (Omit<Step, 'ceiling'> & { fees: Fees })[];
  completeness: Intent['completeness'];
  warnings: string[];
  concerns?: Concern[];
  /** For a call that nodes simulate only once it is signed: the fees of its trial. */
  trialFees?: Fees;
  /** The summary, less its sentence on the fee. */
  description: string;
  /** The fee cannot be raised later, as when the whole balance leaves. */
  fixedFee?: boolean;
  /** Running it again as it will be signed could show nothing more, so it can be signed on this reading. */
  isSignable?: boolean;
  details?: Details;
}

export interface Revalidation extends Reading {
  /** The lowest worst case at which the transaction could be mined now. */
  minimumFee: bigint;
  /** Present if it needs more gas than it did, and so other fees than its intent has. */
  raisedFees?: Fees;
  /** For a signer that may spend only so much: what the chain says is left, and what this transaction would use. */
  allowance?: { remaining: bigint; draws: bigint };
  /** It runs code that can take whatever the signer has allowed by the time it is mined. */
  runsCode?: boolean;
}

/** A step as it can be signed now. Its call may have been built afresh. */
export interface StepPlan extends Revalidation, Pick<Simulation, 'call' | 'fees' | 'warnings'> {}

export interface StepOrder {
  index: number;
  feeBudget: bigint;
  /** The block of the step before it, which the node must have reached. */
  after?: Block;
}

export interface SimulationOptions {
  history: KnownHistory;
  /** Whether a recipient may be paid even if it is a contract. */
  isListed?(address: string): boolean;
  /** If the home has no operator, whatever would need one is refused. */
  hasOperator?: boolean;
  /** The assets that policy bounds. A simulation watches their balances, whatever the logs say. */
  listedAssets?: readonly string[];
  /** For a simulation: assets whose allowance belongs to a series in progress, and will be gone after it. */
  preparedAssets?: readonly string[];
  /** For a simulation: the signer's, if it is a bound key. */
  publicKey?: string;
  /** For a simulation: content too large for the operation, which holds its hash. */
  attachment?: string;
}

/** The arguments of `ChainDriver.simulate`. */
export type ToSimulate = {
  signer: string;
  operation: Operation;
  options: SimulationOptions;
  feeBudget?: bigint;
};

/** The result of simulating a signed transaction, which is not broadcast. */
export type Trial =
  | { failure: { code: string; message: string; quoted?: true } }
  /** `transfers` are those that its intent does not list. The fees are for the gas that it used. */
  | { transfers: Outflow[]; floor: Fees; market: Fees };

/** What to read in a `quickCheck`. Each costs one call. */
export interface Questions {
  height?: boolean;
  finalHeight?: boolean;
  minedBy?: string;
  hashAt?: number;
}

export interface QuickCheck {
  height?: number;
  finalHeight?: number;
  mined?: number;
  hash?: string;
}

/** Errors that are about the node. Any other error from a driver is about the request. */
export const NODE_TROUBLE = [
  'chain_unreachable',
  'chain_id_mismatch',
  'history_mismatch',
  'stale_block',
  'invalid_config',
  'url_forbidden',
] as const;

/**
 * All that the engine knows of a chain. A call that reaches a node throws `history_mismatch` if every node
 * shows another history, with `reset: true` if it is the first block that differs.
 */
export interface ChainDriver {
  readonly info: ChainInfo;
  readonly codec: Codec;
  /** Checks and normalises an operation without contacting a node. */
  normalise(operation: Operation): Operation;
  /** Fees stay within `feeBudget` if the chain can take them there. */
  simulate(
    signer: string,
    operation: Operation,
    options: SimulationOptions,
    feeBudget?: bigint,
  ): Promise<Simulation>;
  revalidate(intent: Intent, options: SimulationOptions): Promise<Revalidation>;
  /** Revalidation for a write with steps: it checks that this step, and those after it, would still succeed. */
  planStep?(intent: Intent, order: StepOrder, options: SimulationOptions): Promise<StepPlan>;
  /** `read` may be run again on another node, so it must have no effects. */
  observe<T>(history: KnownHistory, read: (view: ChainView) => Promise<T>): Promise<T>;
  /** One request to the last node used, without checking its chain again. So it only tells when to `observe`. */
  quickCheck?(questions: Questions): Promise<QuickCheck | undefined>;
  /** For an intent with `trialFees`, once its nonce is the next. */
  trial?(
    history: KnownHistory,
    request: { intent: Intent; ceiling: string },
    bytes: Uint8Array,
  ): Promise<Trial>;
  /** Never throws: a failure is a reply. */
  send(
    history: KnownHistory,
    transaction: { bytes: Uint8Array; hash: string; signer: string },
  ): Promise<Reply>;
  close(): void;
}
