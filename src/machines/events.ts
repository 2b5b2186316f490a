import * as z from 'zod';
import {
  Approval,
  BaseUnits,
  Block,
  Count,
  Digest,
  Fees,
  Intent,
  OperatorSignature,
  Outflow,
  Purpose,
  Raise,
  Time,
} from '../core/intent.js';
import { MessageOutcome, SellerReply } from '../core/message.js';
import { Inclusion, Observation, Reply } from '../core/outcomes.js';
import { Sent } from '../core/plan.js';
import { Result } from '../core/service.js';
import { Verdict } from '../policy/policy.js';

/** One signed transaction at a request's nonce. */
export const Attempt = z.strictObject({
  hash: z.string(),
  purpose: Purpose,
  fees: Fees,
  worstCaseFee: BaseUnits,
  /** The chain's height when it was signed. */
  height: Count,
  /** The signed bytes, sealed by the vault. */
  sealed: z.string(),
  /** Of the call that asked for this bump or cancel. */
  idempotencyKey: z.string().optional(),
});
export type Attempt = z.infer<typeof Attempt>;

export const Answer = z.strictObject({
  kind: z.enum(['granted', 'unknown']),
  hash: z.string().optional(),
  text: z.string().optional(),
});
export type Answer = z.infer<typeof Answer>;

export const event = <const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

export const Simulated = event('Simulated', { intent: Intent, digest: Digest, verdict: Verdict });
export type Simulated = z.infer<typeof Simulated>;

/** All that can happen to a request after its simulation. These are stored, so their shapes are a format. */
export const REQUEST_EVENTS = [
  event('OperatorAsked', { verdict: Verdict }),
  /** One operator's approval, of several that are needed. The last one is `Approved`, which repeats the others. */
  event('ApprovalAdded', { digest: Digest, signature: OperatorSignature }),
  /** `byHand` keeps the watcher from signing it. */
  event('Approved', { digest: Digest, approval: Approval, byHand: z.literal(true).optional() }),
  event('Rejected', { reason: z.string() }),
  event('Expired', {}),
  event('Cancelled', {}),
  /** The last checks before signing failed. With `mayHavePaid`, a transaction that the journal lacks may have made it. */
  event('Refused', {
    code: z.string(),
    message: z.string(),
    verdict: Verdict.optional(),
    mayHavePaid: z.literal(true).optional(),
  }),
  /** A person says that this outside transaction was the request's payment. */
  event('Matched', { hash: z.string(), block: Block, authorization: OperatorSignature.optional() }),
  /** A person says that these outside transactions were not its payment or, with `forget`, any request's. */
  event('Unmatched', {
    hashes: z.array(z.string()),
    forget: z.literal(true).optional(),
    authorization: OperatorSignature.optional(),
  }),
  /** `held` keeps it from being broadcast until `Released`. */
  event('Signed', {
    nonce: Count,
    attempt: Attempt,
    block: Block,
    verdict: Verdict,
    held: z.literal(true).optional(),
    /** What it is expected to use of its signer's allowance. */
    draws: BaseUnits.optional(),
    /** The router that policy trusted, where the request pays it or grants it an allowance. */
    router: z.string().optional(),
  }),
  event('Released', {}),
  /** The node has simulated its first signature. `transfers` are those that the intent does not list. */
  event('Tried', { transfers: z.array(Outflow) }),
  /** That simulation failed, or showed what policy refuses, so it is to be cancelled. A `quoted` message is outside text. */
  event('TrialFailed', { code: z.string(), message: z.string(), quoted: z.literal(true).optional() }),
  event('Broadcast', { hash: z.string(), reply: Reply }),
  event('Dropped', { hash: z.string() }),
  event('CeilingProposed', { raise: Raise, verdict: Verdict }),
  event('CeilingApproved', { digest: Digest, approval: Approval }),
  event('CeilingRejected', { reason: z.string() }),
  event('Resigned', { attempt: Attempt }),
  event('Abandoned', { authorization: OperatorSignature.optional() }),
  /** The nonce is used, in a block that is not yet deep enough to say more. */
  event('Included', { inclusion: Inclusion }),
  event('Confirmed', { inclusion: Inclusion }),
  event('Finalized', { inclusion: Inclusion }),
  event('Reorged', {}),
  event('ChainReset', {}),
  /** The request is about to go to a service, a person or another wallet. Its outcome is awaited until `until`. */
  event('HandedOver', { until: Time }),
  /** The service took it, or its answer was lost. */
  event('Answered', { answer: Answer }),
  /** The service will refuse again before `retryAt`. */
  event('Declined', { code: z.string(), message: z.string(), retryAt: Time.optional() }),
  /** The service has queued the call. It is polled with `ticket` until `until`. */
  event('Accepted', { ticket: Result, until: Time }),
  /** The service has done it. `sealed` holds the fields of the result that are for its caller alone. */
  event('Completed', { result: Result, sealed: z.string().optional() }),
  event('Witnessed', { sighting: Observation }),
  event('Lapsed', {}),
  /** All that is now known of the transactions that another wallet sent for a plan. */
  event('Tracked', { sent: z.array(Sent) }),
  /** The step that would undo the preparations cannot be signed. */
  event('CleanupDropped', { code: z.string(), message: z.string() }),
  /**
   * A message is signed. `sealed` is the signature, and `envelope` what a purchase sends with it, also sealed.
   * `nonce` is the one-time nonce of an authorization or a Permit2 transfer.
   */
  event('MessageSigned', {
    sealed: z.string(),
    envelope: z.string().optional(),
    nonce: z.string().optional(),
    validBefore: Count.optional(),
    block: Block,
    verdict: Verdict,
  }),
  /** A purchase's payment is about to go to the seller, whose answer is awaited until `until`. */
  event('PaymentSent', { until: Time }),
  event('SellerReplied', { reply: SellerReply }),
  /** A final block shows how a signed message has ended. */
  event('MessageEnded', { outcome: MessageOutcome, sighting: Observation }),
  /** Every step has ended, and none is due. */
  event('Concluded', {}),
  /** The requests that pay a payout's next rows, in their order. */
  event('RowsOpened', { requestIds: z.array(z.string()) }),
  /** Every row is paid, in blocks that are not all final. */
  event('RowsConfirmed', {}),
  /** No row of a payout can change any more. `unknown` counts those that may have been paid. */
  event('RowsEnded', { paid: Count, unknown: Count }),
  /** The act that a change proposed is in the journal. */
  event('Applied', {}),
] as const;

export type RequestEvent = z.infer<(typeof REQUEST_EVENTS)[number]>;

export type FirstSignature = Extract<RequestEvent, { type: 'Signed' | 'MessageSigned' }>;

/** From this event on, a request counts against limits. */
export const isFirstSignature = (event: { type: string }): event is FirstSignature =>
  event.type === 'Signed' || event.type === 'MessageSigned';
