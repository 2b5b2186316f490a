import type { Call, Fees, Step } from './intent.js';
import type { Message } from './message.js';

export interface Unsigned {
  /** What custody signs: a 32-byte hash for a secp256k1 key, and the message itself for an Ed25519 one. */
  message: Uint8Array;
  assemble(signature: { compact: Uint8Array; recovery: number }): { bytes: Uint8Array; hash: string };
}

/** The pure half of a driver, which custody relies on. */
export interface Codec {
  worstCaseFee(call: Call, fees: Fees): bigint;
  /** The lowest fees that replace all earlier attempts. It keeps the gas of `sameCall`, an attempt at this call. */
  outbid(earlier: readonly Fees[], sameCall?: Fees): Fees;
  /** As near to `market` as `budget` allows, and never below `floor`. */
  fit(call: Call, floor: Fees, market: Fees | undefined, budget: bigint): Fees;
  /** A call that uses up the nonce and moves nothing. */
  cancellation(call: Call, signer: string): Call;
  /** The same for two calls that do the same, whatever their gas and fees. Undefined for one that is harmless to repeat. */
  callHash(call: Call): string | undefined;
  encode(call: Call, fees: Fees, nonce: number): Unsigned;
  /** For a family whose accounts sign messages. What it assembles is the signature alone. */
  encodeMessage?(message: Message): Unsigned;
  /** Whether a call does what an approved step does, on terms that are no worse. */
  serves?(kind: string, step: Step, call: Call, signer: string): boolean;
}
