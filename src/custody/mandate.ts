import { isAuthentic, signaturesOf } from '../core/approval.js';
import { ageMs, type Clock } from '../core/clock.js';
import type { Codec } from '../core/codec.js';
import type { Reading } from '../core/driver.js';
import { WaybillError } from '../core/errors.js';
import { assertFreshBlock, MAX_READING_AGE_MS, stalled, type Timed } from '../core/freshness.js';
import {
  type Approval,
  type Approver,
  type Call,
  type Fees,
  feeOf,
  type Intent,
  intentDigest,
  type OperatorSignature,
  type Purpose,
  type Raise,
  raiseDigest,
} from '../core/intent.js';
import {
  type Blanks,
  chainSeconds,
  completed,
  LONGEST_AUTHORIZATION_SECONDS,
  type Message,
  messageIn,
} from '../core/message.js';
import { NOTHING_SIGNED } from '../core/next-step.js';
import { isRowOf } from '../core/rows.js';
import { isStepOf } from '../core/steps.js';

/** What has been approved for a request, and what has been done with it. */
export interface Mandate {
  intent: Intent;
  digest: string;
  approver: Approver;
  approval?: Approval;
  raised?: { raise: Raise; approval: Approval };
  /** Set once it has been signed. */
  nonce?: number;
  signature?: object;
  /** For the first signature of a step or a row: the request whose approval covers it, and its steps so far. */
  parent?: Pick<Mandate, 'intent' | 'digest' | 'approver'> & { signedSteps?: readonly unknown[] };
}

/** An order names no recipient or amount: custody takes those from the approved intent. */
export type Order =
  | { purpose: 'original'; fees: Fees; nonce: number; reading: Pick<Reading, 'block' | 'observedAt'> }
  | { purpose: Exclude<Purpose, 'original'>; fees: Fees };

function check(condition: unknown, fault: string): asserts condition {
  if (condition) return;
  throw new WaybillError('approval_invalid', {
    message: `Custody will not sign: ${fault}.`,
    hint: [NOTHING_SIGNED, 'Run `waybill journal verify`.'],
  });
}

const isGenuine = (approval: Approval, digest: string, { journal }: Checks): boolean =>
  signaturesOf(approval).every((signature) => isAuthentic(signature, digest, journal));

function checkOperators(approval: Approval | undefined, { isOperator }: Checks): void {
  check(signaturesOf(approval).every(isOperator), "the approving key is not an operator's");
}

function ceilingOf({ intent, digest, raised, approval }: Mandate, checks: Checks): bigint {
  if (!raised) return BigInt(feeOf(intent).amountBaseUnits);
  const sufficient = approval?.by === 'caller' || raised.approval.by === 'operator';
  const authentic =
    raised.raise.intentDigest === digest && isGenuine(raised.approval, raiseDigest(raised.raise), checks);
  check(sufficient && authentic, 'the higher ceiling was not approved');
  return BigInt(raised.raise.ceiling);
}

/** Expiry is checked for the first step only, so that a series that has begun can finish. */
function checkStep({ intent, parent, approval }: Mandate, codec: Codec, clock: Clock): void {
  check(parent && intentDigest(parent.intent) === parent.digest, 'the step has no parent');
  const signed = parent.signedSteps?.length ?? 0;
  const step = parent.intent.steps?.[intent.step?.index ?? -1];
  check(step && isStepOf(intent, parent, signed), 'the step is not one that was approved');
  check(
    codec.serves?.(parent.intent.operation.type, step, intent.call, intent.lane.signer),
    'the call is not within the approved step',
  );
  check(parent.approver === 'caller' || approval?.by === 'operator', 'it needs an operator');
  check(signed > 0 || clock.now() < Date.parse(parent.intent.expiresAt), 'the approval has expired');
}

/** A payout's intent is large, never changes, and is checked once for each of its rows. */
const payoutDigests = new WeakMap<Intent, string>();

