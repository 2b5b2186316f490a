import { ageMs, type Clock } from '../core/clock.js';
import type { Codec, Reading } from '../core/driver.js';
import { verifySignature } from '../core/ed25519.js';
import { WaybillError } from '../core/errors.js';
import { assertFreshBlock, MAX_READING_AGE_MS, stalled } from '../core/freshness.js';
import {
  type Approval,
  type Approver,
  type Call,
  type Fees,
  feeOf,
  type Intent,
  intentDigest,
  type Purpose,
  type Raise,
  raiseDigest,
} from '../core/intent.js';

/** What has been approved for a request, and what has been done with it. */
export interface Mandate {
  intent: Intent;
  digest: string;
  approver: Approver;
  approval?: Approval;
  raised?: { raise: Raise; approval: Approval };
  /** Set once it has been signed. */
  nonce?: number;
}

/** An order names no recipient or amount: custody takes those from the approved intent. */
export type Order =
  | { purpose: 'original'; fees: Fees; nonce: number; reading: Pick<Reading, 'block' | 'observedAt'> }
  | { purpose: Exclude<Purpose, 'original'>; fees: Fees };

function check(condition: unknown, fault: string): asserts condition {
  if (condition) return;
  throw new WaybillError('approval_invalid', {
    message: `Custody will not sign: ${fault}.`,
    hint: 'Nothing was signed. Run `waybill journal verify`.',
  });
}

const isAuthentic = (approval: Approval, digest: string): boolean =>
  approval.by === 'caller' || verifySignature(approval.publicKey, digest, approval.signature);

function ceilingOf({ intent, digest, raised, approval }: Mandate): bigint {
  if (!raised) return BigInt(feeOf(intent).amountBaseUnits);
  const sufficient = approval?.by === 'caller' || raised.approval.by === 'operator';
  const authentic =
    raised.raise.intentDigest === digest && isAuthentic(raised.approval, raiseDigest(raised.raise));
  check(sufficient && authentic, 'the higher ceiling was not approved');
  return BigInt(raised.raise.ceiling);
}

/** Checks an order against its mandate, trusting none of the engine's conclusions. Returns what to sign. */
export function authorise(
  mandate: Mandate,
  order: Order,
  codec: Codec,
  clock: Clock,
): { call: Call; nonce: number } {
  const { intent, digest, approval } = mandate;
  check(intentDigest(intent) === digest, 'the intent is not the one that was digested');
  check(approval && isAuthentic(approval, digest), 'there is no authentic approval');
  const call = order.purpose === 'cancel' ? codec.cancellation(intent.call, intent.lane.signer) : intent.call;
  check(codec.worstCaseFee(call, order.fees) <= ceilingOf(mandate), 'the fee is above the approved ceiling');
  if (order.purpose !== 'original') {
    check(mandate.nonce !== undefined, 'there is no attempt to replace');
    return { call, nonce: mandate.nonce };
  }
  check(mandate.nonce === undefined, 'it already has a nonce');
  check(mandate.approver === 'caller' || approval.by === 'operator', 'it needs an operator');
  if (ageMs(clock, order.reading.observedAt) > MAX_READING_AGE_MS) throw stalled();
  assertFreshBlock(intent.chain, order.reading.block, clock.now());
  check(clock.now() < Date.parse(intent.expiresAt), 'the approval has expired');
  return { call, nonce: order.nonce };
}
