import type { Intent, Operation } from '../../core/intent.js';
import type { Observation } from '../../core/outcomes.js';
import type { Coins } from './coins.js';
import type { Node } from './node.js';
import type { Message } from './wire.js';

interface MessageParts {
  owner: string;
  maxDeposit: string;
  /** A script's source, or a package's files as JSON. */
  attachment: string;
  /** What the account holds, and the fee of a plain send. */
  coins: Coins;
  sendFee: bigint;
}

/** How a kind of write that Waybill signs becomes a message. The tool that makes its operation has checked the fields. */
export interface SignedKind {
  build(operation: Operation, parts: MessageParts): { message: Message; does: string };
  /** Its fee cannot be raised later, as when the whole balance leaves. */
  fixedFee?: true;
}

/** A write that a person or a service carries out, and how to see that they have. */
export interface HandoverKind {
  describe(owner: string, session: string | undefined): string;
  findEffect(node: Node, intent: Intent, hash?: string): Promise<Omit<Observation, 'block'> | undefined>;
}

export type GnoKinds = ReadonlyMap<string, SignedKind | HandoverKind>;
