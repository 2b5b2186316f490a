import type { Intent } from '../../core/intent.js';
import { addressesOf } from '../../core/payees.js';
import { mayHavePaid, suspectsOf } from '../../machines/context.js';
import type { RequestEvent } from '../../machines/events.js';
import type { Request } from './archive.js';
import { invoiceLink, LATEST_PAYOUT, rejectedLink } from './links.js';
import { laneRefOf, type State } from './state.js';

// Each connect token has idempotency keys of its own, and keys are exact. A payout also goes by the invoice number
// and the recipient, so that it and another caller cannot both pay one invoice.

export type Invoice = Pick<Intent, 'idempotencyKey' | 'operation'>;

export function statusOfRequest(request: Request): 'pending' | 'paid' | 'failed' | 'unknown' {
  if (request.state === 'confirmed') return 'paid';
  if (mayHavePaid(request) || suspectsOf(request).length > 0) return 'unknown';
  return request.settled ? 'failed' : 'pending';
}

/** Links the invoices that a line has paid, or rejected. */
export function linkInvoices({ archive }: State, { id, intent }: Request, { type }: RequestEvent): void {
  const {
    idempotencyKey,
    operation: { to },
    rows,
  } = intent;
  if (rows && (type === 'Approved' || type === 'OperatorAsked')) archive.link(LATEST_PAYOUT, id);
  for (const row of type === 'Rejected' ? (rows ?? []) : [])
    if (row.simulated) archive.link(rejectedLink(row.idempotencyKey, row.operation.to ?? ''), id);
  if ((type !== 'Signed' && type !== 'Matched') || idempotencyKey === undefined || !to) return;
  const link = invoiceLink(idempotencyKey, to);
  archive.link(link, `${archive.resolve(link) ?? ''} ${id}`.trim());
}

const linked = (
  { archive, payees }: State,
  link: typeof invoiceLink,
  { idempotencyKey, operation }: Invoice,
): string[] =>
  idempotencyKey === undefined
    ? []
    : addressesOf(payees, operation.to).flatMap(
        (to) => archive.resolve(link(idempotencyKey, to))?.split(' ') ?? [],
      );

/** The request that has paid this invoice to this recipient, or still may, whoever asked for it. */
export function payerOfInvoice(state: State, invoice: Invoice): Request | undefined {
  const payers = linked(state, invoiceLink, invoice)
    .flatMap((id) => state.request(id) ?? [])
    .filter(
      (each) =>
        statusOfRequest(each) !== 'failed' &&
        state.lane(laneRefOf(each.intent))?.epoch === each.intent.lane.epoch,
    );
  return payers.find(({ state }) => state === 'confirmed') ?? payers[0];
}

export const wasRejected = (state: State, invoice: Invoice): boolean =>
  linked(state, rejectedLink, invoice).length > 0;
