import { WaybillError } from '../../core/errors.js';
import type { Intent } from '../../core/intent.js';
import { NOTHING_SIGNED, TELL_OPERATOR } from '../../core/next-step.js';
import { isCommitted, suspectsOf } from '../../machines/context.js';
import type { Verdict } from '../../policy/policy.js';
import { hasGivenUpKey } from '../state/apply-opening.js';
import type { Request } from '../state/archive.js';
import { payerOfInvoice, wasRejected } from '../state/invoices.js';
import { holdersOf } from '../state/lookup.js';
import type { State } from '../state/state.js';

type Invoice = Pick<Intent, 'idempotencyKey' | 'operation' | 'owner'>;

/** The request that keeps a payout from using a key. One that is only simulated, or awaits the operator for the same recipient, does not. */
export function keeperOfKey(
  state: State,
  { idempotencyKey = '', owner, operation }: Invoice,
  nowMs: number,
): Request | undefined {
  const [holder] = holdersOf(state, idempotencyKey, owner);
  if (!holder || hasGivenUpKey(state, holder)) return undefined;
  if (holder.settled || isCommitted(holder)) return holder;
  const isUnderway =
    holder.state === 'approved' ||
    suspectsOf(holder).length > 0 ||
    (holder.asked && holder.intent.operation.to !== operation.to);
  return isUnderway && !state.isExpired(holder, nowMs) ? holder : undefined;
}

export const invoiceTaken = (): WaybillError =>
  new WaybillError('idempotency_conflict', {
    message: 'Another request has paid this invoice to this recipient, or is paying it.',
    hint: [NOTHING_SIGNED, 'Do not pay it under another key.', TELL_OPERATOR],
  });

/** The error for a payment whose invoice another request has taken, if either of them is a payout's row. */
export function invoiceClash(
  state: State,
  payment: Invoice & Pick<Intent, 'payout'>,
): WaybillError | undefined {
  if (!state.hasPayouts || payment.idempotencyKey === undefined) return undefined;
  const other = payerOfInvoice(state, payment);
  return other && (payment.payout ?? other.intent.payout) ? invoiceTaken() : undefined;
}

/** A payout holds no key until it is approved, so without this its rejected rows could be paid one by one. */
export function judgeRejected(
  state: State,
  payment: Pick<Intent, 'idempotencyKey' | 'operation' | 'rows'>,
): Verdict | undefined {
  if (!state.hasPayouts || state.operators.size === 0) return undefined;
  const rejected = (payment.rows?.filter(({ simulated }) => simulated) ?? [payment]).find((each) =>
    wasRejected(state, each),
  );
  return (
    rejected && {
      decision: 'ask',
      rule: 'rejected_payout',
      reason: `The invoice ${JSON.stringify(rejected.idempotencyKey)} was in a payout that was rejected.`,
    }
  );
}
