import { Scan, type Source } from '../../engine/audit/scan.js';
import { spellMovement } from '../flows-view.js';
import { recordedView } from '../story.js';
import { type Filter, matches } from './filter.js';

function rowOf(view: ReturnType<typeof recordedView>, accountLabel: string | undefined) {
  const [outflow] = view.preflight.outflows;
  // A sweep or a call names no asset, and a token's operation no base units: the simulation finds them.
  const isFound = outflow?.kind === 'allowance' || outflow?.kind === 'transfer';
  const found =
    isFound && (view.operation.asset ?? outflow.asset) === outflow.asset ? outflow : view.operation;
  // A sum over a column must count nothing twice: a swap's row has its amount, and its steps' rows have the fees.
  const paid = view.stepOf ? undefined : found;
  return {
    requestId: view.requestId,
    createdAt: view.createdAt,
    updatedAt: view.updatedAt,
    state: view.state,
    final: view.final,
    type: view.operation.type,
    chain: view.chain,
    accountId: view.accountId,
    accountLabel,
    from: outflow?.from,
    to: view.operation.to ?? view.operation.spender ?? view.contractAddress,
    asset: paid?.asset,
    amount: paid?.amount,
    amountBaseUnits: paid?.amountBaseUnits,
    feePaid: view.feePaid,
    feePaidBaseUnits: view.feePaidBaseUnits,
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
    assetName: paid?.assetName,
    moved: view.stepOf ? undefined : view.moved?.map(spellMovement).join('; '),
    stepOf: view.stepOf,
  };
}

export type ExportRow = ReturnType<typeof rowOf>;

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
] as const satisfies readonly (keyof ExportRow)[];

/** One row a request, refusals included. */
export async function* exportRows(source: Source, filter: Filter): AsyncGenerator<ExportRow> {
  // The state forgets a deleted account, and its requests still deserve their label.
  const labels = new Map<string, string>();
  const requests = new Scan(source).requests(({ fact: { event } }) => {
    if (event.type === 'AccountAdded') labels.set(event.account.accountId, event.account.label);
  });
  for await (const request of requests) {
    const row = rowOf(recordedView(request), labels.get(request.intent.accountId));
    const operator = request.approval?.by === 'operator' ? request.approval.operator : undefined;
    if (matches(filter, { ...row, time: row.createdAt, actor: row.askedBy, address: row.from, operator }))
      yield row;
  }
}