function checkRow({ intent, parent, approval }: Mandate): void {
  check(parent, 'the row has no payout');
  const digest = payoutDigests.get(parent.intent) ?? intentDigest(parent.intent);
  payoutDigests.set(parent.intent, digest);
  check(isRowOf(intent, { intent: parent.intent, digest }), 'the row is not one that was approved');
  check(parent.approver === 'caller' || approval?.by === 'operator', 'it needs an operator');
}

interface Checks {
  info: Timed;
  codec: Codec;
  clock: Clock;
  /** The journal's public key. */
  journal: string;
  isOperator(signature: OperatorSignature): boolean;
}

function checkApproval({ intent, digest, approval }: Mandate, checks: Checks): void {
  check(intentDigest(intent) === digest, 'the intent is not the one that was digested');
  // A row that was sent back to the operator has an approval of its own.
  const digests = intent.payout ? [intent.payout.digest, digest] : [intent.step?.digest ?? digest];
  check(
    approval && digests.some((each) => isGenuine(approval, each, checks)),
    'there is no authentic approval',
  );
}

function checkFirstSignature(
  { intent, approver, approval }: Mandate,
  { block, observedAt }: MessageOrder['reading'],
  { info, clock }: Checks,
): void {
  check(approver === 'caller' || approval?.by === 'operator', 'it needs an operator');
  if (ageMs(clock, observedAt) > MAX_READING_AGE_MS) throw stalled();
  assertFreshBlock(info, block, clock.now());
  check(clock.now() < Date.parse(intent.expiresAt), 'the approval has expired');
}

/** Checks an order against its mandate, trusting none of the engine's conclusions. Returns what to sign. */
export function authorise(mandate: Mandate, order: Order, checks: Checks): { call: Call; nonce: number } {
  const { intent, approval } = mandate;
  const { codec, clock } = checks;
  checkApproval(mandate, checks);
  check(!intent.steps, 'only its steps can be signed');
  check(!intent.rows, 'only its rows can be signed');
  const call = order.purpose === 'cancel' ? codec.cancellation(intent.call, intent.lane.signer) : intent.call;
  check(
    codec.worstCaseFee(call, order.fees) <= ceilingOf(mandate, checks),
    'the fee is above the approved ceiling',
  );
  // A cancel or clean-up only undoes earlier work, so it is signed even if the approving operator was removed.
  const isUndoing =
    order.purpose === 'cancel' ||
    mandate.parent?.intent.steps?.[intent.step?.index ?? -1]?.role === 'cleanup';
  const needsRaise = codec.worstCaseFee(call, order.fees) > BigInt(feeOf(intent).amountBaseUnits);
  const restsOn = order.purpose === 'original' ? approval : needsRaise ? mandate.raised?.approval : undefined;
  if (!isUndoing) checkOperators(restsOn, checks);
  if (order.purpose !== 'original') {
    check(mandate.nonce !== undefined, 'there is no attempt to replace');
    return { call, nonce: mandate.nonce };
  }
  check(mandate.nonce === undefined, 'it already has a nonce');
  if (intent.step) checkStep(mandate, codec, clock);
  if (intent.payout) checkRow(mandate);
  checkFirstSignature(mandate, order.reading, checks);
  return { call, nonce: order.nonce };
}

export interface MessageOrder {
  blanks: Blanks;
  reading: Pick<Reading, 'block' | 'observedAt'>;
}

/** As `authorise`, for a message. The order can only fill the blanks that the approved message leaves. */
export function authoriseMessage(
  mandate: Mandate,
  { blanks, reading }: MessageOrder,
  checks: Checks,
): Message {
  const { intent, approval } = mandate;
  checkApproval(mandate, checks);
  checkOperators(approval, checks);
  check(!mandate.signature, 'it already has a signature');
  checkFirstSignature(mandate, reading, checks);
  const latest = chainSeconds(reading.block, checks.clock.now()) + LONGEST_AUTHORIZATION_SECONDS;
  check((blanks.validBefore ?? 0) <= latest, 'the authorization would live too long');
  return completed(messageIn(intent), blanks);
}
