import { formatAmount } from '../../core/amounts.js';
import { NEW_CONTRACT } from '../../core/intent.js';
import { type Request, Scan, type Source } from '../../engine/index.js';
import { assetIn, formatMovement, payeeAt } from '../amounts-view.js';
import { recordedView } from '../story.js';
import { type Filter, matches } from './filter.js';
import { outflowsOf } from './outflows.js';

function rowsOf(request: Request, accountLabel: string | undefined) {
  const view = recordedView(request);
  const { operation, stepOf } = view;
  // A sum over a column must count nothing twice: a swap's row has its amount, and its steps' rows have the fees.
  // A payout's rows have its amounts and fees.
  const outflows = stepOf || request.rowRequests ? [] : outflowsOf(request);
  const stated = stepOf || outflows.length > 0 ? undefined : operation;
  return (outflows.length > 0 ? outflows : [undefined]).map((flow, index) => {
    const amount =
      flow?.decimals === undefined ? undefined : formatAmount(flow.amountBaseUnits, flow.decimals);
    const amountIf = (status: (typeof outflows)[number]['status']) =>
      flow?.status === status ? amount : undefined;
    const asset = flow?.asset ?? stated?.asset;
    const recipient = flow?.to === NEW_CONTRACT ? undefined : flow?.to;
    const first = index === 0 ? view : undefined;
    return {
      requestId: view.requestId,
      createdAt: view.createdAt,
      updatedAt: view.updatedAt,
      state: view.state,
      final: view.final,
      type: operation.type,
      chain: view.chain,
      accountId: view.accountId,
      accountLabel,
      from: view.preflight.outflows[0]?.from,
      to: recipient ?? operation.to ?? operation.spender ?? view.contractAddress,
      asset,
      amount: amountIf('paid'),
      amountBaseUnits: flow?.status === 'paid' ? flow.amountBaseUnits : undefined,
      feePaid: first?.feePaid,
      feePaidBaseUnits: first?.feePaidBaseUnits,
      idempotencyKey: view.idempotencyKey,
      memo: view.memo,
      askedBy: view.askedBy,
      approvedBy: view.approvedBy,
      policyDecision: view.policy.decision,
      policyRule: view.policy.rule,
      nonce: view.nonce,
      transactionId: view.transactionId,
      block: view.blockReference,
      replacedBy: view.replacedBy,
      failureCode: view.failureCode,
      reason: view.reason,
      assetName: assetIn(request.intent, asset)?.assetName,
      moved: stepOf ? undefined : first?.moved?.map(formatMovement).join('; '),
      stepOf,
      part: index + 1,
      kind: flow?.kind,
      pending: amountIf('pending'),
      allowed: amountIf('allowed'),
      requested: amountIf('requested') ?? stated?.amount,
      contract: ['contract_call', 'gno_call'].includes(operation.type) ? operation.to : undefined,
      url: operation.origin && `${operation.origin}${operation.path ?? ''}`,
      delivered: view.delivery?.delivered,
      rowOf: view.rowOf,
      payee: payeeAt(request, recipient ?? operation.to),
    };
  });
}

export type ExportRow = ReturnType<typeof rowsOf>[number];

/** In this order. New ones are only ever added at the end. */
export const EXPORT_COLUMNS = [
  'requestId',
  'createdAt',
  'updatedAt',
  'state',
  'final',
  'type',
  'chain',
  'accountId',
  'accountLabel',
  'from',
  'to',
  'asset',
  'amount',
  'amountBaseUnits',
  'feePaid',
  'feePaidBaseUnits',
  'idempotencyKey',
  'memo',
  'askedBy',
  'approvedBy',
  'policyDecision',
  'policyRule',
  'nonce',
  'transactionId',
  'block',
  'replacedBy',
  'failureCode',
  'reason',
  'assetName',
  'moved',
  'stepOf',
  'part',
  'kind',
  'pending',
  'allowed',
  'requested',
  'contract',
  'url',
  'delivered',
  'payee',
  'rowOf',
] as const satisfies readonly (keyof ExportRow)[];

/** One row for each payment or allowance, and at least one for each request, refusals included. */
export async function* exportRows(source: Source, filter: Filter): AsyncGenerator<ExportRow> {
  // The state forgets a deleted account, but its requests are still exported with its label.
  const labels = new Map<string, string>();
  const requests = new Scan(source).requests(({ entry: { event } }) => {
    if (event.type === 'AccountAdded') labels.set(event.account.accountId, event.account.label);
  });
  for await (const request of requests) {
    const operator = request.approval?.by === 'operator' ? request.approval.operator : undefined;
    for (const row of rowsOf(request, labels.get(request.intent.accountId)))
      if (matches(filter, { ...row, time: row.createdAt, actor: row.askedBy, address: row.from, operator }))
        yield row;
  }
}
