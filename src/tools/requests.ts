import * as z from 'zod';
import { Chain } from '../chains/names.js';
import { AccountName, Amount, Id, IdempotencyKey, TimeArgument, WaitSeconds } from '../core/fields.js';
import { LIMITS } from '../core/limits.js';
import { cancel, expireDue, pageOf, type RequestSummary, speedUp, waitOf } from '../engine/index.js';
import { STATES } from '../machines/states.js';
import { briefOf } from '../queries/brief-view.js';
import { type TransactionView, transactionView, viewOf } from '../queries/transaction-view.js';
import { READS_HOME, WRITES, WRITES_ONCE } from './annotations.js';
import { withBrief } from './brief.js';
import { defineTool, waitOptionsOf } from './tool.js';
import { assertVisible, maySee } from './visibility.js';

export const PAGE_ARGUMENTS = {
  limit: z.int().min(1).max(LIMITS.pageSize).default(20),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, 'is not a nextCursor')
    .optional()
    .describe("The last page's nextCursor."),
};

const Listing = z.strictObject({
  accountId: AccountName.optional(),
  chain: Chain.optional(),
  state: z.enum(STATES).optional(),
  open: z.boolean().optional().describe('True: only those that can still change.'),
  since: TimeArgument.optional().describe('Created at or after this ISO time.'),
  until: TimeArgument.optional().describe('Created before this ISO time.'),
  ...PAGE_ARGUMENTS,
});

function matches(filter: z.infer<typeof Listing>, summary: RequestSummary): boolean {
  const { accountId, chain, state, open, since, until } = filter;
  return (
    // A step is shown as part of its parent.
    !summary.isStep &&
    (accountId === undefined || accountId === summary.accountId) &&
    (chain === undefined || chain === summary.chain) &&
    (state === undefined || state === summary.state) &&
    (open === undefined || open !== summary.settled) &&
    (since === undefined || Date.parse(summary.simulatedAt) >= Date.parse(since)) &&
    (until === undefined || Date.parse(summary.simulatedAt) < Date.parse(until))
  );
}

const rowOf = (view: TransactionView) => ({
  requestId: view.requestId,
  state: view.state,
  final: view.final,
  accountId: view.accountId,
  chain: view.chain,
  operation: view.operation,
  /** What leaves, which the operation does not say if it sends a whole balance. */
  amount: briefOf(view).amount,
  assetName: view.assetName ?? briefOf(view).asset,
  /** The payee, the spender or the seller. */
  to:
    view.operation.to ??
    view.operation.spender ??
    view.operation.origin ??
    (view.operation.typedData && view.preflight.outflows[0]?.to),
  payee: view.payee,
  idempotencyKey: view.idempotencyKey,
  createdAt: view.createdAt,
  transactionId: view.transactionId,
  failureCode: view.failureCode,
  waiting: view.waiting?.reason,
});

export const listTransactions = defineTool({
  name: 'list_transactions',
  description: 'List requests, newest first. It contacts no node: get_transaction_status does.',
  input: Listing,
  annotations: READS_HOME,
  connectTokens: 'all',
  errors: ['account_not_found'],
  async run({ engine, token }, filter) {
    await expireDue(engine);
    const { requests, before } = await pageOf(
      engine,
      (summary, state) =>
        maySee(token, summary) && matches(filter, summary) ? state.request(summary.id) : undefined,
      { before: Number(filter.cursor ?? Infinity), size: filter.limit, onlyOpen: filter.open },
    );
    const nextCursor = before?.toString();
    return engine.read((state) => ({
      transactions: requests.map((request) =>
        rowOf(transactionView(engine, request, waitOf(engine, state, request))),
      ),
      nextCursor,
      next: nextCursor
        ? 'Pass nextCursor as cursor for older requests.'
        : 'Pass a requestId to get_transaction_status for its details.',
    }));
  },
});

export const listInBrief = withBrief(listTransactions, ({ transactions, ...page }) => ({
  transactions: transactions.map(
    ({ requestId, state, operation, amount, assetName, to, payee, idempotencyKey }) => ({
      requestId,
      state,
      type: operation.type === 'transfer' ? undefined : operation.type,
      amount,
      asset: assetName ?? operation.asset,
      to,
      payee,
      idempotencyKey,
    }),
  ),
  ...page,
}));

const FeeChange = z.strictObject({
  requestId: Id,
  maxFee: Amount.optional().describe('In whole native units. Above the ceiling, it needs a new approval.'),
  idempotencyKey: IdempotencyKey.optional().describe('With it, a retry signs nothing more.'),
  waitSeconds: WaitSeconds,
});

const FEE_CHANGE_ERRORS = [
  'request_not_found',
  'request_not_pending',
  'account_not_found',
  'unsupported_chain',
  'invalid_amount',
  'fee_above_ceiling',
  'fee_above_policy',
  'too_many_requests',
] as const;

export const speedUpTransaction = defineTool({
  name: 'speed_up_transaction',
  description:
    'Sign a pending transaction again, with a higher fee. Either attempt may be mined, never both.',
  input: FeeChange,
  annotations: WRITES,
  connectTokens: 'writing',
  errors: [...FEE_CHANGE_ERRORS, 'policy_denied', 'frozen'],
  async run(context, input) {
    const { engine, actor } = context;
    await assertVisible(context, input.requestId);
    return viewOf(engine, await speedUp(engine, actor, input, waitOptionsOf(context, input.waitSeconds)));
  },
});

export const cancelTransaction = defineTool({
  name: 'cancel_transaction',
  description:
    'Cancel a request. Before signing this is free and certain. After, it sends a zero-value rival that costs a fee and can lose: only state "cancelled" means unpaid.',
  input: FeeChange,
  annotations: WRITES_ONCE,
  connectTokens: 'writing',
  errors: FEE_CHANGE_ERRORS,
  async run(context, input) {
    const { engine, actor } = context;
    await assertVisible(context, input.requestId);
    return viewOf(engine, await cancel(engine, actor, input, waitOptionsOf(context, input.waitSeconds)));
  },
});
