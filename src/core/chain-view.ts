import type { Block, Call, Fees, Intent, Outflow } from './intent.js';
import type { MessageFinding, MessageQuery, UsedAuthorization } from './message.js';
import type { Inclusion, Observation, OutsideTransaction } from './outcomes.js';

/** Every node keeps the state and receipts of this many blocks, so a failure to read those is transient. */
export const RECENT_BLOCKS = 128;

/** What a transaction should do. Its receipt is compared with this. */
export type ExpectedEffects = Pick<Intent, 'lane' | 'operation' | 'call' | 'outflows' | 'inflows'>;

/** How many of an address's nonces are used: in the pinned block, and with the node's pool. */
export interface Counts {
  mined: number;
  pending: number;
  /** The node's pool is stuck and will mine nothing. The transaction with the next nonce must be replaced. */
  jammed?: boolean;
  /** Why the signer's authority has ended, if it has. No further nonce of its will be used. */
  closed?: Inclusion['failure'];
}

/** `unknown` when the nodes have not reached that height, `disputed` when they disagree on it. */
export type BlockStatus = 'canonical' | 'orphaned' | 'unknown' | 'disputed';

export interface MinedTransaction extends Inclusion {
  signer: string;
  /** Absent on a chain whose transactions do not contain their nonce. */
  nonce?: number;
  /** What it moves if it succeeds. */
  transfers: Pick<Outflow, 'to' | 'asset' | 'amountBaseUnits'>[];
}

/** One node at one head. Any read may throw `chain_unreachable`. */
export interface ChainView {
  head: Block;
  genesis: string | undefined;
  counts(signer: string): Promise<Counts>;
  /** If an asset has several names, the result has the one that outflows use. */
  balance(
    address: string,
    asset: string,
  ): Promise<{ baseUnits: bigint; decimals: number; asset?: string; assetName?: string }>;
  /** For a chain with tokens. */
  decimals?(asset: string): Promise<number>;
  /** Undefined when the node does not say. */
  finalHeight(): Promise<number | undefined>;
  /** A cancel has no `expected`. `block`, if known to hold it, lets a node with a pruned index find it. */
  inclusion(hash: string, expected?: ExpectedEffects, block?: Block): Promise<Inclusion | undefined>;
  /** If `block` is given, undefined means that it is not in that block, and a node that cannot tell throws. */
  transaction(hash: string, expected?: ExpectedEffects, block?: Block): Promise<MinedTransaction | undefined>;
  /** Fewer than the chain's `sendWindow`, if nodes keep fewer of this signer's transactions. */
  sendWindow?(signer: string): Promise<number | undefined>;
  /** Whether the node has the transaction, mined or not. */
  holds(hash: string): Promise<boolean>;
  /** Finds the transaction that used a nonce, perhaps only after several calls. `unused` proves that none did. */
  userOfNonce(
    signer: string,
    nonce: number,
    since: Block,
  ): Promise<{ hash: string; block: Block } | 'unused' | undefined>;
  /**
   * What used each of these nonces, less those that the node no longer shows. Where it has no old state, the
   * latest `blocks` are read through. A fault in reading a recent one throws.
   */
  transactionsAt(signer: string, nonces: readonly number[], blocks: number): Promise<OutsideTransaction[]>;
  /** Whether a transaction is the signer's, and makes exactly this call. */
  makes(hash: string, signer: string, call: Call, block?: Block): Promise<boolean>;
  /** Whether it also offers exactly these fees. For a chain on which anyone can encode a transaction afresh. */
  carries?(hash: string, signer: string, call: Call, fees: Fees): Promise<boolean>;
  /** Whether a block is canonical. If nodes disagree, those that also have the block `witness` decide. */
  blockStatus(block: Block, witness: Block): Promise<BlockStatus>;
  /** What the call needs now, gas included. `fees` are those of the latest attempt. */
  marketFees(call: Call, fees: Fees, signer: string): Promise<Fees>;
  /** Looks for the effect of a handover. `hash` is the transaction that a service said it had sent. */
  findEffect?(intent: Intent, hash: string | undefined): Promise<Observation | undefined>;
  /** What has become of a signed message that can move funds. Undefined while it may still be used. */
  messageOutcome?(query: MessageQuery): Promise<MessageFinding | undefined>;
  /** The signer's authorizations of a token that were used since a time, less the known ones. */
  usedAuthorizations?(
    query: { signer: string; asset: string; sinceMs: number },
    unknownAmong: (nonces: string[]) => Promise<string[]>,
  ): Promise<{ used: UsedAuthorization[]; isComplete: boolean }>;
}
