import * as z from 'zod';
import { formatAmount } from '../../../core/amounts.js';
import { Id, IdempotencyKey, WaitSeconds } from '../../../core/fields.js';
import type { Operation } from '../../../core/intent.js';
import { LIMITS } from '../../../core/limits.js';
import { propose, type Request, status } from '../../../engine/index.js';
import { WRITES } from '../../../tools/annotations.js';
import { accountAndChain } from '../../../tools/implied.js';
import { type Context, defineTool, waitOptionsOf } from '../../../tools/tool.js';
import { visibleRequest } from '../../../tools/visibility.js';
import { readOn } from './context.js';
import { Calldata, CHAIN_ERRORS, exactly, optional, READ_ONLY, Wei } from './fields.js';
import { type RequestView, reportRequest } from './request-view.js';

const QUEUE_ERRORS = [
  ...CHAIN_ERRORS,
  'account_not_found',
  'idempotency_conflict',
  'idempotency_key_retired',
  'simulation_failed',
  'insufficient_funds',
  'policy_denied',
  'fee_above_max',
  'too_many_requests',
  'nonce_drift',
  'possible_duplicate',
  'stale_block',
  'chain_id_mismatch',
  'history_mismatch',
  'chain_unreachable',
  'frozen',
  'lane_busy',
] as const;

const common = {
  value_wei: optional(Wei, 'The coin to send, in wei. Default 0.'),
  idempotency_key: optional(IdempotencyKey, 'Names what this is for. One key takes effect at most once.'),
};

async function queueTransaction(
  context: Context,
  { value_wei = '0', idempotency_key }: { value_wei?: string; idempotency_key?: string },
  operation: Operation,
) {
  const { engine, actor } = context;
  const { accountId, chain } = await accountAndChain(context);
  const amount = formatAmount(BigInt(value_wei), engine.driver(chain).info.native.decimals);
  const asked = { accountId, chain, operation: { ...operation, amount }, idempotencyKey: idempotency_key };
  const { request, deduplicated } = await propose(engine, actor, asked, waitOptionsOf(context));
  return { ...(await reportRequest(context, request)), deduplicated };
}

export const txPropose = defineTool({
  name: 'tx_propose',
  description:
    "Queue a payment or a contract call for the operator, and return a requestId for request_status. Nothing is signed until they approve it, unless it is inside this token's budget. After any error or lost reply, retry with the same idempotency_key.",
  input: z.strictObject({ to: exactly(20), data: optional(Calldata, 'Calldata, in hex.'), ...common }),
  annotations: WRITES,
  connectTokens: 'writing',
  errors: [
    ...QUEUE_ERRORS,
    'invalid_address',
    'invalid_amount',
    'reserved_recipient',
    'contract_recipient',
    'asset_refused',
  ],
  run: (context, { to, data = '0x', ...input }) =>
    data === '0x'
      ? queueTransaction(context, input, { type: 'transfer', asset: 'native', to })
      : queueTransaction(context, input, { type: 'contract_call', to, data }),
});

export const deployPropose = defineTool({
  name: 'deploy_propose',
  description:
    'Queue a deploy for the operator, as tx_propose does a call. It is refused at once, naming the failing checks, unless the deploy gate has marked exactly this bytecode with these arguments READY.',
  input: z
    .strictObject({
      bytecode: Calldata.refine((code) => code !== '0x', 'is empty').describe('The creation code, in hex.'),
      constructor_args: optional(Calldata, 'ABI-encoded, in hex.'),
      gas: optional(z.int().min(21_000).max(30_000_000), 'A gas limit in place of the estimate.'),
      ...common,
    })
    .refine(
      ({ bytecode, constructor_args = '0x' }) =>
        bytecode.length + constructor_args.length - 4 <= 2 * LIMITS.calldataBytes,
      { path: ['bytecode'], error: `is longer than ${LIMITS.calldataBytes} bytes with its arguments` },
    ),
  annotations: WRITES,
  connectTokens: 'writing',
  errors: ['deploy_not_ready', ...QUEUE_ERRORS],
  run: (context, { bytecode, constructor_args = '0x', gas, ...input }) =>
    queueTransaction(context, input, {
      type: 'deploy',
      data: bytecode + constructor_args.slice(2),
      ...(gas && { gas: `${gas}` }),
    }),
});

/** The journal records the fee but not the gas, so a node is asked. If none answers, `gasUsed` is null. */
async function withGasUsed(context: Context, { intent, inclusion }: Request, view: RequestView) {
  const { confirmation } = view;
  if (!inclusion || !confirmation?.receipt) return view;
  const more = await readOn(context, intent.chain, async (reads) => {
    const receipt = await reads.receipt(inclusion.hash);
    return { gasUsed: receipt?.blockHash === inclusion.block.hash ? Number(receipt.gasUsed) : null };
  }).catch(() => ({ gasUsed: null }));
  return { ...view, confirmation: { ...confirmation, receipt: { ...confirmation.receipt, ...more } } };
}

export const requestStatus = defineTool({
  name: 'request_status',
  description:
    'Read where one of your requests stands. For a transaction, state "approved" means sent: it has taken effect once confirmation.state is "included".',
  input: z.strictObject({
    id: Id.describe('The requestId that a write returned.'),
    wait_seconds: WaitSeconds,
  }),
  ...READ_ONLY,
  errors: ['request_not_found'],
  async run(context, { id, wait_seconds }) {
    const own = await visibleRequest(context, id);
    const request = await status(context.engine, own.id, waitOptionsOf(context, wait_seconds));
    return withGasUsed(context, request, await reportRequest(context, request));
  },
});
