import { WaybillError } from '../../core/errors.js';
import type { Intent } from '../../core/intent.js';
import { NOTHING_SIGNED, TELL_OPERATOR } from '../../core/next-step.js';
import { isCommitted, suspectsOf } from '../../machines/context.js';
import { hasGivenUpKey, isOfPastEpoch } from '../state/apply-opening.js';
import type { Request } from '../state/archive.js';
import { invoiceLink } from '../state/links.js';
import { holdersOf } from '../state/lookup.js';
import { statusOfRequest } from '../state/rows.js';
import type { State } from '../state/state.js';

// Each connect token has idempotency keys of its own, and keys are exact. A payout also goes by the invoice number
// and the recipient, so that it and another caller cannot both pay one invoice.

type Invoice = Pick<Intent, 'idempotencyKey' | 'operation' | 'owner'>;

/** The request that has paid this invoice to this recipient, or still may, whoever asked for it. */
export function payerOfInvoice(state: State, invoice: Invoice): Request | undefined {
  const request = state.request(state.archive.resolve(invoiceLink(invoice)));
  return request && !isOfPastEpoch(state, request) && statusOfRequest(request) !== 'failed'
    ? request
    : undefined;
}

/** The request that keeps a payout from using a key. One that is only simulated, or awaits the operator, does not. */
export function keeperOfKey(
  state: State,
  { idempotencyKey = '', owner }: Invoice,
  nowMs: number,
): Request | undefined {
  const [holder] = holdersOf(state, idempotencyKey, owner);
  if (!holder || hasGivenUpKey(state, holder)) return undefined;
  if (holder.settled || isCommitted(holder)) return holder;
  const isUnderway = holder.state === 'approved' || suspectsOf(holder).length > 0;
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
