import * as z from 'zod';
import type { Moment } from './clock.js';
import {
  BaseUnits,
  Block,
  type Call,
  type Fees,
  type Inflow,
  type Intent,
  type Operation,
  type Outflow,
  type Step,
} from './intent.js';

/** What a node's answer to a send suggests. None of them ends a request. */
const ReplyKind = z.enum([
  'accepted',
  'known',
  'nonce_used',
  'rival',
  'underpriced',
  'unfunded',
  'refused',
  'unknown',
]);
export const Reply = z.strictObject({ kind: ReplyKind, text: z.string().optional() });
export type Reply = z.infer<typeof Reply>;

export const isAcknowledged = (reply: Reply | undefined): boolean =>
  reply?.kind === 'accepted' || reply?.kind === 'known';

/** What a chain reports beyond the common fields. It is outside text, and bounded. */
export const Details = z.record(z.string(), z.string());
export type Details = z.infer<typeof Details>;

/** The effect of an errand, as it was seen on chain. */
export const Sighting = z.strictObject({
  block: Block,
  hash: z.string().optional(),
  details: Details.optional(),
});
export type Sighting = z.infer<typeof Sighting>;

/** What a mined transaction moved to or from its signer, or the allowance that it left in place. */
export const Movement = z.strictObject({
  kind: z.enum(['transfer', 'allowance']),
  /** Absent for a coin whose arrival only the balance shows. */
  from: z.string().optional(),
  to: z.string(),
  asset: z.string(),
  amountBaseUnits: BaseUnits,
});
export type Movement = z.infer<typeof Movement>;

/** The transaction that used a nonce. It is `foreign` when it did something other than the request. */
export const Inclusion = z.strictObject({
  hash: z.string(),
  block: Block,
  /**
   * `ineffective`: it ran to its end, and the token that it called did not do what was asked.
   * `void`: the signer lost its authority first, so there is no such transaction and never will be.
   */
  outcome: z.enum(['succeeded', 'reverted', 'ineffective', 'foreign', 'void']),
  /** Why it did not succeed, where the chain says more than that it reverted. */
  failure: z.strictObject({ code: z.string(), message: z.string() }).optional(),
  depositPaid: BaseUnits.optional(),
  /** Absent where the call itself says it all, as in a payment of the native coin. */
  moved: z.array(Movement).optional(),
  details: Details.optional(),
  feePaid: BaseUnits.optional(),
  /** None of the attempts, yet the very call at the same nonce: a bump that a restore lost, or one made elsewhere. */
  twin: z.literal(true).optional(),
  /** The attempt of which this twin is another encoding. */
  twinOf: z.string().optional(),
});
export type Inclusion = z.infer<typeof Inclusion>;

export const isOurs = ({ outcome }: Inclusion): boolean => outcome !== 'foreign' && outcome !== 'void';

/** What a transaction was meant to do, against which its receipt is read. */
export type Meant = Pick<Intent, 'lane' | 'operation' | 'call' | 'outflows' | 'inflows'>;

/** What a node must show to be on a lane's chain. Empty for a lane that has not begun. */
export interface History {
  genesis?: string;
  /** The last block in which one of the lane's requests became final. */
  checkpoint?: Block;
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
  /** How many sends may await their replies together. One, unless a node keeps a nonce that comes early. */
  sendsAtOnce: number;
  bumpAfterBlocks: number;
  pollMs: number;
}

/** How many of an address's nonces are used: in the pinned block, and with the node's pool. */
export interface Counts {
  mined: number;
  pending: number;
  /** The pool holds transactions and will mine none of them. One whose turn has come needs replacing. */
  jammed?: boolean;
  /** Why the signer's authority has ended, if it has. No further nonce of its will be used. */
  closed?: Inclusion['failure'];
}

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
  /** The summary, less its sentence on the fee. */
  description: string;
  /** The fee cannot be raised later, as when the whole balance leaves. */
  fixedFee?: boolean;
  details?: Details;
}

