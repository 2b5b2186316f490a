import * as z from 'zod';
import { BaseUnits, Block, Count } from './intent.js';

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

/** The effect of a handover, as it was seen on chain. */
export const Observation = z.strictObject({
  block: Block,
  hash: z.string().optional(),
  details: Details.optional(),
});
export type Observation = z.infer<typeof Observation>;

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
   * `unknown`: it ran to its end, and the node shows neither that the token did what was asked nor that it did not.
   * `void`: the signer lost its authority first, so there is no such transaction and never will be.
   */
  outcome: z.enum(['succeeded', 'reverted', 'ineffective', 'unknown', 'foreign', 'void']),
  /** For `ineffective`: the state around the block shows it. Format 1 also went by a missing log. */
  proven: z.literal(true).optional(),
  /** Why it did not succeed, where the chain says more than that it reverted. */
  failure: z.strictObject({ code: z.string(), message: z.string() }).optional(),
  depositPaid: BaseUnits.optional(),
  /** Absent where the call itself says it all, as in a payment of the native coin. */
  moved: z.array(Movement).optional(),
  details: Details.optional(),
  feePaid: BaseUnits.optional(),
  /** It is none of our attempts, but makes the same call at that nonce: a fee bump lost in a restore, or made elsewhere. */
  twin: z.literal(true).optional(),
  /** The attempt of which this twin is another encoding. */
  twinOf: z.string().optional(),
});
export type Inclusion = z.infer<typeof Inclusion>;

export const isOurs = ({ outcome }: Inclusion): boolean => outcome !== 'foreign' && outcome !== 'void';

/** It is mined, and may or may not have paid. */
export const isInDoubt = (inclusion: Inclusion | undefined): boolean =>
  inclusion?.outcome === 'unknown' || (inclusion?.outcome === 'ineffective' && !inclusion.proven);

/** A transaction that used one of an account's nonces, and that the journal has no request for. */
export const OutsideTransaction = z.strictObject({
  nonce: Count,
  hash: z.string(),
  block: Block,
  /** The account that it acted for, where that is not its signer. */
  payer: z.string().optional(),
  /** The address or contract that it called. */
  to: z.string().optional(),
  /** The codec's `callHash`. Absent if it failed. */
  callHash: z.string().optional(),
  transfers: z.array(
    z.strictObject({ from: z.string(), to: z.string(), asset: z.string(), amountBaseUnits: BaseUnits }),
  ),
});
export type OutsideTransaction = z.infer<typeof OutsideTransaction>;
