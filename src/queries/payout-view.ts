import { formatAmount } from '../core/amounts.js';
import { type Caution, feeOf } from '../core/intent.js';
import { LIMITS } from '../core/limits.js';
import { isOurs } from '../core/outcomes.js';
import { endsOf, nameOfPayee, payeeKey } from '../core/payees.js';
import {
  cautionsOn,
  type Request,
  type RowState,
  type RowStatus,
  rowStates,
  type State,
} from '../engine/index.js';
import { suspectsOf } from '../machines/context.js';
import { assetIn } from './amounts-view.js';

/** Why a row is not paid, if a person has to know. */
function reasonOf({ request, status, differs, row }: RowState): string | undefined {
  if (!request)
    return status === 'unknown' ? 'A transaction that the journal lacks may have paid it.' : undefined;
  if (differs) return `Another request has its invoice, and differs in: ${differs.join(', ')}.`;
  if (suspectsOf(request).length > 0 && request.state === 'rejected')
    return 'It was rejected, and an outside transaction may have paid it. If one did, leave the row out. If not, give it another invoice number.';
  if (suspectsOf(request).length > 0)
    return `An outside transaction may have paid it. ${request.settled ? 'Send it again, and then decide' : 'Decide'} with \`waybill requests resolve\`.`;
  if (request.state === 'simulated') return `It awaits the operator. ${request.verdict.reason ?? ''}`.trim();
  if (status !== 'failed' && status !== 'unknown') return undefined;
  const { failure, state } = request;
  const cause = failure && !failure.quoted ? `${failure.code}: ${failure.message}` : `It is ${state}.`;
  const keepsKey = status === 'failed' && (request.nonce !== undefined || state === 'rejected');
  return keepsKey
    ? `${cause} To pay it, give the row another invoice number, such as ${JSON.stringify(`${row.idempotencyKey}-2`)}.`
    : cause;
}

function rowView(state: State, payout: Request, each: RowState, cautions: Caution[] = []) {
  const { row, request, status } = each;
  const { idempotencyKey, memo, name, operation, simulated } = row;
  const { to = '', asset = '', amount = '' } = (row.earlier && request?.intent.operation) || operation;
  const payee = request?.settled ? request.payee : nameOfPayee(state.payees, to);
  const { inclusion, observation, current } = request ?? {};
  const messages = (kind: Caution['kind']) =>
    cautions.filter((caution) => caution.kind === kind).map(({ message }) => message);
  return {
    invoice: idempotencyKey,
    to,
    payee,
    /** What the file calls the recipient, where the address book does not say the same. */
    untrustedName: name !== undefined && payeeKey(name) !== payeeKey(payee ?? '') ? name : undefined,
    amount,
    asset,
    assetName: assetIn(request?.intent ?? payout.intent, asset)?.assetName,
    memo,
    status,
    final: request?.settled ?? payout.settled,
    /** It is not this payout that pays it. */
    isEarlier: request !== undefined && request.intent.payout?.of !== payout.id,
    requestId: request?.id,
    transactionId: observation?.hash ?? (inclusion && isOurs(inclusion) ? inclusion.hash : current),
    feePaid: inclusion?.feePaid && formatAmount(inclusion.feePaid, feeOf(payout.intent).decimals),
    reason: reasonOf(each),
    isNew: messages('new_recipient').length > 0,
    warnings: [...messages('look_alike'), ...messages('repeat'), ...(simulated?.warnings ?? [])],
  };
}
export type RowView = ReturnType<typeof rowView>;

/** Neither has been paid, so history cannot show that one of two rows imitates the other. */
function lookAlikesAmong(state: State, rows: RowState[]): (to: string) => Caution[] {
  const byEnds = new Map<string, Set<string>>();
  for (const { to = '' } of rows.map(({ row }) => row.operation))
    byEnds.set(endsOf(to), (byEnds.get(endsOf(to)) ?? new Set<string>()).add(to));
  return (to) => {
    const other =
      nameOfPayee(state.payees, to) === undefined &&
      [...(byEnds.get(endsOf(to)) ?? [])].find((each) => each !== to);
    return other
      ? [
          {
            kind: 'look_alike',
            message: `${to} begins and ends like ${other} in another row, and is a different address.`,
          },
        ]
      : [];
  };
}

/**
 * A payout's rows as they stand. With `decidingAt`, a row's cautions are worked out afresh and across all connect
 * tokens, for an operator. Otherwise they are those that its caller was shown.
 */
export function payoutView(state: State, payout: Request, decidingAt?: number) {
  const states = rowStates(state, payout);
  const lookAlikes = lookAlikesAmong(state, states);
  const rows = states.map((each) => {
    const { simulated, operation } = each.row;
    if (!simulated || payout.state !== 'simulated') return rowView(state, payout, each);
    const cautions =
      decidingAt === undefined
        ? (simulated.cautions ?? [])
        : cautionsOn(state, { ...simulated, chain: payout.intent.chain }, undefined, decidingAt);
    const alike = cautions.some(({ kind }) => kind === 'look_alike') ? [] : lookAlikes(operation.to ?? '');
    return rowView(state, payout, each, [...cautions, ...alike]);
  });
  const counts: Partial<Record<RowStatus | 'paidBefore', number>> = {};
  for (const { status, isEarlier } of rows) {
    const name = status === 'paid' && isEarlier ? 'paidBefore' : status;
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return { counts, rows };
}
export type PayoutView = ReturnType<typeof payoutView>;

/** For an agent: the counts, and the first rows of each sort that it should look at. Memos are left out. */
export function payoutInBrief(state: State, payout: Request) {
  const { counts, rows } = payoutView(state, payout);
  const some = <T>(isWanted: (row: RowView) => unknown, show: (row: RowView) => T) => {
    const found = rows.filter(isWanted).slice(0, LIMITS.pageSize).map(show);
    return found.length > 0 ? found : undefined;
  };
  const isPreview = payout.state === 'simulated';
  return {
    counts,
    unpaidRows: some(
      ({ reason, status }) => reason ?? status === 'unpaid',
      ({ invoice, status, requestId, reason }) => ({ invoice, status, requestId, reason }),
    ),
    earlierRows: some(
      ({ isEarlier }) => isPreview && isEarlier,
      ({ invoice, status, requestId }) => ({ invoice, status, requestId }),
    ),
    newRecipients: some(
      ({ isNew }) => isNew,
      ({ invoice, to, payee }) => ({ invoice, to, payee }),
    ),
    warnings: some(
      ({ warnings }) => isPreview && warnings.length > 0,
      ({ invoice, warnings }) => ({ invoice, warnings }),
    ),
  };
}
