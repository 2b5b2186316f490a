import { z } from 'zod';
import { invariant } from './errors.js';
import { BaseUnits, Block, type Call, Count, Hex32, type Intent, type Operation } from './intent.js';
import type { Observation } from './outcomes.js';

// A message is what an account signs off chain: text, or EIP-712 typed data.

/** No purchase's authorization lives longer, whatever the seller asks. */
export const LONGEST_AUTHORIZATION_SECONDS = 300;

/** It holds only what is hashed, and `types` includes the domain's. Numbers are decimal strings. */
export type TypedData = {
  domain: Call;
  types: Record<string, { name: string; type: string }[]>;
  primaryType: string;
  message: Call;
};

/** The `call` of a request that signs a message. One that `hasBlanks` is completed as it is signed. */
export type Message = { text?: string; typedData?: TypedData; hasBlanks?: true };

/** The digest fixes the shape, and its kind has checked it. */
export const messageIn = ({ call }: Pick<Intent, 'call'>): Message => call as Message;

/** The contract that takes a typed message, and keeps its nonces. */
export const contractOf = ({ typedData }: Message): string => String(typedData?.domain.verifyingContract);

/** What goes stale while an operator decides: an authorization's nonce and expiry, or the end of a sign-in's text. */
export interface Blanks {
  nonce?: string;
  /** In seconds. */
  validBefore?: number;
  ending?: string;
}

export function completed(message: Message, { nonce, validBefore, ending = '' }: Blanks): Message {
  const { text, typedData, hasBlanks } = message;
  if (!hasBlanks) return message;
  if (!typedData) return { text: `${text}${ending}` };
  invariant(nonce && validBefore, 'an authorization has a nonce and an expiry');
  const fields = { ...typedData.message, nonce, validBefore: `${validBefore}` };
  return { typedData: { ...typedData, message: fields } };
}

/** A chain that makes blocks on demand may have an old head, and then the clock is nearer to its next block's time. */
export const chainSeconds = (head: Block, nowMs: number): number =>
  Math.max(head.timestamp, Math.floor(nowMs / 1000));

/** The seller of a purchase. Policy and spending know this one kind by name, since their rules for it are stored. */
export const originOf = ({ type, origin }: Operation): string | undefined =>
  type === 'purchase' ? origin : undefined;

/** How a signed message that can move funds has ended. `unknown`: its nonce is spent, and nothing shows on what. */
export const MessageOutcome = z.enum(['used', 'cancelled', 'expired', 'unknown']);
export type MessageOutcome = z.infer<typeof MessageOutcome>;

/** What to ask a chain about a signed message. */
export interface MessageQuery {
  message: Message;
  signer: string;
  /** The head when it was signed. */
  since: Block;
  /** A transaction that may have used it, by anybody's word. */
  hint?: string;
  /** The highest block that has its confirmations. */
  confirmedHeight: number;
  finalHeight: number | undefined;
}

/** It stands once `block` is final. */
export interface MessageFinding extends Observation {
  outcome: MessageOutcome;
}

/** An EIP-3009 authorization of an account's that somebody has submitted. */
export const UsedAuthorization = z.strictObject({
  nonce: z.string(),
  hash: z.string(),
  block: Block,
  to: z.string(),
  amountBaseUnits: BaseUnits,
});
export type UsedAuthorization = z.infer<typeof UsedAuthorization>;

/** How one sending of a purchase's payment ended. With no `status`, no response came. */
export const SellerReply = z.strictObject({
  status: Count.optional(),
  bytes: Count.optional(),
  /** Of the body, which is kept outside the journal. */
  sha256: Hex32.optional(),
  /** The transaction that the seller's receipt names. It proves nothing. */
  receipt: z.string().optional(),
  failure: z.string().optional(),
  /** The connection failed before anything was sent. */
  unsent: z.literal(true).optional(),
});
export type SellerReply = z.infer<typeof SellerReply>;

/** 302 and 303 say where the result is. The other redirects ask for the request again, which is no delivery. */
export const isSuccess = (status = 0): boolean =>
  (status >= 200 && status < 300) || status === 302 || status === 303;