export interface Revalidation extends Reading {
  /** The lowest worst case at which the transaction could be mined now. */
  minimumFee: bigint;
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

export interface Setting {
  history: History;
  /** Contracts among them may receive coins. */
  listedRecipients: readonly string[];
  /** The assets that policy bounds. A simulation watches their balances, whatever the logs say. */
  listedAssets?: readonly string[];
  /** For a simulation: assets whose allowance is that of a swap under way, and will be gone after it. */
  preparedAssets?: readonly string[];
  /** For a simulation: the signer's, if it is a bound key. */
  publicKey?: string;
  /** For a simulation: content too large for the operation, which holds its hash. */
  attachment?: string;
}

export interface Unsigned {
  /** What custody signs: a 32-byte hash for a secp256k1 key, and the message itself for an Ed25519 one. */
  message: Uint8Array;
  assemble(signature: { compact: Uint8Array; recovery: number }): { bytes: Uint8Array; hash: string };
}

/** The pure half of a driver, which custody relies on. */
export interface Codec {
  worstCaseFee(call: Call, fees: Fees): bigint;
  /** The least that a node takes in place of all of these. */
  outbid(earlier: readonly Fees[]): Fees;
  /** As near to `market` as `budget` allows, and never below `floor`. */
  fit(call: Call, floor: Fees, market: Fees | undefined, budget: bigint): Fees;
  /** A call that uses up the nonce and moves nothing. */
  cancellation(call: Call, signer: string): Call;
  encode(call: Call, fees: Fees, nonce: number): Unsigned;
  /** Whether a call does what an approved step does, on terms that are no worse. */
  serves?(step: Step, call: Call, signer: string): boolean;
}

/** `unknown` when the nodes have not reached that height, `disputed` when they disagree on it. */
export type Standing = 'canonical' | 'orphaned' | 'unknown' | 'disputed';

export interface MinedTransaction extends Inclusion {
  signer: string;
  /** Where a transaction shows it. */
  nonce?: number;
  /** What it moves if it succeeds. */
  transfers: Pick<Outflow, 'to' | 'asset' | 'amountBaseUnits'>[];
}

/** One node at one head. Any read may throw `chain_unreachable`. */
export interface ChainView {
  head: Block;
  genesis: string | undefined;
  counts(signer: string): Promise<Counts>;
  /** Where an asset has several spellings, the answer has the one that outflows use. */
  balance(
    address: string,
    asset: string,
  ): Promise<{ baseUnits: bigint; decimals: number; asset?: string; assetName?: string }>;
  /** For a chain with tokens. */
  decimals?(asset: string): Promise<number>;
  /** Undefined when the node does not say. */
  finalHeight(): Promise<number | undefined>;
  /** A cancel is given no `meant`. */
  inclusion(hash: string, meant?: Meant): Promise<Inclusion | undefined>;
  transaction(hash: string, meant?: Meant): Promise<MinedTransaction | undefined>;
  /** Whether the node has the transaction, mined or not. */
  holds(hash: string): Promise<boolean>;
  /** Finds the transaction that used a nonce. It may need several calls to get there. */
  userOfNonce(
    signer: string,
    nonce: number,
    since: Block,
  ): Promise<{ hash: string; block: Block } | undefined>;
  /** Whether a transaction is the signer's, and makes exactly this call. */
  makes(hash: string, signer: string, call: Call): Promise<boolean>;
  /** Whether it also offers exactly these fees. For a chain on which anyone can encode a transaction afresh. */
  carries?(hash: string, signer: string, call: Call, fees: Fees): Promise<boolean>;
  /** Whether a block is on the chain on which `witness` was seen. */
  standing(block: Block, witness: Block): Promise<Standing>;
  marketFees(call: Call, fees: Fees): Promise<Fees>;
  /** Looks for the effect of an errand. `hash` is the transaction that a service said it had sent. */
  witness?(intent: Intent, hash: string | undefined): Promise<Sighting | undefined>;
}

/** Errors that speak of the node. Any other from a driver is a verdict on the request. */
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
  /** Checks and respells an operation without contacting a node. */
  normalise(operation: Operation): Operation;
  /** Fees stay within `feeBudget` if the chain can take them there. */
  simulate(signer: string, operation: Operation, setting: Setting, feeBudget?: bigint): Promise<Simulation>;
  revalidate(intent: Intent, setting: Setting): Promise<Revalidation>;
  /** Revalidation for a write with steps: it checks that this step, and those after it, would still succeed. */
  planStep?(intent: Intent, order: StepOrder, setting: Setting): Promise<StepPlan>;
  /** `read` may be run again on another node, so it must have no effects. */
  observe<T>(history: History, read: (view: ChainView) => Promise<T>): Promise<T>;
  /** Never throws: a failure is a reply. */
  send(history: History, transaction: { bytes: Uint8Array; hash: string }): Promise<Reply>;
  close(): void;
}
