import * as z from 'zod';
import { invalidArgument } from '../../../core/errors.js';
import { Amount, DigestArgument, Hash, Id, IdempotencyKey, Memo, WaitSeconds } from '../../../core/fields.js';
import { execute, type RequestRef, simulate, status } from '../../../engine/index.js';
import { viewOf } from '../../../queries/transaction-view.js';
import { MAKES_ONCE, READS_WORLD, WRITES_ONCE } from '../../../tools/annotations.js';
import { choosePlace } from '../../../tools/implied.js';
import { defineTool, waitOptionsOf } from '../../../tools/tool.js';
import { assertVisible, visibleRequest } from '../../../tools/visibility.js';
import { AccountArgument, ChainArgument, type WalletKind } from '../../../tools/wallet-kind.js';
import { listedOperation, operationOf, toOperation, typesOn } from './operation.js';

const PREFLIGHT_ERRORS = [
  'account_not_found',
  'unsupported_chain',
  'reserved_recipient',
  'contract_recipient',
  'simulation_failed',
  'asset_refused',
  'insufficient_funds',
  'policy_denied',
  'idempotency_key_retired',
  'nonce_drift',
  'lane_busy',
  'stale_block',
  'chain_id_mismatch',
  'history_mismatch',
  'chain_unreachable',
] as const;

export const SIMULATION_ERRORS = [
  'unsupported_asset',
  'invalid_amount',
  'invalid_address',
  'idempotency_conflict',
  'fee_above_max',
  'too_many_requests',
  ...PREFLIGHT_ERRORS,
] as const;

export const SIGNING_ERRORS = [
  'simulation_expired',
  'request_rejected',
  'request_cancelled',
  'chain_reset',
  'frozen',
  'possible_duplicate',
  'fee_above_ceiling',
  'effects_changed',
  'revalidation_stale',
] as const;

export const PAYMENT_ARGUMENTS = {
  maxFee: Amount.optional().describe('Cap on the network fee, in whole native units.'),
  idempotencyKey: IdempotencyKey.describe(
    'Names what is paid, such as an invoice id. One key pays at most once.',
  ),
  memo: Memo.optional().describe('For the operator. Not put on chain.'),
};

const simulateArguments = <Operation extends z.ZodType>(operation: Operation) =>
  z.strictObject({
    accountId: AccountArgument,
    chain: ChainArgument,
    operation,
    ...PAYMENT_ARGUMENTS,
  });

export const simulateTransaction = (kinds: readonly WalletKind[]) =>
  defineTool({
    name: 'simulate_transaction',
    description:
      'Prepare a payment and return its preflight: exact outflows, worst-case fee and intentDigest. Nothing is signed. After any error or lost reply, retry with the same idempotencyKey.',
    input: simulateArguments(operationOf(kinds)),
    listedInput(home) {
      const offered =
        home && [...home.engine.drivers.values()].flatMap(({ info }) => typesOn(home.state, info));
      return simulateArguments(
        listedOperation(kinds.filter(({ name }) => name === 'transfer' || (offered?.includes(name) ?? true))),
      );
    },
    annotations: MAKES_ONCE,
    connectTokens: 'writing',
    errors: [...SIMULATION_ERRORS, ...kinds.flatMap(({ errors = [] }) => errors)],
    async run(context, input) {
      const { engine, actor } = context;
      const place = await choosePlace(context, input);
      const operation = toOperation(input.operation);
      const { request } = await simulate(engine, actor, { ...input, ...place, operation });
      return viewOf(engine, request);
    },
  });

export const executeTransaction = (kinds: readonly WalletKind[]) =>
  defineTool({
    name: 'execute_transaction',
    description:
      'Approve a simulation by its digest, check it again, sign it and send it. Returns once it is sent, or at once if it awaits the operator. Safe to repeat: it never pays twice. Only state "confirmed" means paid.',
    input: z.strictObject({ simulationId: Id, intentDigest: DigestArgument, waitSeconds: WaitSeconds }),
    annotations: WRITES_ONCE,
    connectTokens: 'writing',
    errors: [
      'request_not_found',
      'digest_mismatch',
      ...SIGNING_ERRORS,
      ...PREFLIGHT_ERRORS,
      ...kinds.flatMap(({ errors = [] }) => errors),
    ],
    async run(context, { simulationId, intentDigest, waitSeconds }) {
      const { engine, actor } = context;
      await assertVisible(context, simulationId);
      const waitOptions = waitOptionsOf(context, waitSeconds);
      return viewOf(engine, await execute(engine, actor, simulationId, intentDigest, waitOptions));
    },
  });

const Lookup = z.strictObject({
  requestId: Id.optional(),
  idempotencyKey: IdempotencyKey.optional(),
  transactionId: Hash.optional().describe('The hash of any attempt.'),
});

export function requestRef({ requestId, idempotencyKey, transactionId }: z.infer<typeof Lookup>): RequestRef {
  // Only a hex hash is lower-cased: other encodings are case-sensitive.
  const hash = transactionId?.replace(/^0x[0-9a-f]+$/i, (hex) => hex.toLowerCase());
  const [ref, ...others] = [requestId, idempotencyKey && { idempotencyKey }, hash && { hash }].filter(
    (each) => each !== undefined,
  );
  if (ref !== undefined && others.length === 0) return ref;
  throw invalidArgument('Give exactly one of the request id, the idempotency key and the transaction id.');
}

export const getTransactionStatus = defineTool({
  name: 'get_transaction_status',
  description:
    'Read where a request stands, why it waits and what to do next. Give one of requestId, idempotencyKey and transactionId.',
  input: Lookup.extend({ waitSeconds: WaitSeconds }),
  annotations: READS_WORLD,
  connectTokens: 'all',
  errors: ['request_not_found'],
  async run(context, input) {
    const { engine, token } = context;
    const ref = token ? (await visibleRequest(context, requestRef(input))).id : requestRef(input);
    return viewOf(engine, await status(engine, ref, waitOptionsOf(context, input.waitSeconds)));
  },
});
